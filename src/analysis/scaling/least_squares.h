// Small dense problems. Only this one's source includes Eigen, which is slow to build.
#pragma once

#include <functional>
#include <vector>

namespace rafter::analysis {

using Numbers = std::vector<double>;

// Levenberg and Marquardt's search from `parameters`, which it changes. Returns the sum of squares.
double minimise(const std::function<Numbers(const Numbers&)>& residuals, Numbers& parameters);

// The weights, none negative, that bring a sum of the columns nearest to `target`.
Numbers nonnegative_weights(const std::vector<const Numbers*>& columns, const Numbers& target);

}  // namespace rafter::analysis
