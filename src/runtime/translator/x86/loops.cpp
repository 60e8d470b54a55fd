#include "runtime/translator/x86/loops.h"

#include "runtime/translator/x86/copying.h"
#include "runtime/translator/x86/counted_loop.h"

namespace rafter::runtime {
namespace {

// All but the branch. The count is raised before `place`, if there is one.
void emit_trip(Output& out, Recorder& recorder, const Step* place) {
  const Register count = out.state.borrowed.counter;
  UnitCounter unit_counter;
  for (const Step& step : out.block->steps) {
    if (&step == place) count != no_register ? count_trip(out, count) : count_block(out, place);
    record_step(out, step, recorder);
    if (step.flow == isa::Flow::next) emit_step(out, step, unit_counter);
  }
  out.code.prepare_jump(2);
  out.add_site(out.block->steps.back().address);
}

// Keeps the count in a register, where one is free: a counter in memory would set the loop's pace.
bool emit_counting_loop(Output& out, Recorder& recorder) {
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
  const std::size_t size = copies * block.text().size() + bytes_to_count;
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

}  // namespace

bool emit_loop(Output& out, Recorder& recorder) {
  return emit_counted_loop(out) || emit_counting_loop(out, recorder);
}

}  // namespace rafter::runtime
