#include "runtime/translator/x86/transfers.h"

#include <algorithm>

#include "runtime/translator/x86/counters.h"
#include "runtime/translator/x86/lookup.h"
#include "runtime/translator/x86/shortfalls.h"

namespace rafter::runtime {
namespace {

using isa::Flow;

// What was counted with it does not run then, but for the branch itself.
void emit_counted_branch(Output& out, const Step& step) {
  Assembler& side = out.region.side;
  const wire::CounterId taken = arena::new_counters(1);
  out.code.fixed_branch(step.instruction.info.opcode & 15, side.here());
  count_quietly(side, taken);
  out.exit_to(side, step.target());
  const std::uint16_t at = step.address - out.trace.start;
  log_shortfall(out.trace, at, out.state.block_end, taken);
  arena::log({.kind = wire::EntryKind::block,
              .module = out.trace.module,
              .counter = taken,
              .offset = out.trace.offset + at},
             {}, step.bytes);
}

void emit_branch(Output& out, const Step& step) {
  const ZydisDecodedInstruction& info = step.instruction.info;
  if (out.block->repeats) {
    out.code.fixed_branch(info.opcode & 15, out.code.here());
    out.to_next_copy = out.code.here() - 4;
    return;
  }
  if (std::ranges::binary_search(out.trace.derived_at, step.next() - out.trace.start))
    return emit_counted_branch(out, step);
  if (info.mnemonic == ZYDIS_MNEMONIC_XBEGIN) {
    // Any transaction may abort at once, and one that ran the runtime's code would.
    out.code.load_constant(rax, 0);
    return out.exit_to(out.code, step.target());
  }
  if ((info.opcode & 0xf0) != 0xe0) return out.exit_to(out.code, step.target(), info.opcode & 15);
  // `loop` and `jrcxz` have only a short form.
  out.code.copy(step.bytes.first(step.bytes.size() - 1));
  out.code.bytes({2});
  std::uint8_t* not_taken = out.code.short_branch(0xeb);
  out.exit_to(out.code, step.target());
  out.code.land(not_taken);
}

// Puts the target in r11.
void begin_lookup(Output& out, const Step& step) {
  Assembler& code = out.code;
  code.store(slot(GS_RCX), rcx);
  code.store(slot(GS_R11), r11);
  out.state.borrowed.lookup = true;
  const ZydisDecodedOperand& operand = step.instruction.operand[0];
  if (step.flow != Flow::ret && operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    code.instruction({0x8b}, r11, register_of(operand.reg.value));
  } else {
    Memory pointer =
        step.flow == Flow::ret ? at(rsp) : memory_of(step.instruction, operand, step.next());
    if (pointer.relative && !code.reaches(pointer.displacement)) {
      code.load_constant(r11, pointer.displacement);
      pointer = {.base = r11, .segment = pointer.segment};
    }
    out.add_site(step.address, Site::Kind::faults_only);
    code.load(r11, pointer);
  }
  if (!out.state.counted) count_block_in(out, rcx);
}

void emit_call(Output& out, const Step& step) {
  Assembler& side = out.region.side;
  const bool is_small = step.next() <= INT32_MAX;
  if (!is_small) {
    side.align(8);
    side.value(step.next());
  }
  const std::uint64_t thunk = side.here();
  side.instruction({0x8f}, 0, slot(GS_RETURNS + 8 * (step.next() & 0xff)), false);  // pop
  if (is_small) {
    side.bytes({0x68});  // push
    side.value<std::uint32_t>(step.next());
  } else {
    side.instruction({0xff}, 6, absolute(thunk - 8), false);  // push
  }
  if (step.flow == Flow::call) {
    out.exit_to(side, step.target());
  } else {
    lookup::emit_search(side, Lookup::call, out.trace.mode);
    out.code.prepare_jump(5);
    out.add_site(step.address, Site::Kind::faults_only);
  }
  out.code.call(thunk);
  out.copied_until = out.code.here();
  lookup::emit_return_pad(out.code, step.next(), out.trace.mode);
}

// Puts in rcx the pad for the address in r11.
void find_pad(Assembler& code) {
  code.bytes({0x41, 0x0f, 0xb6, 0xcb});  // movzx ecx, r11b
  code.load(rcx, {.index = rcx, .scale = 8, .displacement = GS_RETURNS, .segment = 0x65});
}

void emit_return(Output& out, const Step& step) {
  Assembler& code = out.code;
  find_pad(code);
  out.add_site(step.address, Site::Kind::faults_only);
  code.store(at(rsp), rcx);
  code.copy(step.bytes);
}

}  // namespace

void emit_own_return(Assembler& code) {
  code.store(slot(GS_RCX), rcx);
  code.store(slot(GS_R11), r11);
  code.load(r11, at(rsp));
  find_pad(code);
  code.store(at(rsp), rcx);
  code.bytes({0xc3});
}

bool emit_transfer(Output& out, const Step& step) {
  if (step.flow == Flow::call) out.code.prepare_jump(5);
  out.add_site(step.address);
  switch (step.flow) {
    case Flow::branch:
      emit_branch(out, step);
      out.copied_until = out.code.here();
      return true;
    case Flow::jump:
      // No two sites may have one address.
      out.block->repeats ? out.code.pad(1) : out.exit_to(out.code, step.target());
      return false;
    case Flow::indirect_call:
      begin_lookup(out, step);
      [[fallthrough]];
    case Flow::call:
      emit_call(out, step);
      return true;
    case Flow::indirect_jump:
      begin_lookup(out, step);
      lookup::emit_search(out.code, Lookup::jump, out.trace.mode);
      return false;
    case Flow::ret:
      begin_lookup(out, step);
      emit_return(out, step);
      return false;
    case Flow::system_call: {
      Exit& exit = Output::leave(
          out.code,
          {.kind = Exit::Kind::system_call, .mode = out.trace.mode, .target = step.next()});
      exit.code = out.code.here();
      return true;
    }
    default:
      // A trap reports the address after the instruction.
      out.code.copy(step.bytes);
      out.add_site(step.next());
      return true;
  }
}

}  // namespace rafter::runtime
