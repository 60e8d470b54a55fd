#include "steps/formulas/description.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace rafter::steps {
namespace {

constexpr auto element_types = std::to_array<ElementType>(
    {{"f64", 8, Precision::fp64, 1, "double,Double"},
     {"f32", 4, Precision::fp32, 1, "float,Float"},
     {"tf32", 4, Precision::tf32},
     {"f16", 2, Precision::fp16, 1, "c10::Half,Half"},
     {"bf16", 2, Precision::bf16, 1, "c10::BFloat16,BFloat16"},
     {"f8", 1, Precision::fp8},
     {"c128", 16, Precision::fp64, 2, "c10::complex<double>,ComplexDouble"},
     {"c64", 8, Precision::fp32, 2, "c10::complex<float>,ComplexFloat"},
     {"i64", 8, {}, 1, "long int,long,Long,long unsigned int,unsigned long,UInt64"},
     {"i32", 4, {}, 1, "int,Int,unsigned int,UInt32"},
     {"i16", 2, {}, 1, "short int,short,Short,short unsigned int,unsigned short,UInt16"},
     {"i8", 1, Precision::int8, 1, "signed char,Char"},
     {"u8", 1, {}, 1, "unsigned char,Byte"},
     {"bool", 1, {}, 1, "Bool"},
     {"8bit", 1},
     {"16bit", 2},
     {"32bit", 4},
     {"64bit", 8}});

std::vector<std::string_view> fields_of(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  for (std::size_t end = 0; end != text.npos; text.remove_prefix(end == text.npos ? 0 : end + 1))
    fields.push_back(text.substr(0, end = text.find(separator)));
  return fields;
}

std::vector<double> numbers_in(std::string_view text) {
  std::vector<double> numbers;
  for (const std::string_view word : words_of(text, ", []")) {
    double& number = numbers.emplace_back(word == "True" ? 1 : word == "False" ? 0 : NAN);
    std::from_chars(word.data(), word.data() + word.size(), number);
  }
  return numbers;
}

Tensor tensor_in(std::string_view text, const ElementType* usual) {
  std::vector<std::string_view> parts = fields_of(text, '|');
  parts.resize(3);
  Tensor tensor{parts[0].empty() ? usual : type_called(parts[0]), numbers_in(parts[1]),
                numbers_in(parts[2])};
  for (double& extent : tensor.extents) {
    if (extent < 0) extent = NAN;
  }
  if (tensor.strides.size() != tensor.extents.size()) tensor.strides.clear();
  return tensor;
}

}  // namespace

const ElementType* type_called(std::string_view name) {
  if (has(name, "Float8_")) name = "f8";
  const auto found = std::ranges::find_if(element_types, [&](const ElementType& type) {
    return type.name == name || std::ranges::count(words_of(type.spellings, ","), name) != 0;
  });
  return found == element_types.end() ? nullptr : &*found;
}

// A kernel for a narrow type names the wider one that it computes in too.
const ElementType* type_in_kernel(std::string_view kernel) {
  for (const auto& [sign, type] : {std::pair("OpaqueType<1u", "8bit"),
                                   {"OpaqueType<2u", "16bit"},
                                   {"OpaqueType<4u", "32bit"},
                                   {"OpaqueType<8u", "64bit"},
                                   {"complex<", ""},
                                   {"c10::BFloat16", "bf16"},
                                   {"c10::Half", "f16"},
                                   {"<float,", "f32"},
                                   {"<double,", "f64"}}) {
    if (has(kernel, sign)) return *type != '\0' ? type_called(type) : nullptr;
  }
  return nullptr;
}

double Tensor::elements() const {
  double count = 1;
  for (const double extent : extents) count *= extent;
  return count;
}

double Tensor::stored_elements() const {
  double count = 1;
  for (std::size_t axis = 0; axis < extents.size(); ++axis)
    count *= strides.empty() || strides[axis] != 0 ? extents[axis] : std::min(extents[axis], 1.0);
  return count;
}

Description::Description(std::string_view text, const ElementType* usual) : name(name_in(text)) {
  if (name.size() == text.size()) return;
  for (const std::string_view field : fields_of(text.substr(name.size() + 1), '\t')) {
    if (field.starts_with('@')) {
      group = field.substr(1);
    } else if (field.starts_with('=')) {
      arguments.push_back({.numbers = numbers_in(field.substr(1))});
    } else {
      Argument& argument = arguments.emplace_back();
      for (const std::string_view tensor : words_of(field, ";"))
        argument.tensors.push_back(tensor_in(tensor, usual));
    }
  }
}

std::string text_of(const Argument& argument) {
  const auto joined = [](const std::vector<double>& numbers) {
    std::string text;
    for (const double number : numbers)
      text +=
          (text.empty() ? "" : ",") + (std::isnan(number) ? "?" : fmt::format("{:.15g}", number));
    return text;
  };
  const std::vector<Tensor>& tensors = argument.tensors;
  if (tensors.empty())
    return argument.numbers.size() > 1 ? "[" + joined(argument.numbers) + "]"
                                       : joined(argument.numbers);
  const std::string_view type = tensors[0].type != nullptr ? tensors[0].type->name : "";
  if (tensors.size() > 4) {
    double elements = 0;
    for (const Tensor& tensor : tensors) elements += tensor.elements();
    return fmt::format("{}[{}] in {}", type, joined({elements}), tensors.size());
  }
  std::string text(type);
  for (const Tensor& tensor : tensors) text += "[" + joined(tensor.extents) + "]";
  return text;
}

}  // namespace rafter::steps
