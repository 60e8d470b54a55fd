#include "steps/formulas/expression.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"
#include "steps/formulas/functions.h"

namespace rafter::steps {

class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, const std::set<std::string>& names)
      : rest_(text), names_(names) {}

  Expression whole() {
    if (rest_.size() > longest) throw std::invalid_argument("it is too long");
    Expression result = binary(0);
    if (!trimmed(rest_).empty()) fail("an operation");
    return result;
  }

 private:
  static constexpr std::size_t longest = 1000;

  [[noreturn]] void fail(std::string_view wanted) const {
    throw std::invalid_argument(fmt::format(
        "{} was expected {}", wanted, rest_.empty() ? "at the end" : "at " + in_quotes(rest_)));
  }

  bool take(std::string_view sign) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }
  void expect(std::string_view sign) {
    if (!take(sign)) fail(in_quotes(sign));
  }

  static Expression applied(std::string_view name, std::vector<Expression> operands) {
    const Function* function = function_called(name);
    if (function == nullptr)
      throw std::invalid_argument(fmt::format("there is no function {}", in_quotes(name)));
    if (function->operands != 0 && function->operands != operands.size())
      throw std::invalid_argument(
          fmt::format("{} takes {} values", in_quotes(name), function->operands));
    Expression result;
    result.function_ = function->apply;
    result.operands_ = std::move(operands);
    return result;
  }

  Expression binary(std::size_t level) {
    constexpr std::array levels{"== != < >", "+ -", "* /"};
    if (level == levels.size()) return unary();
    const std::vector<std::string_view> signs = words_of(levels[level]);
    for (Expression left = binary(level + 1);;) {
      const auto sign = std::ranges::find_if(signs, [&](auto each) { return take(each); });
      if (sign == signs.end()) return left;
      left = applied(*sign, {left, binary(level + 1)});
    }
  }

  Expression unary() {
    if (take("-")) return applied("-", {Expression(), unary()});
    Expression result;
    if (take("(")) {
      result = binary(0);
      expect(")");
    } else if (!rest_.empty() && is_digit(rest_.front())) {
      const char* end = std::from_chars(rest_.begin(), rest_.end(), result.number_).ptr;
      rest_.remove_prefix(end - rest_.begin());
    } else {
      result = named();
    }
    return result;
  }

  Expression named() {
    const std::string name(rest_.begin(), std::ranges::find_if_not(rest_, [](char letter) {
                             return is_letter(letter) || is_digit(letter) || letter == '_';
                           }));
    if (name.empty()) fail("a number or a name");
    rest_.remove_prefix(name.size());
    if (take("(")) {
      std::vector<Expression> operands{binary(0)};
      while (take(",")) operands.push_back(binary(0));
      expect(")");
      return applied(name, std::move(operands));
    }
    if (!names_.contains(name))
      throw std::invalid_argument(fmt::format("no argument is called {}", in_quotes(name)));
    Expression result;
    result.name_ = name;
    if (!take("[")) return result;
    result = applied("[", {result, binary(0)});
    expect("]");
    return result;
  }

  std::string_view rest_;
  const std::set<std::string>& names_;
};

Expression Expression::parse(std::string_view text, const std::set<std::string>& names) {
  return ExpressionParser(text, names).whole();
}

double Expression::operator()(const Scope& scope) const { return number_of(argument(scope)); }

Argument Expression::argument(const Scope& scope) const {
  if (!name_.empty()) return scope.contains(name_) ? scope.at(name_) : Argument();
  if (function_ == nullptr) return {.numbers = {number_}};
  Arguments given;
  for (const Expression& operand : operands_) given.push_back(operand.argument(scope));
  return {.numbers = {function_(given)}};
}

}  // namespace rafter::steps
