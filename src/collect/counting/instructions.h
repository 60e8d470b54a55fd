// Turns the counts of blocks, which may overlap, into the work of instructions. None are kept, as a
// large program has millions.
#pragma once

#include <functional>
#include <vector>

#include "collect/counting/tally.h"

namespace rafter::collect {

struct CountedInstruction {
  symbols::CodeAddress address;
  std::uint64_t target = 0;  // of a direct branch or jump
  bool begins_block = false;
  bool calls_system = false;
  bool is_traced = false;
  InstructionCounts counts;
};

class Instructions {
 public:
  // Nothing is added to `tally` while this lasts.
  explicit Instructions(const Tally& tally);

  // Those that ran, in the order of their addresses, without generated code.
  void each(const std::function<void(const CountedInstruction&)>& take) const;
  Work generated_work() const;

 private:
  const Tally& tally_;
  std::vector<std::pair<symbols::CodeAddress, const Tally::Block*>> blocks_;  // ascending
};

}  // namespace rafter::collect
