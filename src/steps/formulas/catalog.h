// The operators' formulas: data/gpu/operators.toml, and a table of the user's own.
#pragma once

#include <filesystem>
#include <memory>

#include "model/gpu.h"
#include "steps/formulas/expression.h"

namespace rafter::steps {

inline constexpr const char* operators_variable = "RAFTER_OPERATORS";

// Of one call.
struct Cost {
  std::string name;
  Operator facts;  // without its sums
  Work work;       // without times
  double written_bytes = 0;
  std::vector<double> input_bytes;  // of each tensor
  std::string group;
};

class Catalog {
 public:
  Catalog();
  // Adds the table that the environment names, if it does. Throws Error, and then adds nothing.
  void add_users_table();

  // `kernel` is the longest that the call launched. Its name tells types that a trace leaves out.
  Cost cost_of(std::string_view description, std::string_view kernel) const;

  struct Formula;

 private:
  struct Signature {
    std::shared_ptr<const Formula> formula;
    std::vector<std::string> parameters;
  };
  using Signatures = std::map<std::string, Signature, std::less<>>;

  static Signatures read(const std::filesystem::path& path);
  const Signature* find(std::string_view name) const;

  Signatures signatures_;
};

}  // namespace rafter::steps
