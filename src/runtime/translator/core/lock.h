// The runtime runs on the program's threads, where %fs is the program's. It may allocate, set
// `errno`, decode or touch shared tables only while it holds this lock, which lends it its own %fs.
#pragma once

#include <cstdint>

namespace rafter::runtime {

class RuntimeLock {
 public:
  // Once, while %fs is still the loader's.
  static void set_up();

  // In a forked child that was given a thread pointer of its own while the lock was held.
  static void reclaim_fs();

  // In a child that was forked natively, perhaps while another thread held the lock.
  static void forget_holder();

  RuntimeLock();
  RuntimeLock(const RuntimeLock&) = delete;
  ~RuntimeLock();

  // What %fs is to be afterwards: the program's thread pointer.
  std::uint64_t program_fs;
};

std::uint64_t get_fs();
void set_gs(const void* base);

}  // namespace rafter::runtime
