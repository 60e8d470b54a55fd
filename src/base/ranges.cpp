#include "base/ranges.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace rafter {

std::optional<NumberRanges> NumberRanges::read(std::string_view text) {
  constexpr std::size_t most_digits = 9;
  NumberRanges set;
  for (const std::string_view part : words_of(text, ", ")) {
    const std::size_t dash = part.find('-');
    const std::string first(part.substr(0, dash));
    const std::string last(dash == std::string_view::npos ? part : part.substr(dash + 1));
    if (!all_digits(first) || !all_digits(last) ||
        std::max(first.size(), last.size()) > most_digits || std::stoi(first) > std::stoi(last))
      return std::nullopt;
    set.ranges.emplace_back(std::stoi(first), std::stoi(last));
  }
  return set.ranges.empty() ? std::nullopt : std::optional(set);
}

void NumberRanges::add(int number) {
  if (ranges.empty() || ranges.back().second != number - 1) ranges.emplace_back(number, number);
  ranges.back().second = number;
}

bool NumberRanges::contains(int number) const {
  return std::ranges::any_of(
      ranges, [&](const auto& range) { return range.first <= number && number <= range.second; });
}

std::string NumberRanges::text() const {
  std::vector<std::string> parts;
  parts.reserve(ranges.size());
  for (const auto& [first, last] : ranges)
    parts.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  return listed(parts, 12);
}

}  // namespace rafter
