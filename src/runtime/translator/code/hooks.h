// The functions at whose entry translated code tells the runtime. It needs the RuntimeLock.
#pragma once

#include <cstdint>
#include <map>

namespace rafter::runtime {

enum class Hook : std::uint8_t {
  none,
  swab,  // the markers of rafter.h
  likwid_start,
  likwid_stop,
  function_entry,  // of the function that --region names
  function_return,
  starts_cuda,
  long_call,       // see calls/contexts.h
  registers_code,  // a JIT tells debuggers of an object file
  operator_entry,  // of PyTorch
  operator_return,
  // These two are checks in a look-up's entry; see x86/python_checks.h.
  python_call,
  python_change,
  // Allocators, by where their arguments are.
  malloc,
  calloc,
  realloc,
  memalign,
  posix_memalign,
  free,
  allocator_return,
};

inline bool is_about_python(Hook hook) {
  return hook >= Hook::operator_entry && hook <= Hook::python_change;
}
inline bool is_about_objects(Hook hook) { return hook >= Hook::malloc; }
inline bool is_about_code(Hook hook) {
  return hook == Hook::long_call || hook == Hook::registers_code;
}

namespace hooks {

// `size` is that of the function, which matters for an allocator.
void set(std::uint64_t address, Hook hook, std::uint64_t size = 0);
void remove(std::uint64_t begin, std::uint64_t end);
// One address can have a hook of each family: one for regions, one about objects, one about code.
Hook at(std::uint64_t address, bool about_objects);
Hook about_code_at(std::uint64_t address);
void remove_about_code(std::uint64_t address);
const std::map<std::uint64_t, Hook>& of_regions();
inline bool any_at(std::uint64_t address) {
  return at(address, false) != Hook::none || at(address, true) != Hook::none ||
         about_code_at(address) != Hook::none;
}

// Where indirect calls have gone. The second gives the last that is not beyond `address`, or 0.
void note_indirect_target(std::uint64_t address);
std::uint64_t indirect_target_before(std::uint64_t address);

// Whether the code is that of `malloc`, `operator new` or the like.
bool lies_in_allocator(std::uint64_t address);

}  // namespace hooks
}  // namespace rafter::runtime
