#include "collect/counting/tally.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "symbols/catalog.h"

namespace rafter::collect {

void Tally::begin_process(int rank) {
  ++process_;
  rank_ = rank;
  last_text_ = nullptr;
  later_threads_ = {};
  by_thread_ = {};
}

// The one that has the block, or else the empty one that is to.
std::size_t Tally::slot_of(symbols::CodeAddress start, std::span<const std::uint8_t> text) const {
  constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
  const std::uint64_t key =
      start == symbols::generated_code
          ? std::hash<std::string_view>()({reinterpret_cast<const char*>(text.data()), text.size()})
          : start.offset ^ static_cast<std::uint64_t>(start.module) << 40;
  for (std::size_t next = key * golden_ratio >> 32;; ++next) {
    const std::size_t slot = next & (slots_.size() - 1);
    if (slots_[slot] == 0) return slot;
    const Block& block = blocks_[slots_[slot] - 1];
    if (block.start() == start && std::ranges::equal(text_of(block), text)) return slot;
  }
}

void Tally::add_block(symbols::CodeAddress start, std::span<const std::uint8_t> text) {
  Block& block = blocks_.emplace_back(Block{.offset = start.offset,
                                            .module = start.module,
                                            .text_size = static_cast<std::uint16_t>(text.size()),
                                            .text_at = texts_.size(),
                                            .shapes_at = shapes_.size()});
  texts_.insert(texts_.end(), text.begin(), text.end());
  traced_.resize(texts_.size());
  for (std::size_t at = 0; at < text.size(); at += shapes_.back()->length) {
    const Shape& shape = *shapes_.emplace_back(&shape_of(text.subspan(at)));
    if (shape.none.arithmetic) block.has_arithmetic = true;
    if (shape.reads_clock) clock_readers_.insert(start.module);
    if (shape.flow == isa::Flow::call && start != symbols::generated_code)
      call_targets_.insert({start.module, shape.target(text.subspan(at), start.offset + at)});
  }
}

std::uint32_t Tally::index_of(const LoggedBlock& logged) {
  if (std::exchange(last_text_, logged.text.data()) == logged.text.data()) return last_index_;
  if (2 * blocks_.size() >= slots_.size()) {
    slots_.assign(4 * slots_.size(), 0);
    for (std::uint32_t count = 0; const Block& block : blocks_)
      slots_[slot_of(block.start(), text_of(block))] = ++count;
  }
  const symbols::CodeAddress start = symbols::Catalog::address(logged.module, logged.entry.offset);
  std::uint32_t& slot = slots_[slot_of(start, logged.text)];
  if (slot == 0) {
    add_block(start, logged.text);
    slot = blocks_.size();
  }
  return last_index_ = slot - 1;
}

Tally::Noted& Tally::noted_at(Block& block, std::uint16_t at) {
  for (std::uint32_t index = block.first_noted; index != 0; index = noted_[index].next) {
    if (noted_[index].at == at) return noted_[index];
  }
  const std::uint32_t next = std::exchange(block.first_noted, noted_.size());
  return noted_.emplace_back(Noted{next, at});
}

void Tally::add_thread(std::uint32_t index, std::uint32_t thread, std::uint64_t executions,
                       bool is_arrival) {
  Block& block = blocks_[index];
  const std::uint64_t key = std::uint64_t{index} << 32;
  if (std::exchange(block.process, process_) != process_) block.first_threads = 0;
  // A shortfall is logged before what it is taken from.
  if (std::abs(static_cast<std::int64_t>(executions)) >= 256) {
    if (const std::uint64_t all = by_thread_[key | thread] += executions;
        static_cast<std::int64_t>(all - block.busiest_executions) > 0) {
      block.busiest_executions = all;
      block.busiest_thread = thread;
    }
  }
  if (!is_arrival) return;
  std::uint64_t& seen = thread < 64 ? block.first_threads : later_threads_[key | thread / 64];
  const std::uint64_t bit = std::uint64_t{1} << thread % 64;
  if ((std::exchange(seen, seen | bit) & bit) == 0) ++block.threads;
}

void Tally::add_notes(Block& block, const LoggedBlock& logged, const wire::Bank& bank) {
  using Kind = wire::Note::Kind;
  for (const wire::Note& note : logged.notes) {
    if (note.kind == Kind::units) {
      noted_at(block, note.at).units += bank.count(note.counter);
      continue;
    }
    traced_.at(block.text_at + note.at) = true;
    if (note.kind == Kind::joins) continue;
    const std::array lines{bank.count(note.counter), bank.count(note.counter + 1),
                           bank.count(note.counter + 2)};
    if (lines == decltype(lines){}) continue;
    Noted& noted = noted_at(block, note.at);
    auto& sums = note.kind == Kind::traffic ? noted.read_lines : noted.written_lines;
    for (std::size_t level = 0; level < lines.size(); ++level) sums[level] += lines[level];
  }
}

void Tally::add_rank_flops(const Block& block, const LoggedBlock& logged, const wire::Bank& bank,
                           std::uint64_t executions) {
  each_shape(block, [&](std::size_t at, const Shape& shape) {
    if (!shape.none.arithmetic || shape.cost.precision == isa::Precision::int8) return;
    std::uint64_t units = 0;
    for (const wire::Note& note : logged.notes) {
      if (note.at == at && note.kind == wire::Note::Kind::units) units = bank.count(note.counter);
    }
    if (const auto flops = static_cast<std::int64_t>(shape.cost.flops.total(executions, units))) {
      rank_flops_[symbols::Catalog::address(logged.module, logged.entry.offset + at)][rank_] +=
          static_cast<double>(flops);
    }
  });
}

void Tally::add(const LoggedBlock& block, const wire::Bank& bank) {
  const bool is_shortfall = block.entry.kind == wire::EntryKind::shortfall;
  const std::uint64_t executions = bank.count(block.entry.counter) * (is_shortfall ? -1 : 1);
  if (executions == 0) return;
  const std::uint32_t index = index_of(block);
  Block& sum = blocks_[index];
  sum.executions += executions;
  if (block.entry.not_taken != 0)
    sum.not_taken += bank.count(block.entry.not_taken) * (is_shortfall ? -1 : 1);
  add_thread(index, bank.thread, executions, !is_shortfall);
  add_notes(sum, block, bank);
  if (rank_ >= 0 && sum.has_arithmetic) add_rank_flops(sum, block, bank, executions);
}

}  // namespace rafter::collect
