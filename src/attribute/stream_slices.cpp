#include "attribute/stream_slices.h"

#include <algorithm>

namespace rafter::attribute {

void add_stream_slices(const collect::GpuDevice& device, double origin, std::span<Kernel> rows,
                       std::size_t most_slices) {
  constexpr double rounding = 1e-7;                           // of a clock that has run for years
  using Launch = std::pair<const StreamSlice*, std::size_t>;  // with its row
  std::map<std::pair<int, int>, std::vector<Launch>> streams;
  std::size_t launches = 0;
  for (std::size_t row = 0; const auto& [name, kernel] : device.kernels) {
    for (const StreamSlice& each : kernel.slices)
      streams[{each.process, each.stream}].emplace_back(&each, row);
    launches += kernel.slices.size();
    ++row;
  }
  // Two neighbours together are longer than this, which bounds their number.
  const double longest_joined = launches <= most_slices ? 0
                                                        : 2 * (device.last - device.first) *
                                                              static_cast<double>(streams.size()) /
                                                              static_cast<double>(most_slices);
  for (auto& [key, all] : streams) {
    std::ranges::stable_sort(all, {}, [](const Launch& launch) { return launch.first->start; });
    for (auto next = all.begin(); next != all.end();) {
      StreamSlice slice{key.first, key.second, next->first->start, next->first->end, 0};
      std::map<std::size_t, double> seconds_by_row;
      do {
        slice.end = std::max(slice.end, next->first->end);
        slice.busy_seconds += next->first->busy_seconds;
        seconds_by_row[next->second] += next->first->busy_seconds;
        ++slice.launches;
        ++next;
      } while (next != all.end() && (next->first->start < slice.end - rounding ||
                                     next->first->end - slice.start < longest_joined));
      slice.start -= origin;
      slice.end -= origin;
      const auto seconds = [](const auto& entry) { return entry.second; };
      rows[std::ranges::max_element(seconds_by_row, {}, seconds)->first].slices.push_back(slice);
    }
  }
}

}  // namespace rafter::attribute
