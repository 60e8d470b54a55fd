// From what bursts saw of an access to what all its uses moved.
//
// That is what it moved in the first burst and while it was too cold to be watched, plus its ratio
// in the later bursts times all its other uses.
#pragma once

#include <array>

#include "model/work.h"
#include "wire/bursts.h"

namespace rafter::collect {

// Of one instruction. Its uses are its executions, or its units where it has any.
struct Traced {
  double uses = 0;
  std::array<double, 3> lines{};
  std::array<double, 3> guesses{};
  // The part of those that `sums` stands for.
  double covered_uses = 0;
  std::array<double, 3> covered_lines{};
  std::array<wire::Evidence::Sums, 3> sums{};
};

// Lines moved by all `uses`, at each level. `others` is the same instruction elsewhere in the
// program, if `traced` is of one region; it stands in where that has seen too little.
std::array<Estimate, 3> estimate_lines(const Traced& traced, double uses,
                                       const Traced* others = nullptr);

}  // namespace rafter::collect
