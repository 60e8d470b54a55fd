// The memory that holds translated code. It is reused only all at once: a thread may still be
// running in a trace that was dropped.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/translator/code/trace.h"
#include "runtime/translator/x86/assembler.h"

namespace rafter::runtime {

struct Region {
  std::uint64_t base = 0;
  bool is_traced = false;                      // apart, so that counting code lies close together
  Assembler hot;                               // traces
  Assembler side;                              // what runs often but out of line
  Assembler cold;                              // the way to the runtime
  std::vector<std::unique_ptr<Trace>> traces;  // in the order of their code
};

namespace regions {

// One for code of that mode with room for a trace, and if possible within reach of `address`. It
// needs the RuntimeLock. Once the process is to go on natively, there may be room only for a few
// exits.
Region& near(std::uint64_t address, bool is_traced = false);
// Empties them all. No thread may be in one.
void clear();
// Null if `translated` is in none. It needs no lock.
Region* holding(std::uint64_t translated);
// A jump to `target` that `region` can reach, or 0 if there is no room.
std::uint64_t bridge(Region& region, std::uint64_t target);

}  // namespace regions
}  // namespace rafter::runtime
