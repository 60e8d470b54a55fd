// Gives each place of a Python program a bank of counters of its own: the innermost statement that
// the user wrote, and the operator of PyTorch under it. The interpreter is only read, never told.
//
// A thread looks where it is at each call into an extension module, unless its watches show that it
// has not moved; so all that such modules do goes to the right line. The interpreter's own work is
// told apart at system calls and pace checks, which come several times in a visit of a place.
//
// Looking has a budget. A statement whose visits are short is merged into its loop, a loop into the
// next, and a function into the line that calls it.
//
// A thread with none of the user's code on its stack is where the thread is that it works for.
#pragma once

#include <string_view>

#include "runtime/translator/code/trace.h"
#include "runtime/translator/thread/call.h"

namespace rafter::runtime::python {

// It needs the RuntimeLock, which the others must not hold.
void note_function(std::string_view symbol, std::uint64_t address);

// These are between traces. `address` is that of the program's next instruction.
void on_hook(Thread& thread, Hook hook, std::uint64_t address);
void on_lookup(Thread& thread, std::uint64_t address, Lookup table);
// Switches to the bank of the place that the thread, or the one that it works for, was last seen
// in.
void catch_up(Thread& thread);

// Around each of the program's.
class SystemCall {
 public:
  explicit SystemCall(const Call& call);
  void end(const Call& call) const;

 private:
  bool unmaps_;
};

// A hash of the instructions that the thread's Python frames are at, in any pass.
std::uint64_t key_of_frames(Thread& thread);

// The thread may be halfway through a block.
void on_pace(Thread& thread, const Pace& pace);
std::uint64_t longest_grant(const Thread& thread, const Pace& pace);

}  // namespace rafter::runtime::python
