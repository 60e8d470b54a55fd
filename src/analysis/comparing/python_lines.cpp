#include "analysis/comparing/python_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/python_rows.h"
#include "analysis/rows.h"
#include "base/text.h"

namespace rafter::analysis {
namespace {

using Names = std::vector<std::vector<std::string>>;
using LineRows = std::vector<Row>;

// A script may have been saved under a new name, which is that of its top level.
void pair_scripts(const std::vector<Profile>& profiles, Names& names) {
  std::vector<std::set<std::string>> scripts(profiles.size());
  for (std::size_t side = 0; side < profiles.size(); ++side) {
    for (const Kernel& kernel : profiles[side].kernels) {
      if (kernel.kind == KernelKind::line && kernel.file.value_or("").ends_with("/" + kernel.name))
        scripts[side].insert(kernel.name);
    }
    std::vector<std::string> gone;
    std::vector<std::string> added;
    std::ranges::set_difference(scripts[0], scripts[side], std::back_inserter(gone));
    std::ranges::set_difference(scripts[side], scripts[0], std::back_inserter(added));
    if (gone.size() == 1 && added.size() == 1) std::ranges::replace(names[side], added[0], gone[0]);
  }
}

std::string wording_of(const Kernel& line) {
  for (const SourceLine& listed : line.source) {
    if (listed.line == line.line && listed.file == line.file && listed.text)
      return std::string(trimmed(*listed.text));
  }
  return std::to_string(line.line.value_or(0));
}

bool is_slight(const Work& work, const Work& total) {
  constexpr double slight_share = 0.005;
  return work.seconds.value_or(0) <= slight_share * total.seconds.value_or(0) &&
         work.instructions.value_or(0) <= slight_share * total.instructions.value_or(0);
}

// `sides` are the lines of one function.
void pair_lines(const std::vector<Profile>& profiles, std::vector<LineRows>& sides, Names& names) {
  const auto pair_if_alike = [&](const std::vector<std::vector<const Kernel*>>& lines) {
    if (std::ranges::any_of(lines, [&](const auto& own) { return own.size() != lines[0].size(); }))
      return false;
    for (std::size_t index = 0; index < lines[0].size(); ++index) {
      const Kernel& first = *lines[0][index];
      const std::string name = fmt::format("{}:{}", names[0][first.id - 1], *first.line);
      for (std::size_t side = 0; side < lines.size(); ++side)
        names[side][lines[side][index]->id - 1] = name;
    }
    return true;
  };
  std::map<std::string, std::vector<std::vector<const Kernel*>>> by_wording;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    std::ranges::sort(sides[side], {}, [](const Row& row) { return row.kernel->line; });
    for (const Row& row : sides[side]) {
      auto& lines = by_wording.try_emplace(wording_of(*row.kernel), sides.size()).first->second;
      lines[side].push_back(row.kernel);
    }
  }
  std::erase_if(by_wording, [&](const auto& entry) { return pair_if_alike(entry.second); });
  std::vector<std::vector<const Kernel*>> edited(sides.size());
  for (std::size_t side = 0; side < sides.size(); ++side) {
    for (const Row& row : sides[side]) {
      if (by_wording.contains(wording_of(*row.kernel)) &&
          !is_slight(row.work, profiles[side].total))
        edited[side].push_back(row.kernel);
    }
  }
  pair_if_alike(edited);
}

}  // namespace

void pair_python_lines(const std::vector<Profile>& profiles, Names& names) {
  if (std::ranges::none_of(profiles, has_python_rows)) return;
  pair_scripts(profiles, names);
  std::map<std::string, std::vector<LineRows>> by_function;
  for (std::size_t side = 0; side < profiles.size(); ++side) {
    for (Row& row : default_rows(profiles[side])) {
      if (row.kernel->kind != KernelKind::line || !row.kernel->line) continue;
      const auto sides =
          by_function.try_emplace(names[side][row.kernel->id - 1], profiles.size()).first;
      sides->second[side].push_back(std::move(row));
    }
  }
  for (auto& [function, sides] : by_function) pair_lines(profiles, sides, names);
}

}  // namespace rafter::analysis
