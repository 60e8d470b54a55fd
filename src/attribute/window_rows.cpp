#include "attribute/window_rows.h"

namespace rafter::attribute {

void add_windows(const std::vector<collect::CountedWindow>& windows,
                 const std::vector<std::vector<symbols::CodeAddress>>& addresses,
                 const std::vector<std::optional<int>>& region_rows,
                 const std::vector<int>& place_rows, Profile& profile) {
  constexpr double least_share = 0.02;
  std::map<symbols::CodeAddress, int> kernel_at;
  for (std::size_t row = 0; !windows.empty() && row < addresses.size(); ++row) {
    for (const symbols::CodeAddress address : addresses[row])
      kernel_at[address] = static_cast<int>(row) + 1;
  }
  for (const collect::CountedWindow& counted : windows) {
    Window& window = profile.timeline.emplace_back(
        Window{counted.thread, counted.start, counted.end, counted.work});
    for (const auto& [block, instructions] : counted.instructions) {
      if (const auto kernel = kernel_at.find(block); kernel != kernel_at.end())
        window.instructions[kernel->second] += instructions;
    }
    for (const auto& [region, instructions] : counted.by_region) {
      if (const auto row = region_rows[region]) window.instructions[*row] = instructions;
    }
    for (const auto& [place, instructions] : counted.by_place) {
      if (place < std::ssize(place_rows) && place_rows[place] != 0)
        window.instructions[place_rows[place]] += instructions;
    }
    std::erase_if(window.instructions, [&](const auto& kernel) {
      return !(kernel.second > least_share * *counted.work.instructions);
    });
  }
}

}  // namespace rafter::attribute
