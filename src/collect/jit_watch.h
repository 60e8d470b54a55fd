// Has a JIT compiler name its code, where that changes nothing for the program.
#pragma once

#include "base/scratch_folder.h"
#include "collect/observations.h"
#include "launch/command.h"

namespace rafter::collect {

class JitWatch {
 public:
  // Gives Julia its variables, and a JVM that knows them its options.
  JitWatch(launch::Command& command, symbols::Catalog& catalog);
  JitWatch(const JitWatch&) = delete;
  // Removes the files that it caused.
  ~JitWatch();

 private:
  symbols::Catalog& catalog_;
  std::optional<ScratchFolder> folder_;
  bool has_asked_for_map_ = false;
};

// Once the run is over: takes the last names, and moves what was sampled in code that has none to
// symbols::generated_code, where its counts are.
void settle_generated_code(Observations& seen);

}  // namespace rafter::collect
