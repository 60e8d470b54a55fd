// Where the program has code, followed through its system calls. It needs the RuntimeLock.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

namespace rafter::runtime::code_map {

struct Mapping {
  std::uint64_t end = 0;
  int protection = 0;
  bool shared = false;
  std::uint32_t module = 0;  // 0 for generated code
  std::uint64_t offset = 0;  // in the module, of the first byte
};

// Code from some address on.
struct Code {
  std::uint64_t end;    // of the mapping
  std::uint64_t limit;  // of what may be fetched without a gap
  std::uint32_t module;
  std::uint64_t offset;
  bool may_change;  // without a system call
};

// A file that replaces another at its path is another module. The vDSO has no descriptor.
std::uint32_t module_number(std::string_view path, int descriptor = -1);
std::string_view path_of(std::uint32_t module);
// Gives the host a copy of a library that was only just written, or that has no name left.
void keep_if_fleeting(std::string_view path, int descriptor);

// These leave the translations alone; see cache/changes.h.
void map(std::uint64_t begin, const Mapping& mapping);
void unmap(std::uint64_t begin, std::uint64_t end);
void protect(std::uint64_t begin, std::uint64_t end, int protection);

// By their first addresses: those that are or were executable, and those that are shared.
const std::map<std::uint64_t, Mapping>& all();
std::optional<Mapping> mapping_from(std::uint64_t address);
std::optional<Code> code_at(std::uint64_t address);

// Tells the host's sampler, if anything has changed since it was last told.
void describe_to_host();
void forget_described();

}  // namespace rafter::runtime::code_map
