// A table of results, in no format yet.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace rafter {

using Datum = std::variant<std::monostate, double, std::string>;  // the first is unknown

template <class Value>
Datum datum(const std::optional<Value>& value) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return value ? Datum(static_cast<double>(*value)) : Datum();
  } else {
    return value ? Datum(*value) : Datum();
  }
}

struct Grid {
  std::string title;
  std::vector<std::string> columns;
  std::vector<std::vector<Datum>> rows;
};

// Each row of `points` is a label, x and y. A bar has no x.
struct Plot {
  enum class Kind { scatter, line, bar };
  Kind kind = Kind::scatter;
  bool is_logarithmic = false;
  Grid points;
  Grid roofs;  // each a name, the highest y, and the highest y over x; either may be unknown
};

}  // namespace rafter
