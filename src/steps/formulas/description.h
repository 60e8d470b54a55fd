// One call of an operator: its name, and the shapes and values of its arguments.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/work.h"

namespace rafter::steps {

struct ElementType {
  std::string_view name;  // "bf16"
  double bytes = 0;
  std::optional<Precision> precision;  // nothing for most integers
  double parts = 1;                    // 2 if it is complex
  std::string_view spellings;          // PyTorch's, between commas
};

// Null if it is unknown.
const ElementType* type_called(std::string_view name);
// The type that one of PyTorch's kernels over lists of tensors was compiled for, or null.
const ElementType* type_in_kernel(std::string_view kernel);

struct Tensor {
  const ElementType* type = nullptr;
  std::vector<double> extents;
  std::vector<double> strides;  // empty if unknown

  double elements() const;
  // Without the repeats of one that was expanded.
  double stored_elements() const;
};

// Neither tensors nor numbers, if it was left out. A number that was not recorded is NaN.
struct Argument {
  std::vector<Tensor> tensors;
  std::vector<double> numbers;
};

struct Description {
  // From a text as in wire/gpu.h. `usual` is for tensors whose type it does not give.
  Description(std::string_view text, const ElementType* usual);
  static std::string_view name_in(std::string_view text) { return text.substr(0, text.find('\t')); }

  std::string name;
  std::vector<Argument> arguments;  // none if they were not recorded
  std::string group;                // of ranks, for a collective
};

// "bf16[8,512]", "f32[4][6]" or "f32[1024] in 9" for a list, "[2,2]" or "1"; or empty.
std::string text_of(const Argument& argument);

}  // namespace rafter::steps
