#include "runtime/translator/x86/recorder.h"

#include <bit>
#include <functional>
#include <numeric>

#include "runtime/translator/x86/counters.h"
#include "runtime/translator/x86/induction.h"

namespace rafter::runtime {
namespace {

using isa::Unit;
using Kind = Access::Kind;

constexpr std::int64_t line = 64;
constexpr std::int64_t widest_stream = 4096;
// Streams take turns at this distance: each comes to a set only once in 4096 bytes.
constexpr int bytes_per_turn = 2048;
constexpr std::uint64_t top_of_stack = 4096;

bool leaves_two_free(isa::RegisterSet taken) {
  return std::popcount(~taken & 0xffff & ~(1U << rsp)) >= 2;
}

bool stays_cached(const Memory& memory) {
  return memory.relative || memory.segment != 0 ||
         (memory.index == no_register &&
          (memory.base == no_register ||
           (memory.base == rsp && memory.displacement + 128 < top_of_stack)));
}

Access describe(const Step& step, const ZydisDecodedOperand& operand) {
  const isa::Cost& cost = step.cost;
  const std::uint32_t lane_bytes = std::max(cost.loaded_bytes.per_unit, cost.stored_bytes.per_unit);
  Access access{.kind = Kind::plain,
                .writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0,
                .passes = isa::x86::is_streaming_store(step.instruction),
                .size = static_cast<std::uint16_t>(std::clamp<int>(operand.size / 8, 1, line))};
  if (operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
    access.kind = Kind::lane;
  } else if (cost.unit == Unit::tile_byte) {
    access.kind = Kind::tile;
    access.size = line;
  } else if (cost.unit == Unit::repetition) {
    if (cost.store_bits != 0) access.kind = Kind::string;
  } else if (lane_bytes != 0 && cost.lanes < 64) {
    access.kind = Kind::masked;
    access.size = lane_bytes;
    access.lanes = cost.lanes;
  }
  return access;
}

}  // namespace

std::size_t Recorder::Item::entries() const {
  if (access.kind == Kind::lane) return 1 + step->cost.lanes;
  if (access.kind == Kind::allocation) return 4;
  if (access.kind == Kind::masked || access.kind == Kind::release) return 2;
  return access.kind == Kind::string || access.kind == Kind::tile ? 3 : 1;
}

Recorder::Recorder(Output& out) : out_(out) {
  const bool has_objects = arena::settings().objects;
  std::size_t first_open = 0;
  for (const Step& step : out.block->steps) {
    if (has_objects) collect_heap_event(step);
    if (!out.trace.is_traced) continue;
    if (step.known && (has_objects || !isa::x86::is_streaming_store(step.instruction))) {
      for (const ZydisDecodedOperand& operand : step.instruction.operands()) {
        if (isa::x86::moves_data(step.instruction, operand)) collect(step, operand);
      }
      collect_flush(step);
    }
    for (Item& item : std::span(items_).subspan(first_open)) {
      const isa::RegisterSet address = (1U << item.memory.base | 1U << item.memory.index) & 0xffff;
      if ((step.use.written & address) != 0) item.open = false;
    }
    while (first_open < items_.size() && !items_[first_open].open) ++first_open;
  }
}

void Recorder::collect_heap_event(const Step& step) {
  if (step.flow == isa::Flow::ret && hooks::lies_in_allocator(step.address)) {
    items_.push_back({&step, nullptr, {}, {.kind = Kind::allocation}, false});
  } else if (step.address == out_.trace.start && hooks::at(step.address, true) == Hook::free) {
    items_.push_back({&step, nullptr, {}, {.kind = Kind::release}, false});
  }
}

void Recorder::collect_flush(const Step& step) {
  const ZydisMnemonic mnemonic = step.instruction.mnemonic();
  if (mnemonic != ZYDIS_MNEMONIC_CLFLUSH && mnemonic != ZYDIS_MNEMONIC_CLFLUSHOPT &&
      mnemonic != ZYDIS_MNEMONIC_CLWB)
    return;
  const Memory memory = memory_of(step.instruction, step.instruction.operand[0], step.next());
  if (stays_cached(memory)) return;
  for (Item& item : items_) item.open = false;
  const Access access{.kind = Kind::flush, .writes = mnemonic == ZYDIS_MNEMONIC_CLWB};
  items_.push_back({&step, nullptr, memory, access, false});
}

void Recorder::collect(const Step& step, const ZydisDecodedOperand& operand) {
  const Memory memory = memory_of(step.instruction, operand, step.next());
  const Access access = describe(step, operand);
  if (access.kind != Kind::lane && stays_cached(memory)) return;
  const auto start = static_cast<std::int64_t>(memory.displacement);
  for (Item& item : items_) {
    if (!item.open || access.kind != Kind::plain || access.passes != item.access.passes ||
        item.memory.base != memory.base || item.memory.index != memory.index ||
        item.memory.scale != memory.scale) {
      continue;
    }
    const auto item_start = static_cast<std::int64_t>(item.memory.displacement);
    const std::int64_t low = std::min(start, item_start);
    const std::int64_t size = std::max(start + access.size, item_start + item.access.size) - low;
    // A load followed by a store of the same bytes moves what the store alone would.
    const bool is_same = start == item_start && access.size == item.access.size;
    if (size > line || (access.writes != item.access.writes && !is_same)) continue;
    item.memory.displacement = low;
    item.access.size = size;
    item.access.writes = item.access.writes || access.writes;
    item.joined.push_back(&step);
    return;
  }
  items_.push_back({&step, &operand, memory, access, access.kind == Kind::plain});
}

void Recorder::take_registers(isa::RegisterSet& taken) {
  Borrowed& borrowed = out_.state.borrowed;
  borrowed.pointer = borrow(taken);
  borrowed.temporary = borrow(taken);
  out_.code.store(slot(GS_POINTER), borrowed.pointer);
  out_.code.store(slot(GS_TEMPORARY), borrowed.temporary);
  out_.code.load(borrowed.pointer, slot(GS_BUFFER));
}

void Recorder::give_back(Assembler& code, const Borrowed& borrowed, wire::CounterId block) {
  if (borrowed.counter != no_register) {
    code.store(counter(block), borrowed.counter);
    code.load(borrowed.counter, slot(GS_COUNTER));
  }
  if (borrowed.pointer == no_register) return;
  code.store(slot(GS_BUFFER), borrowed.pointer);
  code.load(borrowed.pointer, slot(GS_POINTER));
  code.load(borrowed.temporary, slot(GS_TEMPORARY));
}

void Recorder::write_header(std::size_t prologue, std::size_t period) {
  prologue_ = prologue;
  period_ = period;
  offset_ = 8;
  accesses.keep_together(prologue + period);
  out_.code.store_constant(at(out_.state.borrowed.pointer),
                           ~static_cast<std::int32_t>(accesses.size()));
}

void Recorder::check_room(const Step& step, const Borrowed& borrowed, std::uint64_t resume) {
  Assembler& code = out_.code;
  Assembler& cold = out_.region.cold;
  const std::uint64_t full = cold.here();
  if (step.live.others) cold.restore_flags();
  give_back(cold, borrowed, out_.block->counter);
  Output::leave(cold, {.kind = Exit::Kind::buffer_full, .target = step.address, .code = resume});

  if (!step.live.others && !step.live.carry) {
    code.bytes({0x66});
    code.instruction({0x85}, borrowed.pointer, borrowed.pointer, false);  // test
    code.branch(Assembler::not_sign, full);
    return;
  }
  code.instruction({0x8b}, borrowed.temporary, borrowed.pointer, false);
  if (step.live.others) code.save_flags();
  code.bytes({0x66});
  code.instruction({0xff}, 0, borrowed.temporary, false);  // inc
  code.branch(Assembler::not_sign, full);
  if (step.live.others) code.restore_flags();
}

// Streams through the same registers become one where no whole line can lie between them.
void Recorder::take_streams() {
  const Induction induction(out_.block->steps);
  std::vector<Item> rest;
  std::vector<Item> found;
  for (Item item : items_) {
    const auto stride = item.access.kind == Kind::plain
                            ? induction.from_top(*item.step, item.memory)
                            : std::nullopt;
    item.access.stride = stride.value_or(0);
    (stride ? found : rest).push_back(item);
  }
  if (found.size() < 2) return;
  const auto kind_of = [](const Item& item) {
    return std::tuple(item.access.writes, item.access.passes, item.memory.base, item.memory.index,
                      item.memory.scale);
  };
  const auto start_of = [](const Item& item) {
    return static_cast<std::int64_t>(item.memory.displacement);
  };
  std::ranges::sort(found, {},
                    [&](const Item& item) { return std::pair(kind_of(item), start_of(item)); });
  for (const Item& item : found) {
    Item* last = streams_.empty() ? nullptr : &streams_.back();
    const std::int64_t distance = last != nullptr && kind_of(*last) == kind_of(item)
                                      ? start_of(item) - start_of(*last)
                                      : INT32_MAX;
    if (distance < widest_stream && distance < last->access.size + line) {
      last->access.size = std::max<std::int64_t>(last->access.size, distance + item.access.size);
      last->joined.push_back(item.step);
      last->joined.insert(last->joined.end(), item.joined.begin(), item.joined.end());
    } else {
      streams_.push_back(item);
    }
  }
  if (streams_.size() > most_streams) return streams_.clear();
  std::ranges::stable_sort(streams_, {}, &Item::step);
  int longest = 1;
  for (const Item& stream : streams_) longest = std::max(longest, std::abs(stream.access.stride));
  streams_.back().access.trips_per_turn = std::max(bytes_per_turn / longest, 1);
  items_ = std::move(rest);
}

bool Recorder::open_loop(isa::RegisterSet& taken) {
  if (!out_.trace.is_traced) return items_.empty();
  const auto entries = [this] {
    return std::transform_reduce(items_.begin(), items_.end(), std::size_t{0}, std::plus(),
                                 std::mem_fn(&Item::entries));
  };
  if (!leaves_two_free(taken | 1U << rax) || entries() + 3 > longest_run) return false;
  taken |= 1U << rax;
  take_streams();
  take_registers(taken);
  write_header(streams_.empty() ? 0 : streams_.size() + 1, std::max<std::size_t>(entries(), 1));
  for (const Item& stream : streams_) {
    Access access = counted(stream);
    access.kind = Kind::operand;
    put_address(stream.memory, access);
  }
  if (!streams_.empty()) put_address({.displacement = sampled_address}, {.kind = Kind::loop});
  out_.code.lea(out_.state.borrowed.pointer,
                at(out_.state.borrowed.pointer, std::exchange(offset_, 0)));
  run_end_ = items_.size();
  return in_loop_ = true;
}

void Recorder::begin_trip(std::uint64_t resume) {
  if (!in_loop_) return;
  const Borrowed& borrowed = out_.state.borrowed;
  check_room(out_.block->steps.front(), borrowed, resume);
  if (!items_.empty()) return;
  // Every trip leaves an entry: that counts the streams' steps.
  out_.code.store_constant(at(borrowed.pointer), 0);
  describe_entry({});
  out_.code.lea(borrowed.pointer, at(borrowed.pointer, 8));
}

// A run lasts for as long as two registers stay free. rax is left for saving the flags.
void Recorder::open_run(const Step& step) {
  isa::RegisterSet taken = 1U << rax | (items_[next_].access.kind == Kind::release ? 1U << rdi : 0);
  isa::RegisterSet ahead = taken;
  std::size_t entries = 0;
  const Step* reached = &step;
  for (run_end_ = next_; run_end_ < items_.size(); ++run_end_) {
    const Item& item = items_[run_end_];
    for (; reached <= item.step; ++reached) ahead |= reached->touched();
    const bool fits = leaves_two_free(ahead) && entries + 40 < longest_run;
    if (!fits && item.step != &step && item.step != items_[run_end_ - 1].step) break;
    taken = ahead;
    entries += item.entries();
  }
  const std::uint64_t resume = out_.code.here();
  take_registers(taken);
  Borrowed own = out_.state.borrowed;
  own.counter = no_register;
  check_room(step, own, resume);
  write_header(0, entries);
}

void Recorder::before(const Step& step) {
  if (next_ == items_.size() || items_[next_].step != &step) return;
  if (next_ == run_end_) open_run(step);
  while (next_ < items_.size() && items_[next_].step == &step) write(items_[next_++]);
  if (next_ != run_end_) return;
  Borrowed& borrowed = out_.state.borrowed;
  out_.code.lea(borrowed.pointer, at(borrowed.pointer, offset_));
  if (in_loop_) return;
  give_back(out_.code, {borrowed.pointer, borrowed.temporary}, 0);
  borrowed.pointer = borrowed.temporary = no_register;
}

void Recorder::put(Register value, const Access& access) {
  out_.code.store(at(out_.state.borrowed.pointer, offset_), value);
  offset_ += 8;
  describe_entry(access);
}

void Recorder::describe_entry(Access access) {
  if (period_ != 0) access.inverse_period = (0x7fff'ffffU + period_) / period_;
  access.prologue = std::exchange(prologue_, 0);
  access.period = std::exchange(period_, 0);
  accesses.add(access);
}

void Recorder::put_address(const Memory& memory, const Access& access) {
  if (memory.index == no_register && memory.displacement == 0 && !memory.narrow &&
      memory.base != no_register) {
    return put(memory.base, access);
  }
  out_.code.lea(out_.state.borrowed.temporary, memory);
  put(out_.state.borrowed.temporary, access);
}

void Recorder::write_lanes(const Item& item, Access access) {
  Assembler& code = out_.code;
  const Register temporary = out_.state.borrowed.temporary;
  const ZydisRegister indices = item.operand->mem.index;
  const int number = static_cast<std::uint8_t>(ZydisRegisterGetId(indices));
  const int length = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, indices) / 256;
  if (length < 2 && number < 16) {
    code.vex_slot({.long_vector = length == 1}, 0x11, number, GS_VECTOR);  // vmovups
  } else {
    code.bytes({0x65, 0x62, 0xf1 ^ (number & 8) << 4 ^ (number & 16), 0x7c, 8 | length << 5, 0x11,
                (number & 7) << 3 | 4, 0x25, GS_VECTOR, 0, 0, 0});
  }
  const bool wide = (item.step->instruction.info.opcode & 1) != 0;
  Memory memory = item.memory;
  memory.index = temporary;
  for (int lane = 0; lane < item.step->cost.lanes; ++lane) {
    access.lanes = lane;
    code.instruction({wide ? 0x8b : 0x63}, temporary,
                     slot(GS_VECTOR + access.lanes * (wide ? 8 : 4)));
    put_address(memory, access);
  }
}

Access Recorder::counted(const Item& item) {
  Access access = item.access;
  access.counters = arena::new_counters(wire::counters_per_access);
  using Note = wire::Note::Kind;
  out_.add_note(*item.step, access.writes ? Note::written_traffic : Note::traffic, access.counters);
  for (const Step* step : item.joined) out_.add_note(*step, Note::joins, access.counters);
  return access;
}

void Recorder::write(const Item& item) {
  const Register temporary = out_.state.borrowed.temporary;
  const bool allocates = item.access.kind == Kind::allocation;
  if (allocates || item.access.kind == Kind::release) {
    if (allocates) {
      for (const Memory& word : {slot(GS_BLOCK_SIZE), at(rsp)}) {
        out_.code.load(temporary, word);
        put(temporary);
      }
    }
    put(allocates ? rax : rdi);
    out_.code.load_constant(temporary, allocates ? allocation_mark : release_mark);
    return put(temporary);
  }
  if (item.access.kind == Kind::flush) return put_address(item.memory, item.access);
  const Access access = counted(item);
  if (access.kind == Kind::masked || access.kind == Kind::lane) {
    load_mask(out_.code, temporary, item.step->cost);
    put(temporary);
  }
  if (access.kind == Kind::lane) return write_lanes(item, access);
  if (access.kind == Kind::plain || access.kind == Kind::masked)
    return put_address(item.memory, access);
  if (access.kind == Kind::string) {
    put(rcx);
  } else {
    put_address({.index = item.memory.index, .scale = item.memory.scale});
  }
  put_address(at(item.memory.base, item.memory.displacement));
  put_address({.displacement = sampled_address}, access);
}

}  // namespace rafter::runtime
