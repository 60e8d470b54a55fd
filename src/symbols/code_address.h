// Where an instruction is, in a form that is the same in every process and every pass.
#pragma once

#include <compare>
#include <cstdint>

namespace rafter::symbols {

enum class ModuleId : std::uint32_t {};

struct CodeAddress {
  ModuleId module{};
  std::uint64_t offset = 0;  // in the module's file; for generated code, see catalog.h
  auto operator<=>(const CodeAddress&) const = default;
};

// Offsets in one module's file.
struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool contains(std::uint64_t offset) const { return begin <= offset && offset < end; }
  auto operator<=>(const Range&) const = default;
};

}  // namespace rafter::symbols
