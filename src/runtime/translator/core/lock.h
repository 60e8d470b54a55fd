// The runtime runs on the program's threads, with the program's thread pointer. It may allocate,
// set `errno`, decode or touch shared tables only while it holds this lock, which lends it its own.
#pragma once

#include <cstdint>

namespace rafter::runtime {

class RuntimeLock {
 public:
  // Once, while the thread pointer is still the loader's.
  static void set_up();

  // In a forked child that was given a thread pointer of its own while the lock was held.
  static void reclaim_thread_pointer();

  // In a child that was forked natively, perhaps while another thread held the lock.
  static void forget_holder();

  RuntimeLock();
  RuntimeLock(const RuntimeLock&) = delete;
  ~RuntimeLock();

  // What the thread pointer is to be afterwards.
  std::uint64_t program_pointer;
};

}  // namespace rafter::runtime
