#include "analysis/scaling/least_squares.h"

#include <Eigen/Cholesky>
#include <algorithm>

namespace rafter::analysis {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

VectorXd vector_of(const Numbers& numbers) {
  return Eigen::Map<const VectorXd>(numbers.data(), std::ssize(numbers));
}

// Of the normal equations, with their diagonal raised by `damping`.
VectorXd solve(const MatrixXd& columns, const VectorXd& target, double damping) {
  MatrixXd gram = columns.transpose().lazyProduct(columns);
  gram.diagonal().array() += damping;
  return gram.llt().solve(columns.transpose().lazyProduct(target));
}

}  // namespace

double minimise(const std::function<Numbers(const Numbers&)>& residuals, Numbers& parameters) {
  constexpr double nudge = 1e-6;
  VectorXd errors = vector_of(residuals(parameters));
  MatrixXd slopes(errors.size(), std::ssize(parameters));
  double damping = 0.01;
  for (int round = 0; round < 60; ++round) {
    for (Index index = 0; index < slopes.cols(); ++index) {
      Numbers moved = parameters;
      moved[index] += nudge;
      slopes.col(index) = (vector_of(residuals(moved)) - errors) / nudge;
    }
    const double before = errors.squaredNorm();
    for (int tries = 0; tries < 16; ++tries, damping *= 6) {
      const VectorXd step = solve(slopes, errors, damping);
      Numbers tried = parameters;
      for (Index index = 0; index < step.size(); ++index)
        tried[index] -= std::clamp(step[index], -1.5, 1.5);
      const VectorXd found = vector_of(residuals(tried));
      if (!(found.squaredNorm() < before)) continue;
      parameters = tried;
      errors = found;
      damping = std::max(damping / 5, 1e-6);
      break;
    }
    if (errors.squaredNorm() >= (1 - 1e-4) * before) break;
  }
  return errors.squaredNorm();
}

// Lawson and Hanson's active sets.
Numbers nonnegative_weights(const std::vector<const Numbers*>& columns, const Numbers& target) {
  MatrixXd all(std::ssize(target), std::ssize(columns));
  for (Index index = 0; index < all.cols(); ++index) all.col(index) = vector_of(*columns[index]);
  const VectorXd wanted = vector_of(target);
  VectorXd weights = VectorXd::Zero(all.cols());
  MatrixXd free = MatrixXd::Zero(all.rows(), all.cols());
  for (Index round = 0; round < 3 * all.cols(); ++round) {
    const VectorXd errors = wanted - all.lazyProduct(weights);
    Index best = 0;
    if (all.transpose().lazyProduct(errors).maxCoeff(&best) < 1e-7) break;
    free.col(best) = all.col(best);
    for (Index tries = 0; tries < all.cols(); ++tries) {
      const VectorXd tried = solve(free, wanted, 1e-10);
      double part = 1;
      for (Index index = 0; index < tried.size(); ++index) {
        if (tried[index] < 0)
          part = std::min(part, weights[index] / (weights[index] - tried[index]));
      }
      weights += part * (tried - weights);
      if (part == 1) break;
      for (Index index = 0; index < tried.size(); ++index) {
        if (weights[index] < 1e-12) free.col(index).setZero(), weights[index] = 0;
      }
    }
  }
  return {weights.begin(), weights.end()};
}

}  // namespace rafter::analysis
