#include "steps/stream_slices.h"

#include <algorithm>

namespace rafter::steps {

void add_stream_slices(const Trace& trace, double origin, std::size_t most_slices,
                       std::vector<Kernel>& kernels) {
  constexpr double rounding = 1e-7;  // of a clock that has run for years
  std::map<std::pair<int, int>, std::vector<const Activity*>> streams;
  std::size_t launches = 0;
  double last = 0;
  for (const Activity& activity : trace.activities) {
    if (activity.row == none) continue;
    streams[{activity.gpu, activity.stream}].push_back(&activity);
    last = std::max(last, activity.end - trace.activities.front().start);
    ++launches;
  }
  // Two neighbours together are longer than this, which bounds their number.
  const double longest_joined =
      launches <= most_slices
          ? 0
          : 2 * last * static_cast<double>(streams.size()) / static_cast<double>(most_slices);
  for (const auto& [key, all] : streams) {
    for (auto next = all.begin(); next != all.end();) {
      StreamSlice slice{trace.process.value_or(key.first), key.second, (*next)->start, (*next)->end,
                        0};
      std::map<Index, double> seconds_by_row;
      do {
        slice.end = std::max(slice.end, (*next)->end);
        slice.busy_seconds += (*next)->end - (*next)->start;
        seconds_by_row[(*next)->row] += (*next)->end - (*next)->start;
        ++slice.launches;
        ++next;
      } while (next != all.end() && ((*next)->start < slice.end - rounding ||
                                     (*next)->end - slice.start < longest_joined));
      slice.start -= origin;
      slice.end -= origin;
      const auto seconds = [](const auto& entry) { return entry.second; };
      const Index row = std::ranges::max_element(seconds_by_row, {}, seconds)->first;
      kernels[trace.rows[row].kernel - 1].slices.push_back(slice);
    }
  }
}

}  // namespace rafter::steps
