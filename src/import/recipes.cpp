#include "import/recipes.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/install.h"
#include "base/text.h"
#include "counters/data_table.h"
#include "model/names.h"

namespace rafter::import {
namespace {

std::string for_a_shell(const std::string& word) {
  std::string text = "'";
  for (const char letter : word) text += letter == '\'' ? "'\\''" : std::string{letter};
  return text + "'";
}

// For each part of a roofline, the commands that collect it.
counters::Section commands_of(const std::string& tool) {
  counters::Section parts = counters::read_data_table(data_file("collect.toml"))[tool];
  for (auto& [part, commands] : parts) {
    for (std::string& command : commands) {
      constexpr std::string_view mark = "{sections}";
      if (const std::size_t at = command.find(mark); at != std::string::npos) {
        command.replace(at, mark.size(), for_a_shell(data_file("ncu")));
      }
    }
  }
  return parts;
}

// The commands for `wanted`, or else for everything.
std::string lines_for(const std::string& tool, const std::vector<std::string>& wanted) {
  counters::Section parts = commands_of(tool);
  std::vector<std::string> lines;
  for (const std::string& part : wanted) {
    for (const std::string& command : parts.contains(part) ? parts[part] : parts["all"]) {
      if (std::ranges::count(lines, command) == 0) lines.push_back(command);
    }
  }
  return lines.empty() ? "" : fmt::format("\n{}", fmt::join(lines, "\n"));
}

std::vector<std::string> parts_lacking(const Profile& profile, int device) {
  std::set<std::string> known;
  for (const Kernel& kernel : profile.kernels) {
    if (kernel.device != device) continue;
    if (kernel.self.seconds) known.insert("seconds");
    if (kernel.self.flops) known.insert("FLOPs");
    for (const auto& [level, bytes] : kernel.self.bytes)
      known.insert(level == Level::hbm ? "DRAM" : name_of(level));
  }
  std::vector<std::string> parts{"seconds", "FLOPs", "L1", "L2", "L3", "DRAM"};
  if (profile.devices[device].kind == DeviceKind::gpu) known.insert("L3");
  std::erase_if(parts, [&](const std::string& part) { return known.contains(part); });
  return parts;
}

}  // namespace

std::string recipe_of(const std::string& tool) {
  return lines_for(tool, {"note", "seconds", "FLOPs", "L1", "L2", "L3", "DRAM", "roofs", "import"})
             .substr(1) +
         "\n";
}

std::vector<Warning> what_is_missing(const Profile& profile,
                                     const std::vector<std::string>& tools) {
  if (profile.kernels.empty()) return {};
  std::vector<Warning> warnings;
  const int device = profile.kernels.front().device;
  const std::string& tool = tools.front();
  std::vector<std::string> parts = parts_lacking(profile, device);
  // Levels that a tool cannot give are not asked for, unless there is no level at all.
  const counters::Section commands = commands_of(tool);
  const bool has_bytes = std::ranges::any_of(
      profile.kernels, [](const Kernel& kernel) { return !kernel.self.bytes.empty(); });
  std::erase_if(parts, [&](const std::string& part) {
    const auto found = commands.find(part);
    if (part == "seconds" && profile.kernels.front().self.only_rates && tool == "nersc")
      return true;
    return found != commands.end() && found->second.empty() && (has_bytes || part != "DRAM");
  });
  // The reports say how much of the time the operators' formulas cover.
  const bool is_modelled = std::ranges::any_of(profile.kernels, [](const Kernel& kernel) {
    return kernel.op && !kernel.self.bytes.empty();
  });
  if (!parts.empty() && !is_modelled) {
    warnings.push_back({"incomplete", fmt::format("Unknown, because no file has them: {}. To "
                                                  "collect them, with your program for ./app:{}",
                                                  fmt::join(parts, ", "), lines_for(tool, parts))});
  }
  if (profile.devices[device].roofs.empty()) {
    const bool elsewhere = std::ranges::any_of(
        profile.devices, [](const Device& other) { return !other.roofs.empty(); });
    warnings.push_back(
        {"no-roofs",
         fmt::format("No file has roofs for {}{}, so bounds are unknown. Measure them on that "
                     "machine, and import the result too, or give it to --machine:{}",
                     in_quotes(profile.devices[device].name),
                     elsewhere ? " (those that were given are another device's)" : "",
                     lines_for(tool, {"roofs"}))});
  }
  return warnings;
}

}  // namespace rafter::import
