// Code that counts: how often a block runs, and the work that only its registers tell.
#pragma once

#include "runtime/translator/x86/output.h"

namespace rafter::runtime {

// The step of the block that it costs least to count before. Null if it is best counted in its
// final lookup, or if it has no steps.
const Step* cheapest_place_to_count(const Block& block);
// `step` is that place.
void count_block(Output& out, const Step* step);
// In a loop: this trip, and those that are uncounted. If it is paced, the flags must be dead.
void count_trip(Output& out, Register count);
// Before a loop whose trips are counted in `count`. It changes the flags.
void check_loop_pace(Output& out, Register count);
// From cold code, for a loop whose counter has come to zero. The caller says where to go on.
Exit& leave_for_pace(Output& out);
// Changes no flag and no register.
void count_quietly(Assembler& code, wire::CounterId id);
// Through a register whose value is not needed.
void count_block_in(Output& out, Register spare);

// Puts one bit for each lane of a masked instruction in `to`. Higher bits may be set too.
void load_mask(Assembler& code, Register to, const isa::Cost& cost);

class UnitCounter {
 public:
  // Emits what comes before the step, and returns its counter, or 0 if it needs none.
  wire::CounterId before(Output& out, const Step& step);
  void after(Output& out, const Step& step, wire::CounterId units);

 private:
  // Steps of a block that use the same lanes of one mask share a counter.
  struct Mask {
    ZydisRegister name;
    int lanes;
    wire::CounterId units;
    std::size_t first_site;
  };
  std::vector<Mask> masks_;
};

}  // namespace rafter::runtime
