// The size-aware roofline: T(n) = t0 + n / B(n), where 1 / B steps up at each cache's capacity.
#pragma once

#include <optional>
#include <utility>
#include <vector>

namespace rafter::analysis {

struct Estimate {
  double value = 0;
  double low = 0;  // its 95% interval, by bootstrap
  double high = 0;
};

struct SizeModel {
  double launch_seconds = 0;
  std::vector<double> bandwidths;  // of the plateaus, the fastest first
  std::vector<double> capacities;  // between them
  double width = 0.2;              // of a step, in the logarithm of the size

  double seconds(double bytes) const;
  double throughput(double bytes) const { return bytes / seconds(bytes); }
};

struct SizeFit {
  SizeModel model;
  std::optional<Estimate> launch_seconds;  // unknown if it is too small to show
  std::vector<Estimate> capacities;
  double peak_throughput = 0;
  // Both are unknown if the data shows no plateau.
  std::optional<Estimate> dram_bandwidth;
  std::optional<Estimate> saturation_bytes;
};

inline constexpr std::size_t fewest_sizes = 5;

// `points` are bytes and seconds of one launch, by rising size. A plateau that ends below
// `cache_bytes` is not memory's.
SizeFit fit_sizes(const std::vector<std::pair<double, double>>& points, double cache_bytes = 0);

}  // namespace rafter::analysis
