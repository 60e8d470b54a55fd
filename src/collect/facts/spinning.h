#pragma once

#include "collect/facts/facts.h"
#include "symbols/catalog.h"

namespace rafter::collect {

// How often a thread spins is a matter of timing, not of work, so such instructions are left out,
// and with them all of an MPI library's.
inline constexpr std::uint64_t fewest_spins = 20'000;
bool spins(symbols::Module& module, std::uint64_t offset, std::uint64_t executions);
bool spins(symbols::Module& module, std::uint64_t offset, const InstructionCounts& counts);

// All of it together, but for the instructions that spin.
Work work_of(symbols::Catalog& catalog, const CountFacts& counts);

}  // namespace rafter::collect
