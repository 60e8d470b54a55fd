#include "runtime/translator/x86/translate.h"

#include "runtime/translator/x86/counted_loop.h"
#include "runtime/translator/x86/counters.h"
#include "runtime/translator/x86/hooking.h"
#include "runtime/translator/x86/path_writing.h"
#include "runtime/translator/x86/recorder.h"
#include "runtime/translator/x86/transfers.h"
#include "runtime/translator/x86/tuning.h"

namespace rafter::runtime {
namespace {

using isa::Flow;

std::span<const std::uint8_t> text_of(const Block& block) {
  return {block.steps.front().bytes.data(),
          block.steps.back().next() - block.steps.front().address};
}

// One that can stand for %rip in the instruction's ModRM byte, with no change to its prefixes.
Register spare_base(const Step& step) {
  const ZydisDecodedInstruction& info = step.instruction.info;
  bool extended = info.raw.rex.B != 0;
  if (info.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX) extended = info.raw.vex.B == 0;
  if (info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) extended = info.raw.evex.B == 0;
  if (info.encoding == ZYDIS_INSTRUCTION_ENCODING_XOP) extended = info.raw.xop.B == 0;
  isa::RegisterSet taken = step.touched() | (extended ? 0x10ff : 0xff00);
  return borrow(taken);
}

void copy_instruction(Output& out, const Step& step, Site::Kind kind, wire::CounterId units) {
  Assembler& code = out.code;
  const int at = step.rip_displacement_at;
  std::int32_t displacement = 0;
  if (at != 0) std::memcpy(&displacement, &step.bytes[at], sizeof displacement);
  const std::uint64_t operand = step.next() + displacement;
  const Register far = at != 0 && !code.reaches(operand) ? spare_base(step) : no_register;
  if (far != no_register) {
    code.store(slot(GS_FAR), far);
    code.load_constant(far, operand);
  }
  out.state.borrowed.far = far;
  out.add_site(step.address, kind, units);
  out.state.borrowed.far = no_register;
  std::uint8_t* copied = code.copy(step.bytes);
  out.copied_until = code.here();
  if (at == 0) return;
  displacement = far != no_register ? 0 : static_cast<std::int32_t>(operand - code.here());
  std::memcpy(copied + at, &displacement, sizeof displacement);
  if (far == no_register) return;
  copied[at - 1] = 0x80 | (copied[at - 1] & 0x38) | (far & 7);
  code.load(far, slot(GS_FAR));
}

void record_step(Output& out, const Step& step, Recorder& recorder) {
  // A thread that is summoned stops here, and not after the whole string has been recorded.
  if (step.cost.unit == isa::Unit::repetition) out.add_site(step.address);
  recorder.before(step);
  if (out.trace.mode == Mode::following) write_path(out, step);
}

void emit_step(Output& out, const Step& step, UnitCounter& unit_counter) {
  const wire::CounterId units = unit_counter.before(out, step);
  const Step& last = out.block->steps.back();
  if (&step + 1 == &last && last.flow == Flow::branch)
    out.code.prepare_jump(step.bytes.size() +
                          (out.block->loops && out.block->copies == 1 ? last.bytes.size() : 6));
  Site::Kind kind = units == 0 ? Site::Kind::clean : Site::Kind::faults_only;
  if (step.cost.unit == isa::Unit::repetition) kind = Site::Kind::repeating;
  copy_instruction(out, step, kind, units);
  unit_counter.after(out, step, units);
}

// All but the branch. The count is raised before `place`, if there is one.
void emit_trip(Output& out, Recorder& recorder, const Step* place) {
  const Register count = out.state.borrowed.counter;
  UnitCounter unit_counter;
  for (const Step& step : out.block->steps) {
    if (&step == place) count != no_register ? count_trip(out, count) : count_block(out, place);
    record_step(out, step, recorder);
    if (step.flow == Flow::next) emit_step(out, step, unit_counter);
  }
  out.code.prepare_jump(2);
  out.add_site(out.block->steps.back().address);
}

// Keeps the count in a register, where one is free: a counter in memory would set the loop's pace.
bool emit_loop(Output& out, Recorder& recorder) {
  const Block& block = *out.block;
  Assembler& code = out.code;
  isa::RegisterSet taken = 0;
  for (const Step& step : block.steps) taken |= step.touched();
  const std::uint64_t start = code.here();
  if (!recorder.open_loop(taken)) return false;
  const Register count = out.state.borrowed.counter = borrow(taken);
  if (count != no_register) {
    code.store(slot(GS_COUNTER), count);
    code.load(count, counter(block.counter));
  }
  if (count != no_register && block.is_short && !block.live.carry && !block.live.others) {
    check_loop_pace(out, count);
    out.state.is_paced = false;
  }
  const Step* place = cheapest_place_to_count(block);
  if (count != no_register && !out.state.is_paced) place = &block.steps.front();
  const bool is_copied =
      count != no_register && !out.trace.is_traced && (!out.state.is_paced || !place->live.carry);
  const unsigned copies = is_copied ? block.copies : 1;
  out.state.uncounted_trips = copies - 1;
  if (copies > 1) code.lea(count, at(count, 1 - std::uint64_t{copies}));
  // A short loop runs fastest within one line of code.
  const std::size_t bytes_to_count = out.state.is_paced ? 9 : 4;
  const std::size_t size = copies * text_of(block).size() + bytes_to_count;
  if (code.here() % 64 + size > 64)
    code.align((size <= 64 || copies > 1) && !out.trace.is_traced ? 64 : 16);
  const std::uint64_t top = out.copied_until = code.here();
  // A tick here must find the count's register too.
  if (count != no_register && !out.trace.is_traced && place == &block.steps.front())
    out.add_site(place->address, Site::Kind::faults_only);
  recorder.begin_trip(start);
  emit_trip(out, recorder, place);
  const int condition = block.steps.back().instruction.info.opcode & 15;
  std::vector<std::uint64_t> ways_out;
  while (ways_out.size() + 1 < copies) {
    code.fixed_branch(condition ^ 1, top);
    ways_out.push_back((out.copied_until = code.here()) - 4);
    ++out.state.uncounted_trips;
    emit_trip(out, recorder, nullptr);
  }
  code.branch_back(condition, top);
  out.copied_until = code.here();
  for (; !ways_out.empty(); ways_out.pop_back()) {
    code.lea(count, at(count, 1));
    Assembler::redirect(ways_out.back(), code.here());
  }
  Recorder::give_back(code, out.state.borrowed, block.counter);
  return true;
}

bool emit_counted_loop(Output& out) {
  auto loop = out.block->has_several_trips && !out.trace.is_traced ? CountedLoop::of(*out.block)
                                                                   : std::nullopt;
  if (!loop) return false;
  loop->open(out);
  UnitCounter unit_counter;
  for (const Step& step : loop->body()) emit_step(out, step, unit_counter);
  loop->close(out);
  return true;
}

// The fall-through of a copy's last branch leaves the trace, and the next copy follows.
void end_copy(Output& out, std::uint64_t next) {
  out.exit_to(out.code, next);
  Assembler::redirect(out.to_next_copy, out.code.here());
  out.copied_until = out.code.here();
}

// `rest` are the blocks from this one on. Returns whether the next block can follow.
bool emit_block(Output& out, std::span<const Block> rest) {
  const Block& block = *(out.block = &rest.front());
  if (block.steps.empty()) {
    if (!block.is_derived) count_block(out, nullptr);
    if (block.leaves) end_copy(out, (&block)[-1].steps.back().next());
    return true;
  }
  const auto is_own = [](const Block& later) { return !later.is_derived || later.steps.empty(); };
  const Block& last = std::find_if(rest.begin() + 1, rest.end(), is_own)[-1];
  out.state = {.block = block.counter,
               .block_end = static_cast<std::uint16_t>(last.steps.back().next() - out.trace.start),
               .counted = block.is_derived,
               .is_paced = has_dead_flags(block) || (!block.loops && out.unpaced_work == 0)};
  Recorder recorder(out);
  if (block.loops && (emit_counted_loop(out) || emit_loop(out, recorder))) return true;
  const Step* place = block.is_derived ? nullptr : cheapest_place_to_count(block);
  UnitCounter unit_counter;
  for (const Step& step : block.steps) {
    if (&step == place) count_block(out, place);
    record_step(out, step, recorder);
    if (step.flow != Flow::next) return emit_transfer(out, step);
    emit_step(out, step, unit_counter);
  }
  return true;
}

// Code that can change without a system call is compared with its translation's source on entry.
void emit_comparison(Output& out, std::span<const std::uint8_t> text) {
  Assembler& code = out.code;
  Assembler& cold = out.region.cold;
  const std::uint64_t changed = cold.here();
  cold.load(r11, slot(GS_R11));
  cold.restore_flags();
  Output::leave(cold, {.kind = Exit::Kind::changed_code, .target = out.trace.start});

  code.save_flags();
  code.store(slot(GS_R11), r11);
  code.load_constant(r11, out.trace.start);
  // Aligned, because the program may have turned alignment checks on, as a JVM does at its start.
  for (std::size_t from = 0, width = 0; from < text.size(); from += width) {
    const std::uint64_t address = out.trace.start + from;
    const std::size_t left = text.size() - from;
    width = address % 4 == 0 && left >= 4 ? 4 : 1;
    code.instruction({width == 1 ? 0x80 : 0x81}, 7, at(r11, from), false);  // cmp
    code.copy(text.subspan(from, width));
    code.branch(Assembler::not_equal, changed);
  }
  code.load(r11, slot(GS_R11));
  code.restore_flags();
}

void emit_obstacle(Output& out, const Plan& plan) {
  out.state.counted = true;
  if (plan.obstacle == Plan::Obstacle::refused) {
    out.add_site(out.trace.start);
    Output::leave(
        out.code,
        {.kind = Exit::Kind::refusal, .refusal = plan.refusal, .target = out.trace.start});
  } else if (plan.obstacle == Plan::Obstacle::invalid) {
    out.add_site(out.trace.start);
    out.code.bytes({0x0f, 0x0b});  // ud2
  } else {
    out.add_site(out.trace.start, Site::Kind::unfetchable);
    out.code.bytes({0xf4});  // hlt, which raises SIGSEGV
  }
}

// Each branch is taken to leave the trace half of the time. Loops tell of their own work.
std::uint32_t expected_work(const Plan& plan) {
  std::uint32_t work = 0;
  std::uint32_t share = Pace::parts;
  for (const Block& block : plan.blocks) {
    if (block.loops || block.steps.empty()) continue;
    work += share * block.steps.size();
    if (block.steps.back().flow == Flow::branch) share = std::max(share / 2, 1U);
  }
  return work;
}

void list_accesses(Output& out) {
  for (const wire::Note& note : out.notes) {
    if (note.kind != wire::Note::Kind::traffic && note.kind != wire::Note::Kind::written_traffic)
      continue;
    const auto units = std::ranges::find_if(out.notes, [&](const wire::Note& other) {
      return other.kind == wire::Note::Kind::units && other.at == note.at;
    });
    out.trace.accesses.emplace_back(units != out.notes.end() ? units->counter : out.block->counter,
                                    note.counter);
  }
}

void give_counters(Plan& plan, Trace& trace) {
  std::size_t steps = 0;
  for (Block& block : plan.blocks) {
    block.counter = block.is_derived ? (&block)[-1].counter : arena::new_counters(1);
    steps += block.steps.size();
    if (block.is_derived)
      trace.derived_at.push_back((&block)[-1].steps.back().next() - trace.start);
  }
  std::ranges::sort(trace.derived_at);
  trace.sites.reserve(steps + 3);
}

}  // namespace

std::unique_ptr<Trace> translate(std::uint64_t address, Mode mode, Region& region,
                                 std::span<const std::uint64_t> counts) {
  const bool is_traced =
      mode == Mode::tracing || arena::settings().tracing == wire::Tracing::always;
  Plan& plan = plan_trace(address, region.base);
  auto trace = std::make_unique<Trace>(Trace{.start = address,
                                             .end = plan.end,
                                             .entry = region.hot.here(),
                                             .mode = mode,
                                             .is_traced = is_traced});
  if (plan.code) {
    trace->module = plan.code->module;
    trace->offset = plan.code->module != 0 ? plan.code->offset : address;
  }
  Output out{region, region.hot, *trace};
  out.unpaced_work = expected_work(plan);
  if (!counts.empty() && counts.size() == plan.blocks.size())
    out.unpaced_work *= tune(plan, counts);
  trace->counts_begin = arena::counters_in_use();
  give_counters(plan, *trace);
  trace->counts_end = arena::counters_in_use();
  if (counts.empty() && mode == Mode::counting && trace->module != 0 && !plan.blocks.empty()) {
    trace->first_counter = plan.blocks.front().counter;
    trace->tunable_blocks = plan.blocks.size();
  }
  if (!plan.blocks.empty()) emit_hooks(out);
  trace->hook_bytes = out.code.here() - trace->entry;
  if (plan.blocks.empty()) {
    if (plan.code && plan.code->may_change)
      emit_comparison(out, {pointer_to<std::uint8_t>(address), 1});
    emit_obstacle(out, plan);
  } else if (plan.code->may_change) {
    emit_comparison(out, text_of(plan.blocks.front()));
  }

  bool goes_on = false;
  for (const Block& block : plan.blocks) {
    out.notes.clear();
    goes_on = emit_block(out, {&block, std::to_address(plan.blocks.cend())});
    if (block.steps.empty()) continue;
    std::ranges::sort(out.notes, {}, &wire::Note::at);
    if (is_traced && arena::settings().tracing == wire::Tracing::in_bursts) list_accesses(out);
    const bool has_sequel =
        block.steps.back().flow == Flow::branch && &block != &plan.blocks.back();
    arena::log({.kind = wire::EntryKind::block,
                .is_traced = is_traced,
                .module = trace->module,
                .counter = block.counter,
                .not_taken = has_sequel ? (&block)[1].counter : 0,
                .offset = trace->offset + (block.steps.front().address - address)},
               out.notes, text_of(block));
  }
  if (goes_on) out.exit_to(out.code, plan.end);
  if (!is_traced) trace->counts_end = arena::counters_in_use();
  if (!trace->accesses.empty()) trace->is_watched = arena::new_counters(1);
  trace->code_end = out.code.here();
  return trace;
}

}  // namespace rafter::runtime
