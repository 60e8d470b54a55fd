// A formula over an operator's arguments. data/gpu/operators.toml describes the language.
#pragma once

#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "steps/formulas/description.h"

namespace rafter::steps {

// A name that it lacks is an argument that was left out.
using Scope = std::map<std::string, Argument, std::less<>>;

class Expression {
 public:
  // Throws std::invalid_argument for a mistake, such as a name that is not among `names`.
  static Expression parse(std::string_view text, const std::set<std::string>& names);

  // NaN if it needs what is unknown.
  double operator()(const Scope& scope) const;

 private:
  friend class ExpressionParser;
  using Arguments = std::vector<Argument>;

  Argument argument(const Scope& scope) const;

  double number_ = 0;
  std::string name_;
  double (*function_)(const Arguments&) = nullptr;  // of `operands_`
  std::vector<Expression> operands_;
};

}  // namespace rafter::steps
