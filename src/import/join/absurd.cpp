#include "import/join/absurd.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace rafter::import {
namespace {

// Over a century, and under 2^63 nanoseconds.
constexpr double longest_seconds = 4e9;
constexpr double wrapped_count = 0x1p63;

// Each is tens of times what one node or one GPU does. A table may be of a whole cluster.
double highest_rate(const std::string& figure, const Entry& entry) {
  const bool is_gpu = entry.machine.kind == DeviceKind::gpu;
  const double nodes = entry.machine.kind ? std::max(1.0, entry.threads.value_or(0) / 64.0) : 1e6;
  if (figure == "bytes.DRAM" || figure == "bytes.HBM") return nodes * (is_gpu ? 5e14 : 5e13);
  if (figure.starts_with("bytes.")) return nodes * 5e15;
  if (has(figure, ".")) return nodes * (is_gpu ? 1e18 : 2e15);
  if (figure == "instructions" || figure == "cycles") return nodes * 5e14;
  return figure == "joules" ? nodes * 1e5 : INFINITY;
}

double value_in(const Entry& entry, const char* figure) {
  const auto found = entry.figures.find(figure);
  return found == entry.figures.end() ? NAN : found->second.value;
}

// The counters of a figure, the largest first, or else the column that it was read from.
std::string source_of(const counters::Figure& figure, const Entry& entry) {
  std::vector<std::pair<double, std::string>> used;
  for (const auto& [name, count] : entry.counts) {
    const auto counter = entry.formulas != nullptr ? entry.formulas->counter(name) : std::nullopt;
    if (counter && count >= 0 && std::ranges::count(figure.counters, *counter) != 0)
      used.emplace_back(-count, name);
  }
  std::ranges::sort(used);
  std::vector<std::string> names;
  names.reserve(used.size());
  for (const auto& [count, name] : used) names.push_back(name);
  return names.empty() ? figure.formula : listed(names, 2);
}

bool has_wrapped_counter(const counters::Figure& figure, const Entry& entry) {
  return figure.value >= wrapped_count && entry.machine.kind &&
         std::ranges::any_of(entry.counts,
                             [](auto& count) { return count.second >= wrapped_count; });
}

}  // namespace

void Absurdities::remove_from(Entry& entry) {
  const auto describe = [&](const auto& figure) {
    return fmt::format("{} of {} ({:.3g}, from {})", figure.first,
                       entry.name.empty() ? "the whole program" : in_quotes(entry.name),
                       figure.second.value, source_of(figure.second, entry));
  };
  const auto remove = [&](std::vector<std::string>& list, const auto& is_absurd) {
    std::erase_if(entry.figures, [&](const auto& figure) {
      if (!is_absurd(figure.first, figure.second)) return false;
      list.push_back(describe(figure));
      return true;
    });
  };
  const bool did_work = std::ranges::any_of(entry.figures, [](const auto& figure) {
    return has(figure.first, ".") && figure.second.value > 0;
  });
  // A count of samples may well be zero, but a region or a program ran something.
  const bool is_whole = entry.name.empty() || entry.kind == KernelKind::region;
  const bool pmu_is_dead =
      is_whole && value_in(entry, "seconds") > 0 &&
      std::fmax(value_in(entry, "instructions"), value_in(entry, "cycles")) == 0;
  remove(zero_, [&](const std::string& name, const counters::Figure& figure) {
    if (figure.value != 0) return false;
    return name == "seconds" ? did_work
                             : figure.socket_wide || (pmu_is_dead && !figure.counters.empty() &&
                                                      name != "page_faults");
  });
  remove(too_large_, [](const std::string& name, const counters::Figure& figure) {
    return name == "seconds" && figure.value > longest_seconds;
  });
  const double seconds = entry.only_rates ? 1 : value_in(entry, "seconds");
  remove(too_large_, [&](const std::string& name, const counters::Figure& figure) {
    return seconds > 0 ? figure.value > seconds * highest_rate(name, entry)
                       : has_wrapped_counter(figure, entry);
  });
}

std::vector<Warning> Absurdities::warnings() const {
  std::vector<Warning> warnings;
  if (!too_large_.empty()) {
    warnings.push_back({"absurd-figure",
                        fmt::format("Unknown, because no machine does so much in the time: {}. A "
                                    "counter may have wrapped, or a unit be wrong. Measure again.",
                                    listed(too_large_))});
  }
  if (!zero_.empty()) {
    warnings.push_back(
        {"zero-reading", fmt::format("Unknown, because a zero cannot be right: {}. Check that the "
                                     "counters work, and that times keep their digits.",
                                     listed(zero_))});
  }
  return warnings;
}

}  // namespace rafter::import
