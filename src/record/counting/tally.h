// Turns the counts of blocks into the work of instructions.
#pragma once

#include <bitset>
#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "isa/cost.h"
#include "record/facts.h"
#include "wire/arena.h"

namespace rafter::record {

// One entry of a process's log.
struct LoggedBlock {
  const wire::LogEntry& entry;
  symbols::ModuleId module;
  std::span<const wire::Note> notes;
  std::span<const std::uint8_t> text;
};

class Tally {
 public:
  explicit Tally(std::vector<Level> simulated_levels) : levels_(std::move(simulated_levels)) {}

  void begin_process(int rank) {
    ++process_;
    rank_ = rank;
  }
  // Adds what `bank` counted for the block, or with a sign of -1 takes it away.
  void add(const LoggedBlock& block, const wire::Bank& bank, int sign = 1);
  void add_call_target(symbols::CodeAddress address) { call_targets_.insert(address); }

  // The modules that read the processor's clock.
  const std::set<symbols::ModuleId>& clock_readers() const { return clock_readers_; }
  CountFacts facts() const;

  struct Decoded {
    std::uint16_t at = 0;
    isa::Flow flow = isa::Flow::next;
    isa::Cost cost;
    InstructionCounts* counts = nullptr;
    symbols::CodeAddress address;
  };
  const std::vector<Decoded>& instructions_of(const LoggedBlock& block) {
    return known(block).instructions;
  }

 private:
  struct KnownBlock {
    std::vector<Decoded> instructions;
    std::uint64_t process = 0;  // the last that ran it, and which of its threads did
    std::bitset<512> threads;
    int all_threads = 0;
    std::map<std::uint32_t, std::uint64_t> by_thread;  // executions in that process, if many
    std::uint64_t busiest = 0;
  };

  KnownBlock& known(const LoggedBlock& block);

  std::vector<Level> levels_;
  std::uint64_t process_ = 0;
  int rank_ = -1;
  ByRank rank_flops_;
  std::set<symbols::ModuleId> clock_readers_;
  std::unordered_map<std::string, KnownBlock> blocks_;
  std::map<symbols::CodeAddress, InstructionCounts> by_address_;
  std::map<std::string, InstructionCounts> generated_;  // by the instruction's bytes
  std::set<symbols::CodeAddress> call_targets_;
};

}  // namespace rafter::record
