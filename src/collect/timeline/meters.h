// What one count of each of a process's counters stands for.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "collect/bursts/findings.h"
#include "collect/counting/tally.h"
#include "symbols/catalog.h"

namespace rafter::collect {

class Meters {
 public:
  using Increments = std::vector<std::pair<std::uint32_t, double>>;  // by counter

  // `tally` has the block already, and outlives this.
  void add(const LoggedBlock& block, Tally& tally);
  // Once all blocks are added. With `traffic` or `bursts`, each instruction misses as often as it
  // did there.
  void finish(symbols::Catalog& catalog, const CountFacts* traffic, const BurstFindings* bursts);

  // Those that stand for any work.
  std::vector<wire::CounterId> counters() const;
  // Adds their work to `work`, and the instructions of the `most_blocks` busiest blocks to
  // `blocks`. Returns how many of the instructions were traced.
  double read(const Increments& increments, Work& work,
              std::map<symbols::CodeAddress, double>& blocks, std::size_t most_blocks) const;

 private:
  struct Meaning {
    const Tally::Block* block = nullptr;
    wire::CounterId counter = 0;
    std::int16_t executions = 0;  // of the whole block; if none, a unit of the instruction at `at`
    std::uint16_t at = 0;
    bool is_traced = false;
  };
  struct Meter {
    const Tally::Block* block = nullptr;
    float instructions = 0;
    float loads = 0;
    float bytes = 0;
    std::uint32_t extra = 0;  // 0 for none
    bool is_traced = false;
  };
  // What few blocks have.
  struct Extra {
    std::map<Precision, double> flops;
    std::array<double, 3> moved_bytes{};
    std::array<double, 3> load_misses{};
  };

  Extra& extra_of(Meter& meter);
  void add_instruction(Meter& meter, const Meaning& meaning, const Shape& shape,
                       const InstructionCounts* traced);

  const Tally* tally_ = nullptr;
  std::vector<Level> levels_;
  std::vector<Meaning> meanings_;
  std::vector<Meter> meters_;  // by counter
  std::vector<Extra> extras_{1};
};

}  // namespace rafter::collect
