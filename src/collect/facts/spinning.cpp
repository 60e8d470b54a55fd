#include "collect/facts/spinning.h"

namespace rafter::collect {

bool spins(symbols::Module& module, std::uint64_t offset, std::uint64_t executions) {
  return module.is_of_mpi() || (executions >= fewest_spins && module.is_spin_wait(offset));
}

bool spins(symbols::Module& module, std::uint64_t offset, const InstructionCounts& counts) {
  return spins(module, offset, counts.is_sum ? 0 : counts.executions);
}

Work work_of(symbols::Catalog& catalog, const CountFacts& counts) {
  Work work = counts.generated;
  for (const auto& [address, counted] : counts.by_address) {
    if (!spins(catalog[address.module], address.offset, counted)) add_to(work, counted);
  }
  return work;
}

}  // namespace rafter::collect
