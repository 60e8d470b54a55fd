#include "counters/formulas.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "base/install.h"
#include "base/text.h"
#include "counters/data_table.h"

namespace rafter::counters {
namespace {

std::vector<std::string> tokens_of(std::string_view text) {
  std::string spaced;
  for (const char letter : text) {
    spaced += letter == '(' || letter == ')' ? std::string{' ', letter, ' '} : std::string{letter};
  }
  const std::vector<std::string_view> words = words_of(spaced, " \n");
  return {words.begin(), words.end()};
}

bool take(std::span<const std::string>& tokens, std::string_view wanted) {
  if (tokens.empty() || tokens.front() != wanted) return false;
  tokens = tokens.subspan(1);
  return true;
}

void append(std::vector<int>& to, const std::vector<int>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

std::optional<double> value_of(const Formula& formula, const Values& values) {
  std::optional<double> sum;
  for (const Term& term : formula) {
    if (!term.is_present(values)) {
      if (term.need == Term::Need::always) return std::nullopt;
      continue;
    }
    double product = term.coefficient;
    for (const int factor : term.factors) product *= *values[factor];
    for (const int divisor : term.divisors) product /= *values[divisor];
    sum = sum.value_or(0) + product;
  }
  // Counters that are read at different moments can leave a difference just under zero.
  return sum && std::isfinite(*sum) ? std::optional(std::max(*sum, 0.0)) : std::nullopt;
}

}  // namespace

bool Term::is_present(const Values& values) const {
  const auto is_there = [&](int counter) { return values[counter].has_value(); };
  return std::ranges::all_of(factors, is_there) && std::ranges::all_of(divisors, is_there);
}

const Formulas& Formulas::named(const std::string& name) {
  static std::map<std::string, Formulas> tables;
  const auto found = tables.find(name);
  return (found != tables.end() ? found : tables.emplace(name, Formulas(name)).first)->second;
}

Formulas::Formulas(const std::string& name) {
  auto table = read_data_table(data_file(fmt::format("formulas/{}.toml", name)));
  for (const auto& [counter, others] : table["aliases"]) {
    const int number = add_counter(counter);
    for (const std::string& other : others) numbers_[key_of(other)] = number;
  }
  for (const auto& [figure, texts] : table["figures"]) {
    for (const std::string& text : texts) {
      const std::vector<std::string> all = tokens_of(text);
      std::span<const std::string> tokens = all;
      figures_[figure].push_back(parse_sum(tokens));
      if (!tokens.empty()) throw std::runtime_error("a formula is malformed: " + text);
    }
  }
  for (const auto& [counter, texts] : table["caveats"]) {
    caveats_[add_counter(counter)] = texts.at(0);
  }
  for (const std::string& counter : table[""]["socket_wide"]) {
    socket_wide_.push_back(add_counter(counter));
  }
}

int Formulas::add_counter(std::string_view name) {
  const auto [entry, added] = numbers_.try_emplace(key_of(name), names_.size());
  if (added) names_.emplace_back(name);
  return entry->second;
}

Formula Formulas::parse_sum(std::span<const std::string>& tokens) {
  Formula sum = parse_product(tokens);
  for (bool minus = false; (minus = take(tokens, "-")) || take(tokens, "+");) {
    for (Term& term : parse_product(tokens)) {
      if (minus) term.coefficient = -term.coefficient;
      sum.push_back(std::move(term));
    }
  }
  return sum;
}

Formula Formulas::parse_product(std::span<const std::string>& tokens) {
  Formula product = parse_factor(tokens);
  for (bool divides = false; (divides = take(tokens, "/")) || take(tokens, "*");) {
    const Formula right = parse_factor(tokens);
    if (divides && right.size() != 1) throw std::runtime_error("a formula divides by a sum");
    Formula expanded;
    for (const Term& first : product) {
      for (const Term& second : right) {
        Term& term = expanded.emplace_back(first);
        term.coefficient *= divides ? 1 / second.coefficient : second.coefficient;
        append(divides ? term.divisors : term.factors, second.factors);
        append(divides ? term.factors : term.divisors, second.divisors);
        term.need = std::max(first.need, second.need);
      }
    }
    product = std::move(expanded);
  }
  return product;
}

Formula Formulas::parse_factor(std::span<const std::string>& tokens) {
  if (take(tokens, "(")) {
    Formula sum = parse_sum(tokens);
    if (!take(tokens, ")")) throw std::runtime_error("a formula lacks a ')'");
    return sum;
  }
  if (tokens.empty()) throw std::runtime_error("a formula ends too soon");
  std::string_view word = tokens.front();
  tokens = tokens.subspan(1);
  if (is_digit(word.front())) return {{.coefficient = std::stod(std::string(word))}};
  const Term::Need need = word.ends_with('?')   ? Term::Need::if_present
                          : word.ends_with('!') ? Term::Need::warn_if_absent
                                                : Term::Need::always;
  if (need != Term::Need::always) word.remove_suffix(1);
  return {{.factors = {add_counter(word)}, .need = need}};
}

std::optional<int> Formulas::counter(std::string_view name) const {
  const auto found = numbers_.find(key_of(name));
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Formulas::Result> Formulas::evaluate(const Values& values) const {
  std::vector<Result> results;
  for (const auto& [figure, formulas] : figures_) {
    for (const Formula& formula : formulas) {
      if (const auto value = value_of(formula, values)) {
        results.push_back({&figure, &formula, *value});
        break;
      }
    }
  }
  return results;
}

std::string Formulas::text_of(const Formula& formula, const Values& values) const {
  std::string text;
  for (const Term& term : formula) {
    if (!term.is_present(values)) continue;
    std::vector<std::string> factors;
    if (const double size = std::abs(term.coefficient); size != 1) {
      factors.push_back(fmt::format("{}", size));
    }
    for (const int factor : term.factors) factors.push_back(names_[factor]);
    if (!text.empty()) text += term.coefficient < 0 ? " - " : " + ";
    text += fmt::format("{}", fmt::join(factors, " * "));
    for (const int divisor : term.divisors) text += " / " + names_[divisor];
  }
  return text;
}

std::vector<int> Formulas::used(const Formula& formula, const Values& values) const {
  std::vector<int> counters;
  for (const Term& term : formula) {
    if (!term.is_present(values)) continue;
    append(counters, term.factors);
    append(counters, term.divisors);
  }
  return counters;
}

std::vector<std::string> Formulas::lacking(const Formula& formula, const Values& values) const {
  std::vector<std::string> names;
  for (const Term& term : formula) {
    if (term.need == Term::Need::warn_if_absent && !term.is_present(values)) {
      names.push_back(names_[term.factors.back()]);
    }
  }
  return names;
}

const std::string* Formulas::caveat(int counter) const {
  const auto found = caveats_.find(counter);
  return found == caveats_.end() ? nullptr : &found->second;
}

bool Formulas::is_socket_wide(int counter) const {
  return std::ranges::count(socket_wide_, counter) != 0;
}

}  // namespace rafter::counters
