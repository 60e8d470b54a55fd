#include "steps/formulas/functions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

namespace rafter::steps {
namespace {

using Arguments = std::vector<Argument>;

double size_of(const ElementType* type) { return type != nullptr ? type->bytes : NAN; }

template <class Combine>
double arithmetic(const Arguments& given) {
  const double left = number_of(given[0]);
  const double right = number_of(given[1]);
  return std::isnan(left) || std::isnan(right) ? NAN : static_cast<double>(Combine()(left, right));
}

double summed(const Arguments& given, const auto& figure) {
  double sum = 0;
  for (const Argument& argument : given) {
    for (const Tensor& tensor : argument.tensors) sum += figure(tensor);
  }
  return sum;
}

const std::vector<double>& items_of(const Argument& argument) {
  return argument.tensors.empty() ? argument.numbers : argument.tensors.front().extents;
}

// One number stands for a list of its like.
double item_of(const Argument& argument, double index) {
  const std::vector<double>& items = items_of(argument);
  if (argument.numbers.size() == 1) return items.front();
  const auto size = static_cast<double>(items.size());
  if (index < 0) index += size;
  return index >= 0 && index < size ? items[static_cast<std::size_t>(index)] : NAN;
}

double broadcast(const Arguments& given) {
  std::vector<double> extents;  // the last first
  for (const Argument& argument : given) {
    if (argument.tensors.size() > 1) return summed({argument}, std::mem_fn(&Tensor::elements));
    if (argument.tensors.empty()) continue;
    const std::vector<double>& own = argument.tensors.front().extents;
    extents.resize(std::max(extents.size(), own.size()), 1);
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
      if (const double extent = own[own.size() - 1 - axis]; extent != 1) extents[axis] = extent;
    }
  }
  return Tensor{.extents = extents}.elements();
}

// An overload without axes has a type's number in their place, which is seldom an axis too.
double kept(const Arguments& given) {
  std::vector<double> extents = items_of(given[0]);
  const auto rank = static_cast<double>(extents.size());
  for (const double axis : given[1].numbers) {
    if (std::isnan(axis)) return 0;
    if (axis < -rank || axis >= rank) return 1;
    extents[static_cast<std::size_t>(axis < 0 ? axis + rank : axis)] = 1;
  }
  return given[1].numbers.empty() ? 1 : Tensor{.extents = extents}.elements();
}

// Of the input, the axes, the window, and its stride, padding and dilation.
template <bool is_transposed>
double positions(const Arguments& given) {
  const double axes = number_of(given[1]);
  if (!(axes >= 1 && axes <= 3)) return NAN;
  double count = 1;
  for (int axis = -static_cast<int>(axes); axis < 0; ++axis) {
    const auto at = [&](std::size_t index, double otherwise) {
      return items_of(given[index]).empty() ? otherwise : item_of(given[index], axis);
    };
    const double reach = at(5, 1) * (at(2, NAN) - 1) + 1 - 2 * at(4, 0);
    count *= is_transposed ? (at(0, NAN) - 1) * at(3, NAN) + reach
                           : std::floor((at(0, NAN) - reach) / at(3, at(2, NAN))) + 1;
  }
  return count;
}

double pitch(const Arguments& given) {
  if (given[0].tensors.empty()) return NAN;
  const Tensor& tensor = given[0].tensors.front();
  return tensor.strides.size() < 2 ? item_of(given[0], -1)
                                   : std::max(tensor.strides.back(), tensor.strides.end()[-2]);
}

double bytes_within(const Arguments& given) {
  const double most = number_of(given[1]);
  return summed({given[0]}, [&](const Tensor& tensor) {
    return std::min(most, tensor.stored_elements()) * size_of(tensor.type);
  });
}

double choose(const Arguments& given) {
  const double condition = number_of(given[0]);
  return std::isnan(condition) ? NAN : number_of(given[condition != 0 ? 1 : 2]);
}

constexpr auto smaller = [](double left, double right) { return std::min(left, right); };
constexpr auto larger = [](double left, double right) { return std::max(left, right); };

constexpr auto all_functions = std::to_array<Function>({
    {"+", 2, arithmetic<std::plus<>>},
    {"-", 2, arithmetic<std::minus<>>},
    {"*", 2, arithmetic<std::multiplies<>>},
    {"/", 2, arithmetic<std::divides<>>},
    {"<", 2, arithmetic<std::less<>>},
    {">", 2, arithmetic<std::greater<>>},
    {"==", 2, arithmetic<std::equal_to<>>},
    {"!=", 2, arithmetic<std::not_equal_to<>>},
    {"min", 2, arithmetic<decltype(smaller)>},
    {"max", 2, arithmetic<decltype(larger)>},
    {"if", 3, choose},
    {"floor", 1, [](const Arguments& given) { return std::floor(number_of(given[0])); }},
    {"log2", 1, [](const Arguments& given) { return std::log2(number_of(given[0])); }},
    {"[", 2, [](const Arguments& given) { return item_of(given[0], number_of(given[1])); }},
    {"given", 1,
     [](const Arguments& given) {
       return given[0].tensors.empty() && given[0].numbers.empty() ? 0.0 : 1.0;
     }},
    {"rank", 1,
     [](const Arguments& given) { return static_cast<double>(items_of(given[0]).size()); }},
    {"product", 1,
     [](const Arguments& given) { return Tensor{.extents = given[0].numbers}.elements(); }},
    {"n", 0, [](const Arguments& given) { return summed(given, std::mem_fn(&Tensor::elements)); }},
    {"bytes", 0,
     [](const Arguments& given) {
       return summed(given, [](auto& each) { return each.stored_elements() * size_of(each.type); });
     }},
    {"bytes_within", 2, bytes_within},
    {"size", 0, [](const Arguments& given) { return size_of(result_type(given)); }},
    {"broadcast", 0, broadcast},
    {"kept", 2, kept},
    {"pitch", 1, pitch},
    {"positions", 6, positions<false>},
    {"transposed_positions", 6, positions<true>},
});

}  // namespace

const Function* function_called(std::string_view name) {
  const auto found = std::ranges::find(all_functions, name, &Function::name);
  return found == all_functions.end() ? nullptr : &*found;
}

double number_of(const Argument& argument) {
  if (!argument.tensors.empty() || argument.numbers.size() > 1) return NAN;
  return argument.numbers.empty() ? 0 : argument.numbers.front();
}

const ElementType* result_type(const std::vector<Argument>& arguments) {
  const Tensor* widest = nullptr;
  const auto standing = [](const Tensor& tensor) {
    return std::tuple(!tensor.extents.empty(),
                      tensor.type->precision.value_or(Precision::int8) != Precision::int8,
                      tensor.type->bytes);
  };
  for (const Argument& argument : arguments) {
    for (const Tensor& tensor : argument.tensors) {
      if (tensor.type == nullptr) return nullptr;
      if (widest == nullptr || standing(tensor) > standing(*widest)) widest = &tensor;
    }
  }
  return widest != nullptr ? widest->type : nullptr;
}

}  // namespace rafter::steps
