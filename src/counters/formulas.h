// How counters make figures, as a table under data/formulas says. The README there has its form.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace rafter::counters {

// By counter number: nothing if it is absent, and NaN if it is there without a value.
using Values = std::vector<std::optional<double>>;

struct Term {
  enum class Need { always, warn_if_absent, if_present };
  double coefficient = 1;
  std::vector<int> factors;
  std::vector<int> divisors;
  Need need = Need::always;

  bool is_present(const Values& values) const;
};
using Formula = std::vector<Term>;  // a sum

class Formulas {
 public:
  // Reads data/formulas/NAME.toml, once.
  static const Formulas& named(const std::string& name);

  std::size_t counter_count() const { return names_.size(); }
  // However `name` is spelt. Nothing if no formula or caveat knows it.
  std::optional<int> counter(std::string_view name) const;
  const std::string& name_of(int counter) const { return names_[counter]; }

  struct Result {
    const std::string* figure = nullptr;
    const Formula* formula = nullptr;
    double value = 0;
  };
  // For each figure, by the first of its formulas whose counters all have values.
  std::vector<Result> evaluate(const Values& values) const;

  std::string text_of(const Formula& formula, const Values& values) const;
  // The counters that were used, and those for lack of which the figure may be too low.
  std::vector<int> used(const Formula& formula, const Values& values) const;
  std::vector<std::string> lacking(const Formula& formula, const Values& values) const;

  // What is known to be wrong with a counter, if anything.
  const std::string* caveat(int counter) const;
  bool is_socket_wide(int counter) const;

 private:
  explicit Formulas(const std::string& name);
  int add_counter(std::string_view name);
  Formula parse_sum(std::span<const std::string>& tokens);
  Formula parse_product(std::span<const std::string>& tokens);
  Formula parse_factor(std::span<const std::string>& tokens);

  std::vector<std::string> names_;
  std::unordered_map<std::string, int> numbers_;
  std::map<std::string, std::vector<Formula>> figures_;
  std::map<int, std::string> caveats_;
  std::vector<int> socket_wide_;
};

}  // namespace rafter::counters
