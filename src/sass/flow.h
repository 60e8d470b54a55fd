// Which instructions may have written what another one reads.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "sass/instruction.h"

namespace rafter::sass {

inline constexpr std::uint64_t instruction_bytes = 16;

// An instruction's index is its offset over `instruction_bytes`. The targets in the text count
// from `start`.
class Flow {
 public:
  Flow(const std::vector<Instruction>& code, std::uint64_t start);

  const std::vector<int>& writers(int reader, Register value);
  // Of all that it reads.
  const std::vector<int>& inputs(int reader);

  // The branches that decide whether it runs: those that go past it or loop around it, and exits.
  std::vector<int> deciders(int index) const;

  // The first instruction of the function that holds it.
  int function_of(int index) const { return *std::prev(functions_.upper_bound(index)); }
  const std::vector<int>& calls_of(int function) { return calls_[function]; }

 private:
  std::optional<int> target_of(int index) const;
  bool changes(int function, Register value);
  // False if the block does not always write it before `end`.
  bool scan(int end, Register value, std::set<int>& found) const;
  std::vector<int> before(int block, Register value);

  const std::vector<Instruction>& code_;
  std::uint64_t start_;
  std::set<int> functions_{0};
  std::vector<int> decisions_;
  std::vector<int> block_of_;                     // its first instruction
  std::map<int, std::vector<int>> predecessors_;  // of a block: the last instructions of others
  std::map<int, std::vector<int>> calls_;
  std::map<int, std::vector<int>> returns_;
  std::map<int, std::set<Register>> changed_;
  std::map<std::pair<int, Register>, std::set<int>> at_entry_;
  std::map<std::pair<int, Register>, std::vector<int>> writers_;
  std::map<int, std::vector<int>> inputs_;
};

}  // namespace rafter::sass
