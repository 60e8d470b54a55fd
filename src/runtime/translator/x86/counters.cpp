#include "runtime/translator/x86/counters.h"

#include <algorithm>
#include <bit>

namespace rafter::runtime {
namespace {

using isa::Flow;
using isa::Unit;

// One that the step sets without reading it, and without being able to fault first.
Register overwritten_by(const Step& step) {
  if (!step.known || step.cost.load_bits != 0) return no_register;
  switch (step.instruction.mnemonic()) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_LEA: {
      const isa::RegisterSet spare = step.use.written & ~step.use.read & ~(1U << rsp);
      return static_cast<Register>(std::countr_zero(spare | 1U << no_register));
    }
    default:
      return no_register;
  }
}

// In the 64 bytes that `sttilecfg` writes.
Memory tile_rows(const ZydisDecodedOperand& tile) {
  return slot(GS_VECTOR + 48 + tile.reg.value - ZYDIS_REGISTER_TMM0);
}
Memory tile_row_bytes(const ZydisDecodedOperand& tile) {
  return slot(GS_VECTOR + 16 + 2 * (tile.reg.value - ZYDIS_REGISTER_TMM0));
}

void load_tile_units(Assembler& code, const Step& step) {
  const ZydisDecodedOperand* operands = step.instruction.operand;
  const ZydisDecodedOperand& tile =
      operands[operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER ? 0 : 1];
  const auto multiply_by = [&](const Memory& factor) {
    code.instruction({0x0f, 0xb7}, rdx, factor, false);  // movzx
    code.instruction({0x0f, 0xaf}, rcx, rdx, false);     // imul
  };
  code.vex_slot({.map = 2, .prefix = 1}, 0x49, 0, GS_VECTOR);  // sttilecfg
  code.store(slot(GS_RDX), rdx);
  code.instruction({0x0f, 0xb6}, rcx, tile_rows(tile), false);
  multiply_by(tile_row_bytes(tile));
  if (step.cost.unit == Unit::tile_lane) {
    multiply_by(tile_row_bytes(operands[1]));
    code.bytes({0xc1, 0xe9, 4});  // shr ecx, 4: two counts of bytes become counts of columns
  }
  code.load(rdx, slot(GS_RDX));
}

void load_active_lanes(Assembler& code, const isa::Cost& cost) {
  load_mask(code, rcx, cost);
  if (cost.lanes < 32) {
    code.bytes({0x81, 0xe1});  // and ecx
    code.value((1U << cost.lanes) - 1);
  }
  code.bytes({0xf3, 0x48, 0x0f, 0xb8, 0xc9});  // popcnt rcx, rcx
}

void count_through(Assembler& code, wire::CounterId id, Register spare) {
  code.load(spare, counter(id));
  code.lea(spare, at(spare, 1));
  code.store(counter(id), spare);
}

Exit& leave_for(Output& out, Pace pace, std::uint64_t address) {
  pace.trace = &out.trace;
  pace.key = 0x2c92'77b5U * out.trace.module + out.trace.offset + (address - out.trace.start);
  return Output::leave(out.region.cold, {.kind = Exit::Kind::pace, .pace = paces.add(pace)});
}

// Goes to the runtime if the flags say that `pace.counter` is above zero.
void check_pace(Output& out, Pace pace, std::uint64_t address) {
  Exit& exit = leave_for(out, pace, address);
  out.code.fixed_branch(Assembler::greater, exit.stub);
  exit.code = out.code.here();
}

// A loop has a check of its own, and the rest of a trace has one in the first block that allows it.
void check_block_pace(Output& out, Register held_in) {
  const Block& block = *out.block;
  if (block.steps.empty() || (!block.loops && out.unpaced_work == 0)) return;
  const std::uint32_t work =
      block.loops ? Pace::parts * block.steps.size() : std::exchange(out.unpaced_work, 0);
  check_pace(out, {.counter = block.counter, .work = work, .held_in = held_in},
             block.steps.back().address);
}

// A copy or a fill can be much work for one instruction.
void check_string_pace(Output& out, const Step& step, wire::CounterId units) {
  constexpr std::uint32_t bytes_per_instruction = 8;
  Assembler& code = out.code;
  code.save_flags(GS_RDX);
  code.instruction({0x83}, 7, counter(units));  // cmp
  code.bytes({0});
  check_pace(out,
             {.counter = units,
              .work = Pace::parts * step.cost.stored_bytes.per_unit / bytes_per_instruction},
             step.address);
  code.restore_flags(GS_RDX);
}

}  // namespace

const Step* cheapest_place_to_count(const Block& block) {
  if (block.steps.empty()) return nullptr;
  auto place =
      std::ranges::find_if(block.steps, [](const Step& step) { return !step.live.others; });
  if (place != block.steps.end()) return &*place;
  place = std::ranges::find_if(
      block.steps, [](const Step& step) { return overwritten_by(step) != no_register; });
  if (place != block.steps.end()) return &*place;
  const Flow flow = block.steps.back().flow;
  const bool looks_up =
      flow == Flow::ret || flow == Flow::indirect_call || flow == Flow::indirect_jump;
  return looks_up ? nullptr : &block.steps.front();
}

void count_block_in(Output& out, Register spare) {
  count_through(out.code, out.block->counter, spare);
  out.state.counted = true;
}

void count_block(Output& out, const Step* step) {
  if (const LiveFlags live = step != nullptr ? step->live : out.block->live; !live.others) {
    // `add` takes fewer of the core's slots than `inc`.
    out.code.instruction({live.carry ? 0xff : 0x83}, 0, counter(out.block->counter));
    if (!live.carry) out.code.bytes({1});
    check_block_pace(out, no_register);
    out.state.counted = true;
  } else if (step != nullptr && overwritten_by(*step) != no_register) {
    count_block_in(out, overwritten_by(*step));
  } else {
    count_quietly(out.code, out.block->counter);
    out.state.counted = true;
  }
}

void count_quietly(Assembler& code, wire::CounterId id) {
  code.store(slot(GS_RAX), rax);
  count_through(code, id, rax);
  code.load(rax, slot(GS_RAX));
}

Exit& leave_for_pace(Output& out) {
  const Block& loop = *out.block;
  const auto work = static_cast<std::uint32_t>(Pace::parts * loop.steps.size());
  return leave_for(out, {.counter = loop.counter, .work = work}, loop.steps.back().address);
}

void check_loop_pace(Output& out, Register count) {
  out.code.instruction({0x85}, count, count);  // test
  check_block_pace(out, count);
}

void count_trip(Output& out, Register count) {
  const int trips = 1 + std::exchange(out.state.uncounted_trips, 0);
  if (!out.state.is_paced) {
    out.code.lea(count, at(count, trips));
  } else {
    out.code.prepare_jump(10);
    out.code.instruction({trips == 1 ? 0xff : 0x83}, 0, count);  // inc or add
    if (trips != 1) out.code.bytes({trips});
    check_block_pace(out, count);
  }
  out.state.counted = true;
}

void load_mask(Assembler& code, Register to, const isa::Cost& cost) {
  const int mask = static_cast<std::uint8_t>(ZydisRegisterGetId(isa::x86::mask_of(cost)));
  if (cost.unit == Unit::opmask_lane) {
    return code.vex({.prefix = cost.lanes > 16 ? 3 : 0, .wide = cost.lanes > 32}, 0x93, to,
                    mask);  // kmov
  }
  const ZydisRegisterClass kind = ZydisRegisterGetClass(isa::x86::mask_of(cost));
  const std::uint32_t lane_bytes = std::max(cost.loaded_bytes.per_unit, cost.stored_bytes.per_unit);
  if (lane_bytes == 1) {
    if (kind != ZYDIS_REGCLASS_MMX) code.bytes({0x66});
    return code.instruction({0x0f, 0xd7}, to, static_cast<Register>(mask), false);  // pmovmskb
  }
  code.vex({.prefix = lane_bytes == 8 ? 1 : 0, .long_vector = kind == ZYDIS_REGCLASS_YMM}, 0x50, to,
           mask);  // vmovmsk
}

wire::CounterId UnitCounter::before(Output& out, const Step& step) {
  const isa::Cost& cost = step.cost;
  if (cost.unit == Unit::none) return 0;
  const auto same = std::ranges::find_if(masks_, [&](const Mask& mask) {
    return cost.unit == Unit::opmask_lane && mask.name == isa::x86::mask_of(cost) &&
           mask.lanes == cost.lanes;
  });
  const wire::CounterId units = same != masks_.end() ? same->units : arena::new_counters(1);
  out.add_note(step, wire::Note::Kind::units, units);
  if (same != masks_.end()) {
    // This step's lanes have been counted since the first one's.
    for (Site& site : std::span(out.trace.sites).subspan(same->first_site)) {
      if (site.kind == Site::Kind::clean) site.kind = Site::Kind::faults_only;
    }
    return units;
  }
  if (cost.unit == Unit::opmask_lane)
    masks_.push_back({isa::x86::mask_of(cost), cost.lanes, units, out.trace.sites.size()});

  Assembler& code = out.code;
  const bool keeps_flags = step.live.carry || step.live.others;
  if (keeps_flags) code.save_flags();
  if (cost.unit != Unit::repetition) code.store(slot(GS_RCX), rcx);
  if (cost.unit == Unit::opmask_lane || cost.unit == Unit::vector_lane)
    load_active_lanes(code, cost);
  if (cost.unit == Unit::tile_byte || cost.unit == Unit::tile_lane) load_tile_units(code, step);
  code.instruction({0x01}, rcx, counter(units));  // add
  if (cost.unit != Unit::repetition) code.load(rcx, slot(GS_RCX));
  if (keeps_flags) code.restore_flags();
  return units;
}

void UnitCounter::after(Output& out, const Step& step, wire::CounterId units) {
  std::erase_if(masks_, [&](const Mask& mask) {
    return !step.known || step.instruction.info.meta.category == ZYDIS_CATEGORY_XSAVE ||
           std::ranges::any_of(step.instruction.operands(),
                               [&](const ZydisDecodedOperand& operand) {
                                 return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                                        operand.reg.value == mask.name &&
                                        (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
                               });
  });
  // A comparison or a scan can stop early. Copies and fills run until rcx is zero.
  if (step.cost.unit == Unit::repetition && step.cost.store_bits == 0) {
    out.code.save_flags();
    out.code.instruction({0x29}, rcx, counter(units));  // sub
    out.code.restore_flags();
  } else if (step.cost.unit == Unit::repetition) {
    check_string_pace(out, step, units);
  }
}

}  // namespace rafter::runtime
