// The charts of comparisons, sweeps, recipes and machines.
#pragma once

#include <span>

#include "report/chart/chart.h"
#include "report/comparison.h"
#include "report/sweep.h"

namespace rafter::report {

// An arrow from each profile to the next. A series' subject is the place of its match, from 1.
Chart comparison_chart(const Compared& compared, Level level);
std::optional<Series> moves_of(const Compared& compared, std::size_t match, Level level);
// Bytes at DRAM say most, where every kernel moves some.
Level telling_level(const Compared& compared);

// With the regimes and cache steps of `curve`, and the other curves of its kernel.
Chart throughput_chart(const analysis::Saturation& curve,
                       std::span<const analysis::Saturation> all);
Chart roofs_by_size(const analysis::Saturation& curve, const Profile& profile);
Chart predicted_scaling(const analysis::Saturation& curve);

// A curve for each of the scalings; or for each number of workers, if those are fewer than the
// sizes.
Chart gains_chart(std::span<const analysis::Scaling> scalings);
Chart paths_chart(std::span<const analysis::Scaling> scalings, const Profile& profile);

// Of a bar chart, x is the value and y counts the bars.
Chart plot_chart(const Plot& plot);

// Those that the device has the measurements for.
std::vector<Chart> machine_charts(const Device& device);

}  // namespace rafter::report
