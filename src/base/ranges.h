// Sets of whole numbers, written as "0-3,8".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rafter {

struct NumberRanges {
  std::vector<std::pair<int, int>> ranges;  // each with both ends

  static std::optional<NumberRanges> read(std::string_view text);

  // Numbers that are added in ascending order join into ranges.
  void add(int number);
  bool contains(int number) const;
  // Cut short if there are many.
  std::string text() const;
};

}  // namespace rafter
