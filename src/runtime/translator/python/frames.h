// Walks one thread's Python frames, from the innermost outwards. It needs no lock.
#pragma once

#include "runtime/translator/python/nodes.h"
#include "runtime/translator/python/readable.h"
#include "runtime/translator/thread/thread.h"

namespace rafter::runtime::python {

// All zero at first.
struct Caches {
  Readable memory;
  std::array<std::pair<CodeKey, const Stretches*>, 2048> code;
  std::array<std::uint64_t, 256> hooked_returns;
};
Caches& caches_of(Thread& thread);

// A frame of the user's code.
struct UserFrame {
  std::uint64_t address = 0;
  std::uint64_t code = 0;
  const Stretches* stretches = nullptr;
  const Stretch* stretch = nullptr;  // that it is running

  Node* statement() const { return stretch != nullptr ? stretch->statement : nullptr; }
};

class Frames {
 public:
  Frames(Thread& thread, const PythonLayout& layout);

  // The next whose function is not merged into its caller. Its address is 0 if there is none.
  UserFrame next();
  std::uint64_t key() const;                  // a hash of where all of them are
  bool has_any() const { return top_ != 0; }  // of any code

  // They hold while the innermost frame is the same, and `user` runs those instructions.
  Watches watches(const UserFrame& user, std::int64_t begin, std::int64_t end) const;

 private:
  std::uint64_t word(std::uint64_t address) const { return caches_.memory.word(address); }
  std::uint64_t code_of(std::uint64_t frame) const;
  std::uint64_t frame_word(std::uint64_t state) const;
  std::uint64_t main_file() const;
  const Stretches* stretches_in(std::uint64_t code);

  const PythonLayout& layout_;
  Caches& caches_;
  std::uint64_t state_ = 0;
  std::uint64_t top_ = 0;
  std::uint64_t frame_ = 0;
  int walked_ = 0;
};

}  // namespace rafter::runtime::python
