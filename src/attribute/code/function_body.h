// A hot function's instructions, with what ran, where it is in the source, and its loops.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "collect/facts/facts.h"
#include "isa/instruction.h"
#include "symbols/loops.h"
#include "symbols/module.h"

namespace rafter::attribute {

// What the passes learnt about one address. Either pointer may be null.
struct Observed {
  std::uint64_t offset = 0;
  const collect::AddressTime* time = nullptr;
  const collect::InstructionCounts* counts = nullptr;
};

// Module::frames_at, with the user's frames marked. It remembers its verdicts within one function.
class MarkedFrames {
 public:
  std::vector<symbols::Frame> operator()(symbols::Module& module, std::uint64_t offset);

 private:
  std::unordered_map<std::uint64_t, bool> by_copy_;
};

struct FunctionBody {
  struct Statement {
    std::vector<symbols::Frame> frames;
    isa::RegisterUse use;
    bool loads = false;
    bool stores = false;
    bool works = false;  // it does arithmetic, or touches memory
    std::uint64_t executions = 0;
    std::uint64_t taken = 0;
  };

  // With counts it holds the code that ran, and otherwise all of it.
  FunctionBody(symbols::Module& module, const symbols::Function& function,
               std::span<const Observed> observed);

  // The instruction that holds `offset`, or the nearest before it.
  int index_at(std::uint64_t offset) const;

  // How often control came into `blocks` from elsewhere. Going to the block `restart` counts as
  // leaving them.
  double entries_into(const std::vector<bool>& blocks, int restart) const;

  bool counted = false;
  isa::RegisterSet stack_pointer = 0;
  std::vector<symbols::Operation> operations;
  std::vector<Statement> statements;  // one for each operation
  symbols::FlowGraph graph;
};

// For each instruction, whether it goes to an address that its loop has itself loaded.
std::vector<bool> indirect_accesses(const FunctionBody& body);

}  // namespace rafter::attribute
