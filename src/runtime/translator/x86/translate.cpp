#include "runtime/translator/x86/translate.h"

#include "runtime/translator/x86/copying.h"
#include "runtime/translator/x86/hooking.h"
#include "runtime/translator/x86/loops.h"
#include "runtime/translator/x86/transfers.h"
#include "runtime/translator/x86/tuning.h"

namespace rafter::runtime {
namespace {

using isa::Flow;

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
  if (block.loops && emit_loop(out, recorder)) return true;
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
    emit_comparison(out, plan.blocks.front().text());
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
               out.notes, block.text());
  }
  if (goes_on) out.exit_to(out.code, plan.end);
  if (!is_traced) trace->counts_end = arena::counters_in_use();
  if (!trace->accesses.empty()) trace->is_watched = arena::new_counters(1);
  trace->code_end = out.code.here();
  return trace;
}

}  // namespace rafter::runtime
