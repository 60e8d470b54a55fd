// Turns what the passes learnt about addresses into rows that the program's author knows.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "model/profile.h"
#include "record/facts.h"
#include "symbols/catalog.h"

namespace rafter::record {

struct AttributionOptions {
  bool keep_source = true;  // the text of hot lines and the assembly of hot loops
  bool fold_cold = false;   // even in a small program; see `cold_functions`
};

struct Attribution {
  std::vector<Kernel> kernels;  // functions, with their loops and inlined functions
  Work total;
  std::vector<Warning> warnings;
  // For each kernel, in order, the addresses in the facts whose work is its `self`; they ascend.
  std::vector<std::vector<symbols::CodeAddress>> addresses;
  std::set<symbols::CodeAddress> indirect;  // the accesses of hot loops that go where a load says
};

// How often a thread spins is a matter of timing, not of work, so such instructions are left out,
// and with them all of an MPI library's.
inline constexpr std::uint64_t fewest_spins = 20'000;
bool spins(symbols::Module& module, std::uint64_t offset, std::uint64_t executions);
bool spins(symbols::Module& module, std::uint64_t offset, const InstructionCounts& counts);

// All of it together, but for the instructions that spin.
Work work_of(symbols::Catalog& catalog, const CountFacts& counts);

// The figures of absent facts stay unknown.
Attribution attribute(symbols::Catalog& catalog, const std::optional<TimeFacts>& times,
                      const std::optional<CountFacts>& counts, const AttributionOptions& options);

}  // namespace rafter::record
