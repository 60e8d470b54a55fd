// The host's side of a way to sample the program.
#pragma once

#include <string>

#include "record/sampling/time_ledger.h"

namespace rafter::record {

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

// The text of /proc/THREAD/NAME, or "" if the thread is gone.
std::string read_process_file(int thread, const char* name);

}  // namespace rafter::record
