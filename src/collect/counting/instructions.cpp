#include "collect/counting/instructions.h"

#include <algorithm>
#include <map>

#include "cachesim/set.h"
#include "symbols/catalog.h"

namespace rafter::collect {
namespace {

double signed_value(std::uint64_t count) {
  return static_cast<double>(static_cast<std::int64_t>(count));
}

void add_lines(InstructionCounts& counts, const isa::Cost& cost, const Tally::Noted& noted) {
  for (std::size_t level = 0; level < counts.moved_bytes.size(); ++level) {
    const double read = signed_value(noted.read_lines[level]);
    const double written = signed_value(noted.written_lines[level]);
    counts.moved_bytes[level] += cachesim::line_bytes * (read + written);
    // Half of the lines of an access that writes are write-backs.
    if (cost.load_bits != 0)
      counts.load_misses[level] += read + (cost.unit != isa::Unit::repetition ? written / 2 : 0);
  }
}

InstructionCounts counts_of(const Tally& tally, const Tally::Block& block, std::size_t at,
                            const Shape& shape) {
  InstructionCounts counts = shape.none;
  const isa::Cost& cost = shape.cost;
  std::uint64_t units = 0;
  for (std::uint32_t index = block.first_noted; index != 0; index = tally.noted(index).next) {
    if (const Tally::Noted& noted = tally.noted(index); noted.at == at) {
      units = noted.units;
      add_lines(counts, cost, noted);
    }
  }
  counts.executions = block.executions;
  if (shape.distance_bytes != 0) counts.taken = block.executions - block.not_taken;
  counts.flops = cost.flops.total(block.executions, units);
  counts.integer_operations = cost.precision == isa::Precision::int8
                                  ? counts.flops
                                  : block.executions * shape.integer_operations;
  if (shape.flow != isa::Flow::next && shape.flow < isa::Flow::system_call)
    counts.branches = block.executions;
  counts.loaded_bytes = cost.loaded_bytes.total(block.executions, units);
  counts.stored_bytes = cost.stored_bytes.total(block.executions, units);
  if (counts.streams) {
    for (double& moved : counts.moved_bytes) moved += signed_value(counts.stored_bytes);
  }
  counts.busiest_executions = block.busiest_executions;
  counts.busiest_thread = block.busiest_thread;
  counts.threads = block.threads;
  return counts;
}

// A thread that was killed, or a snapshot, can leave a correction without what it corrects.
bool ran(const InstructionCounts& counts) { return signed_value(counts.executions) > 0; }

}  // namespace

Instructions::Instructions(const Tally& tally) : tally_(tally) {
  blocks_.reserve(tally.blocks().size());
  for (const Tally::Block& block : tally.blocks()) {
    if (block.start() != symbols::generated_code) blocks_.emplace_back(block.start(), &block);
  }
  std::ranges::stable_sort(blocks_, {}, &decltype(blocks_)::value_type::first);
}

void Instructions::each(const std::function<void(const CountedInstruction&)>& take) const {
  std::vector<CountedInstruction> open;  // that a later block may hold too; ascending
  const auto from = [&](symbols::CodeAddress address) {
    return open.empty() || open.back().address < address
               ? open.end()
               : std::ranges::lower_bound(open, address, {}, &CountedInstruction::address);
  };
  const auto close_up_to = [&](auto end) {
    for (CountedInstruction& instruction : std::span(open.begin(), end)) {
      InstructionCounts& counts = instruction.counts;
      if (!ran(counts)) continue;
      counts.taken = std::clamp<std::int64_t>(static_cast<std::int64_t>(counts.taken), 0,
                                              static_cast<std::int64_t>(counts.executions));
      take(instruction);
    }
    open.erase(open.begin(), end);
  };
  for (const auto& entry : blocks_) {
    const Tally::Block& block = *entry.second;
    close_up_to(from(block.start()));
    const auto text = tally_.text_of(block);
    tally_.each_shape(block, [&](std::size_t at, const Shape& shape) {
      const symbols::CodeAddress address{block.module, block.offset + at};
      auto same = from(address);
      if (same != open.end() && same->address == address) {
        same->counts += counts_of(tally_, block, at, shape);
      } else {
        same =
            open.insert(same, {.address = address, .counts = counts_of(tally_, block, at, shape)});
      }
      if (shape.flow == isa::Flow::branch || shape.flow == isa::Flow::jump)
        same->target = shape.target(text.subspan(at), address.offset);
      same->calls_system = shape.flow == isa::Flow::system_call;
      if (at == 0) same->begins_block = true;
      if (tally_.is_traced(block, at)) same->is_traced = true;
    });
  }
  close_up_to(open.end());
}

Work Instructions::generated_work() const {
  std::map<const Shape*, InstructionCounts> by_shape;
  for (const Tally::Block& block : tally_.blocks()) {
    if (block.start() != symbols::generated_code) continue;
    tally_.each_shape(block, [&](std::size_t at, const Shape& shape) {
      by_shape.try_emplace(&shape, shape.none).first->second += counts_of(tally_, block, at, shape);
    });
  }
  Work work = no_counts(tally_.simulated_levels());
  for (const auto& [shape, counts] : by_shape) {
    if (ran(counts)) add_to(work, counts);
  }
  return work;
}

}  // namespace rafter::collect
