// Traces an address back to where it came from.
#pragma once

#include <set>

#include "sass/cubin.h"
#include "sass/flow.h"

namespace rafter::sass {

struct Root {
  enum class Kind { parameter, global, loaded, stack, shared };
  Kind kind = Kind::parameter;
  std::int64_t offset = 0;   // in bank 0 or 4; of a loaded pointer, within what it was loaded from
  std::vector<Root> source;  // the one that it was loaded from, if that is known
  bool operator==(const Root&) const = default;
  bool operator<(const Root& other) const {
    return std::tie(kind, offset, source) < std::tie(other.kind, other.offset, other.source);
  }
};

struct Origin {
  std::set<Root> roots;       // several where paths meet; none if it cannot be traced
  std::int64_t constant = 0;  // what is added to it, apart from indices
};

class Tracer {
 public:
  Tracer(const std::vector<Instruction>& code, Flow& flow, const KernelImage& image);

  Origin of_address(int access);

  // Whether the address is the same in every thread of the grid.
  bool is_uniform(int access);

 private:
  struct Term {
    Origin origin;
    int rank = 0;  // how surely it is the pointer, where several are added
  };

  Term of_operand(int reader, const Operand& operand, int word = 0);
  Term of_register(int reader, Register value);
  Term of_result(int writer, int word);
  Term of_constant(const Operand& operand, int word) const;
  Term of_load(int load, int word);
  static Term sum(const std::vector<Term>& terms);

  const std::vector<Instruction>& code_;
  Flow& flow_;
  const KernelImage& image_;
  std::vector<std::string> types_;
  std::map<std::pair<int, int>, Term> results_;
  std::set<std::pair<int, int>> open_;
  std::size_t cycles_ = 0;
  std::size_t steps_ = 0;
  std::vector<bool> varies_;
};

// The pieces of "f(a, g<b, c>)" between its outermost commas.
std::vector<std::string> parameters_in(std::string_view signature);

}  // namespace rafter::sass
