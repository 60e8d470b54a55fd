// Where an instruction is, in a form that is the same in every process and every pass.
#pragma once

#include <compare>
#include <cstdint>

namespace rafter::symbols {

enum class ModuleId : std::uint32_t {};

struct CodeAddress {
  ModuleId module{};
  std::uint64_t offset = 0;  // in the module's file; always 0 in generated code
  auto operator<=>(const CodeAddress&) const = default;
};

}  // namespace rafter::symbols
