#include "analysis/scaling/fit.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/scaling/least_squares.h"

namespace rafter::analysis {
namespace {

using Points = std::vector<std::pair<double, double>>;

constexpr std::size_t most_steps = 3;
constexpr int resamples = 120;
constexpr double saturated_share = 0.9;
constexpr double least_step = 1.15;

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

// All are logarithms, so that any values will do: t0, the width, the first plateau's time for a
// byte, and then for each step its capacity and by how much that time grows.
SizeModel model_of(const Numbers& parameters) {
  SizeModel model{std::exp(parameters[0]),
                  {std::exp(-parameters[2])},
                  {},
                  0.05 + 0.4 * logistic(parameters[1])};
  std::vector<std::pair<double, double>> steps;
  for (std::size_t at = 3; at < parameters.size(); at += 2)
    steps.emplace_back(std::exp(parameters[at]), 1 + std::exp(parameters[at + 1]));
  std::ranges::sort(steps);
  for (const auto& [capacity, slowdown] : steps) {
    model.capacities.push_back(capacity);
    model.bandwidths.push_back(model.bandwidths.back() / slowdown);
  }
  return model;
}

double fit(const Points& points, Numbers& parameters) {
  return minimise(
      [&](const Numbers& tried) {
        const SizeModel model = model_of(tried);
        Numbers errors;
        errors.reserve(points.size());
        for (const auto& [bytes, seconds] : points)
          errors.push_back(std::log(model.seconds(bytes) / seconds));
        return errors;
      },
      parameters);
}

// A step must be high enough to matter, lie within the data, and stand apart from the others.
bool is_plausible(const SizeModel& model, const Points& points) {
  for (std::size_t step = 0; step < model.capacities.size(); ++step) {
    const double capacity = model.capacities[step];
    if (model.bandwidths[step] < least_step * model.bandwidths[step + 1] ||
        capacity < points.front().first || capacity > 1.5 * points.back().first ||
        (step > 0 && capacity < 2.5 * model.capacities[step - 1]) ||
        model.launch_seconds > 0.8 * model.seconds(capacity)) {
      return false;
    }
  }
  return true;
}

// Adds steps for as long as Schwarz's criterion favours them. Errors below 1% tell nothing.
Numbers best_parameters(const Points& points) {
  const auto count = static_cast<double>(points.size());
  const auto score = [&](double squares, const Numbers& of) {
    return count * std::log(squares / count + 1e-4) +
           1.5 * static_cast<double>(of.size()) * std::log(count);
  };
  double fastest = 0;
  for (const auto& [bytes, seconds] : points) fastest = std::max(fastest, bytes / seconds);
  Numbers best{std::log(points.front().second / 2), 0, -std::log(fastest)};
  double best_score = score(fit(points, best), best);
  for (Numbers base = best; base.size() < 3 + 2 * most_steps && base.size() + 2 < points.size();) {
    std::pair<double, Numbers> round{INFINITY, {}};
    for (int start = 1; start < 16; ++start) {
      Numbers tried = base;
      tried[0] = std::max(tried[0], std::log(points.front().second / 20));
      tried[2] -= 0.3;
      tried.insert(tried.end(), {std::lerp(std::log(points.front().first),
                                           std::log(points.back().first), start / 16.0),
                                 -0.5});
      const double found = score(fit(points, tried), tried);
      if (is_plausible(model_of(tried), points)) round = std::min(round, {found, tried});
    }
    if (round.second.empty()) break;
    base = round.second;
    if (round.first < best_score) std::tie(best_score, best) = round;
  }
  return best;
}

double saturation_of(const SizeModel& model, const Points& points) {
  double bytes = std::min(points.front().first, model.launch_seconds * model.bandwidths.back() + 1);
  while (bytes < 100 * points.back().first &&
         model.throughput(bytes) < saturated_share * model.bandwidths.back())
    bytes *= 1.005;
  return bytes;
}

std::vector<SizeModel> bootstrap(const Points& points, const Numbers& best) {
  const SizeModel model = model_of(best);
  const auto count = static_cast<double>(points.size());
  const double widening =
      std::sqrt(count / std::max(1.0, count - static_cast<double>(best.size()) - 2));
  std::mt19937 random(1);
  std::vector<SizeModel> models;
  for (int round = 0; round < resamples; ++round) {
    Points again = points;
    for (auto& [bytes, seconds] : again) {
      const auto& [other_bytes, other_seconds] = points[random() % points.size()];
      seconds =
          model.seconds(bytes) * std::pow(other_seconds / model.seconds(other_bytes), widening);
    }
    Numbers parameters = best;
    fit(again, parameters);
    models.push_back(model_of(parameters));
  }
  return models;
}

}  // namespace

double SizeModel::seconds(double bytes) const {
  double for_a_byte = 1 / bandwidths.front();
  for (std::size_t step = 0; step < capacities.size(); ++step) {
    for_a_byte += (1 / bandwidths[step + 1] - 1 / bandwidths[step]) *
                  logistic(std::log(bytes / capacities[step]) / width);
  }
  return launch_seconds + bytes * for_a_byte;
}

SizeFit fit_sizes(const Points& points, double cache_bytes) {
  const Numbers best = best_parameters(points);
  const std::vector<SizeModel> models = bootstrap(points, best);
  SizeFit result{model_of(best)};
  const SizeModel& model = result.model;
  const auto estimate = [&](const auto& figure) {
    Numbers values;
    for (const SizeModel& each : models) values.push_back(figure(each));
    std::ranges::sort(values);
    const double value = figure(model);
    return Estimate{value, std::min(value, values[resamples / 40 - 1]),
                    std::max(value, values[resamples - resamples / 40])};
  };
  const Estimate launch = estimate([](const SizeModel& each) { return each.launch_seconds; });
  if (launch.low > 0.02 * points.front().second) result.launch_seconds = launch;
  for (std::size_t step = 0; step < model.capacities.size(); ++step)
    result.capacities.push_back(
        estimate([&](const SizeModel& each) { return each.capacities[step]; }));
  for (const auto& [bytes, seconds] : points)
    result.peak_throughput = std::max(result.peak_throughput, bytes / seconds);

  const double largest = points.back().first;
  const auto is_level = [&](double bytes, double tolerance) {
    return std::abs(std::log(model.throughput(bytes) / model.bandwidths.back())) < tolerance;
  };
  if (!is_level(largest, 0.1) || !is_level(largest / 2, 0.15) || largest < 1.5 * cache_bytes ||
      largest < 4 * points.front().first)
    return result;
  result.dram_bandwidth = estimate([](const SizeModel& each) { return each.bandwidths.back(); });
  // With no launch cost to see, it is known only to lie below the smallest size.
  const bool is_seen = result.launch_seconds || model.throughput(points.front().first) <
                                                    saturated_share * model.bandwidths.back();
  result.saturation_bytes =
      is_seen ? estimate([&](const SizeModel& each) { return saturation_of(each, points); })
              : Estimate{points.front().first, 0, points.front().first};
  return result;
}

}  // namespace rafter::analysis
