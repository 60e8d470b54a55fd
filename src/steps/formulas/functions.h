// What the operators' formulas can compute.
#pragma once

#include <string_view>
#include <vector>

#include "steps/formulas/description.h"

namespace rafter::steps {

struct Function {
  std::string_view name;
  std::size_t operands;  // 0 for any number
  double (*apply)(const std::vector<Argument>&);
};

// By its name or sign; "[" picks an extent or an item. Null if there is none.
const Function* function_called(std::string_view name);

// 0 if it was left out.
double number_of(const Argument& argument);

// The widest, with floating point before integers and arrays before single values; or null.
const ElementType* result_type(const std::vector<Argument>& arguments);

}  // namespace rafter::steps
