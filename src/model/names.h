// How the model's enumerations are spelt in every file and report. The spellings are an interface.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "model/profile.h"

namespace rafter {

// Each list is in the order of its enumeration.
constexpr auto names_of(Precision) {
  return std::array{"fp64", "fp32", "fp16", "bf16", "tf32", "fp8", "x87", "any", "int8"};
}
constexpr auto names_of(Level) { return std::array{"L1", "L2", "L3", "HBM", "DRAM"}; }
constexpr auto names_of(Method) {
  return std::array{"counted", "sampled", "simulated", "counter", "modelled", "imported"};
}
constexpr auto names_of(Operation) {
  return std::array{"add",         "multiply", "fma",  "fma_and_add", "divide",
                    "square_root", "dot",      "tile", "load",        "store"};
}
constexpr auto names_of(DeviceKind) { return std::array{"cpu", "gpu"}; }
constexpr auto names_of(RoofKind) { return std::array{"compute", "bandwidth"}; }
constexpr auto names_of(KernelKind) {
  return std::array{"function", "inlined", "loop", "line", "region", "gpu", "operator"};
}
constexpr auto names_of(OperatorKind) {
  return std::array{"product",   "convolution", "attention", "norm",
                    "reduction", "elementwise", "movement",  "fused",
                    "transform", "collective",  "message",   "other"};
}
constexpr auto names_of(Lack) { return std::array{"formula", "shapes", "values", "nested"}; }
constexpr auto names_of(Spent) {
  return std::array{"computing", "communicating", "copying", "launch", "host", "sync", "other"};
}
constexpr auto names_of(StepSign) { return std::array{"annotation", "repetition"}; }
constexpr auto names_of(PassKind) {
  return std::array{"time", "traffic", "count", "counters", "gpu"};
}
constexpr auto names_of(Carry) { return std::array{"nothing", "reduction", "dependence"}; }
constexpr auto names_of(PythonStatement) { return std::array{"simple", "loop", "import"}; }
constexpr auto names_of(Cause) {
  return std::array{"instructions", "divider", "chain", "branches", "L2",         "L3",
                    "DRAM",         "latency", "tlb",   "system",   "unexplained"};
}
constexpr auto names_of(Unit) {
  return std::array{"width", "loads", "stores", "accesses", "vectors", "integers"};
}
constexpr auto names_of(ObjectKind) {
  return std::array{"heap", "global", "stack", "mapped", "other", "device", "shared", "local"};
}
constexpr auto names_of(Pattern) {
  return std::array{"unknown", "fixed", "unit", "stride", "indirect"};
}

template <class Enum>
concept Named = requires(Enum value) { names_of(value); };

template <Named Enum>
constexpr const char* name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <Named Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  const auto names = names_of(Enum{});
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] == name) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

}  // namespace rafter
