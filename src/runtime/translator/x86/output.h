// A trace while it is being written.
#pragma once

#include <vector>

#include "runtime/translator/x86/plan.h"
#include "runtime/translator/x86/regions.h"

namespace rafter::runtime {

struct Output {
  Region& region;
  Assembler& code;
  Trace& trace;
  const Block* block = nullptr;
  Site state;                                // that the next site will have
  std::vector<wire::Note> notes;             // of the block
  std::uint64_t copied_until = trace.entry;  // what follows is not the program's code
  bool has_entry_hook = false;               // which must not run twice for one call
  std::uint64_t to_next_copy = 0;  // the displacement of a branch that is still to be given it
  std::uint32_t unpaced_work = 0;  // that a run of the trace does, until a pace check takes it

  void add_site(std::uint64_t address, Site::Kind kind = Site::Kind::clean,
                wire::CounterId units = 0);
  void add_note(const Step& step, wire::Note::Kind kind, wire::CounterId counter);

  // Goes to the runtime from here, in `stream`.
  static Exit& leave(Assembler& stream, const Exit& exit);
  // A jump, or with a condition a branch, to an address of the program.
  void exit_to(Assembler& stream, std::uint64_t target, int condition = -1);
};

// The general register that is best to borrow, or `no_register`. It is added to `taken`.
Register borrow(isa::RegisterSet& taken);

}  // namespace rafter::runtime
