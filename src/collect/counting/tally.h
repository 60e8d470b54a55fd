// Sums the counts of blocks over threads and processes.
#pragma once

#include <array>
#include <deque>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "collect/counting/shapes.h"
#include "collect/facts/facts.h"
#include "wire/arena.h"

namespace rafter::collect {

// One entry of a process's log.
struct LoggedBlock {
  const wire::LogEntry& entry;
  symbols::ModuleId module;
  std::span<const wire::Note> notes;
  std::span<const std::uint8_t> text;
};

// Counts are modulo 2^64: one that a shortfall takes back is negative.
class Tally {
 public:
  // All that was logged with the same place and the same text.
  struct Block {
    std::uint64_t offset = 0;
    symbols::ModuleId module{};
    std::uint16_t text_size = 0;
    bool has_arithmetic = false;
    std::uint64_t text_at = 0;
    std::uint64_t shapes_at = 0;
    std::uint64_t executions = 0;
    std::uint64_t not_taken = 0;  // its final branch
    std::uint64_t busiest_executions = 0;
    std::uint32_t busiest_thread = 0;
    int threads = 0;
    std::uint32_t first_noted = 0;    // 0 for none
    std::uint32_t process = 0;        // the last that ran it
    std::uint64_t first_threads = 0;  // which of that one's first 64 threads did

    symbols::CodeAddress start() const { return {module, offset}; }
  };

  // What the notes of one of a block's instructions counted.
  struct Noted {
    std::uint32_t next = 0;  // of the same block
    std::uint16_t at = 0;
    std::uint64_t units = 0;
    std::array<std::uint64_t, 3> read_lines{};
    std::array<std::uint64_t, 3> written_lines{};
  };

  explicit Tally(std::vector<Level> simulated_levels) : levels_(std::move(simulated_levels)) {}

  void begin_process(int rank);
  // Adds what `bank` counted for the block.
  void add(const LoggedBlock& block, const wire::Bank& bank);
  void add_call_target(symbols::CodeAddress address) { call_targets_.insert(address); }

  // It lasts as long as the tally, and follows what is added.
  const Block& block_of(const LoggedBlock& logged) { return blocks_[index_of(logged)]; }
  const std::deque<Block>& blocks() const { return blocks_; }
  std::span<const std::uint8_t> text_of(const Block& block) const {
    return {texts_.data() + block.text_at, block.text_size};
  }
  // Calls `take` with the place in the text, and the shape, of each of its instructions.
  void each_shape(const Block& block, const auto& take) const {
    auto shape = shapes_.begin() + static_cast<std::ptrdiff_t>(block.shapes_at);
    for (std::size_t at = 0; at < block.text_size; at += (*shape++)->length) take(at, **shape);
  }
  const Noted& noted(std::uint32_t index) const { return noted_[index]; }
  // Whether any translation that ran had a note of traffic for that instruction.
  bool is_traced(const Block& block, std::size_t at) const { return traced_[block.text_at + at]; }

  const std::vector<Level>& simulated_levels() const { return levels_; }
  const ByRank& rank_flops() const { return rank_flops_; }
  const std::set<symbols::CodeAddress>& call_targets() const { return call_targets_; }
  // The modules that read the processor's clock.
  const std::set<symbols::ModuleId>& clock_readers() const { return clock_readers_; }

 private:
  std::uint32_t index_of(const LoggedBlock& logged);
  std::size_t slot_of(symbols::CodeAddress start, std::span<const std::uint8_t> text) const;
  void add_block(symbols::CodeAddress start, std::span<const std::uint8_t> text);
  Noted& noted_at(Block& block, std::uint16_t at);
  void add_thread(std::uint32_t index, std::uint32_t thread, std::uint64_t executions,
                  bool is_arrival);
  void add_notes(Block& block, const LoggedBlock& logged, const wire::Bank& bank);
  void add_rank_flops(const Block& block, const LoggedBlock& logged, const wire::Bank& bank,
                      std::uint64_t executions);

  std::vector<Level> levels_;
  std::deque<Block> blocks_;
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(64);  // a block's index plus one
  std::vector<std::uint8_t> texts_;
  std::deque<const Shape*> shapes_;
  std::vector<bool> traced_;  // for each byte of `texts_`
  std::deque<Noted> noted_{1};
  ByRank rank_flops_;
  std::set<symbols::CodeAddress> call_targets_;
  std::set<symbols::ModuleId> clock_readers_;
  // An entry comes once for each bank.
  const std::uint8_t* last_text_ = nullptr;
  std::uint32_t last_index_ = 0;

  // Of the process being read. The keys are a block's index, above a thread or a group of 64.
  std::uint32_t process_ = 0;
  int rank_ = -1;
  std::unordered_map<std::uint64_t, std::uint64_t> later_threads_;
  std::unordered_map<std::uint64_t, std::uint64_t> by_thread_;  // executions, if many
};

}  // namespace rafter::collect
