#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/chart/charts.h"
#include "report/table.h"

namespace rafter::report {
namespace {

Chart bandwidths_by_threads(const Device& device) {
  Chart chart{"Bandwidth against threads", {"Threads"}, {"GB/s", 1e9}};
  for (const Level level : all_levels) {
    Series series{name_of(level), Link::curve};
    for (const Roof& roof : device.roofs) {
      if (roof.level != level || roof.operation || roof.specified || roof.threads < 1) continue;
      series.spots.push_back({{1.0 * roof.threads, roof.value},
                              colour_of(level),
                              3.5,
                              level,
                              rounded(roof.value / 1e9) + " GB/s"});
    }
    if (series.spots.size() > 1) chart.add(std::move(series));
  }
  return chart;
}

// Each level serves the sizes from the capacity of the one before it.
Chart latencies_by_size(const Device& device) {
  Chart chart{"Latency against size", {"Size (MB)", 1e6}, {"Latency (ns)", 1e-9}};
  double from = 4096;
  for (const auto& [level, seconds] : device.latencies) {
    const auto cache = std::ranges::find(device.caches, level, &Cache::level);
    const double to =
        cache != device.caches.end() ? static_cast<double>(cache->size_bytes) : 30 * from;
    chart.add({fmt::format("{} {}", name_of(level), format_seconds(seconds)),
               Link::curve,
               {{{std::exchange(from, to), seconds}, colour_of(level)},
                {{to, seconds}, colour_of(level)}}});
  }
  return chart;
}

}  // namespace

std::vector<Chart> machine_charts(const Device& device) {
  std::vector charts{bandwidths_by_threads(device)};
  if (!device.caches.empty()) charts.push_back(latencies_by_size(device));
  std::erase_if(charts, [](const Chart& chart) { return chart.series.empty(); });
  return charts;
}

}  // namespace rafter::report
