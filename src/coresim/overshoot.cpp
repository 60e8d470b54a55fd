#include "coresim/overshoot.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace rafter::coresim {
namespace {

// A prefetcher starts at the second line of a run, and gets ahead by one line with each. It stops
// at the end of the page, and at about this distance.
constexpr std::int64_t farthest_ahead = 16;
constexpr std::int64_t page_lines = 64;

std::int64_t line_of(const Executed& executed) {
  return static_cast<std::int64_t>(executed.addresses[0] >> cachesim::line_shift);
}

}  // namespace

void find_overshoot(std::span<const Executed> path, std::span<Event> events) {
  std::unordered_map<std::int64_t, std::size_t> misses;  // where each line's is
  for (std::size_t index = 0; index < events.size(); ++index) {
    if (events[index].misses) misses[line_of(path[index])] = index;
  }
  // A run has ended only if its instruction is seen to miss elsewhere afterwards.
  std::unordered_map<std::uint32_t, std::size_t> last_miss;
  for (std::size_t index = 0; index < events.size(); ++index) {
    if (!events[index].misses) continue;
    const std::size_t earlier =
        std::exchange(last_miss.try_emplace(events[index].operation, index).first->second, index);
    const std::int64_t end = line_of(path[earlier]);
    for (const std::int64_t step : {1, -1}) {
      const auto came_before = [&](std::int64_t line) {
        const auto miss = misses.find(line);
        return miss != misses.end() && miss->second < earlier;
      };
      std::int64_t ahead = 0;
      while (earlier != index && !misses.contains(end + step) && ahead < farthest_ahead &&
             came_before(end - step * (ahead + 1)))
        ++ahead;
      for (std::int64_t line = end + step;
           ahead-- > 0 && line / page_lines == end / page_lines && !misses.contains(line);
           line += step)
        ++events[index].wasted_lines;
    }
  }
}

}  // namespace rafter::coresim
