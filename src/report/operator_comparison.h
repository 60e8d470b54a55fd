// One model on two cards, or in two versions, by operator.
#pragma once

#include "model/grid.h"
#include "report/comparison.h"

namespace rafter::report {

bool is_of_operator(const analysis::Match& match);

// Of the first profile and that `side`: the sums by class, and then each shape.
std::vector<Grid> operator_grids(const Compared& compared, std::size_t side, bool all_rows);

}  // namespace rafter::report
