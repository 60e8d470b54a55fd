// Gives each load and store the name that the source has for its variable.
#pragma once

#include "model/data.h"
#include "sass/origins.h"

namespace rafter::sass {

using Sources = std::map<std::string, std::vector<std::string>>;  // the lines of each file

struct Variable {
  std::string name;
  ObjectKind kind = ObjectKind::device;
  std::optional<int> parameter_offset;  // of its pointer, among the kernel's parameters
  auto operator<=>(const Variable&) const = default;
};

inline constexpr const char* unknown_name = "[unknown]";
inline constexpr const char* spills_name = "[spills]";

// Empty if there is no such line.
std::string_view line_of(const Sources& sources, const symbols::Frame& frame);

// By the index of each instruction that loads or stores.
std::map<int, Variable> name_accesses(const std::vector<Instruction>& code, Tracer& tracer,
                                      const KernelImage& image, const Sources& sources);

}  // namespace rafter::sass
