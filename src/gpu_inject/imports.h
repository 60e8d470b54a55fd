// Stands between the program and functions that it imports from shared libraries, by changing the
// importers' own tables of addresses. No code is changed. What is linked statically, or found with
// dlsym, is not seen.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

namespace rafter::gpu_inject {

// One call of a function whose parameters are all integers or pointers, and which returns a status.
struct Intercepted {
  std::array<std::uintptr_t, 24> words;  // its arguments, and then whatever followed them
  void* function;

  int forward() const;
  // Another function of the same library, or null.
  void* sibling(const char* name) const;

  int integer(std::size_t index) const { return static_cast<int>(words.at(index)); }
  std::int64_t wide(std::size_t index) const { return static_cast<std::int64_t>(words.at(index)); }
  template <class Value = void>
  Value* pointer(std::size_t index) const {
    return reinterpret_cast<Value*>(words.at(index));
  }
};

// Before the first `redirect_imports`. The handler forwards the call, and returns its status.
void intercept(std::string name, std::function<int(const Intercepted&)> handler);

// Takes in the modules that were loaded since the last call, and tells whether there were any.
bool redirect_imports();

}  // namespace rafter::gpu_inject
