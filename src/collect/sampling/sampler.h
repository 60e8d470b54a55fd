// The host's side of a way to sample the program.
#pragma once

#include <string>

#include "collect/sampling/time_ledger.h"

namespace rafter::collect {

class Sampler {
 public:
  virtual ~Sampler() = default;

  // Books the samples that have arrived; with `last`, all that are left.
  virtual void collect(bool last) = 0;
  // Null for a process that is not known.
  virtual const AddressSpace* space_of(int process) = 0;
  virtual std::uint64_t dropped() const = 0;
};

// If the program has been quiet for a while, notes where the thread that ran last is waiting.
void note_where_blocked(int first_process, Sampler& sampler, symbols::Catalog& catalog,
                        CallPaths& paths, TimeLedger& ledger);

}  // namespace rafter::collect
