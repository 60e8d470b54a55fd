#include "report/roof_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/terminal.h"
#include "base/units.h"
#include "model/names.h"
#include "report/table.h"

namespace rafter::report {
namespace {

std::string roofs_of_kind(const Device& device, RoofKind kind, const char* unit, bool colour) {
  std::set<int> thread_counts;
  std::vector<const Roof*> first_of_each;
  std::map<std::string, std::map<int, double>> values;
  for (const Roof& roof : device.roofs) {
    if (roof.kind != kind || roof.specified) continue;
    thread_counts.insert(roof.threads);
    if (!values.contains(roof.name)) first_of_each.push_back(&roof);
    values[roof.name][roof.threads] = roof.value;
  }
  if (values.empty()) return "";
  std::ranges::stable_sort(first_of_each, {}, [](const Roof* roof) {
    return std::pair(roof->precision, roof->operation);
  });
  std::string heading = fmt::format("{:<26}", unit);
  for (const int threads : thread_counts) {
    heading += fmt::format(
        "{:>12}", threads == 0 ? "" : fmt::format("{} thread{}", threads, threads == 1 ? "" : "s"));
  }
  std::string text = "\n" + bold(heading, colour) + "\n";
  for (const Roof* roof : first_of_each) {
    const auto& measured = values[roof->name];
    text += fmt::format("{:<26}", printable(roof->name));
    for (const int threads : thread_counts) {
      text += fmt::format("{:>12}",
                          measured.contains(threads) ? rounded(measured.at(threads) / 1e9) : "-");
    }
    text += "\n";
  }
  return text;
}

}  // namespace

std::string roof_table(const Device& device, bool colour) {
  std::string text = bold(printable(device.name), colour);
  if (const int cpus = device.allowed_cpus; cpus > 0)
    text += fmt::format(", {} CPU{} allowed", cpus, cpus == 1 ? "" : "s");
  text += "\n";
  text += roofs_of_kind(device, RoofKind::compute, "GFLOP/s (int8: GOP/s)", colour);
  text += roofs_of_kind(device, RoofKind::bandwidth, "GB/s", colour);
  if (device.issue_width && device.clock_hz)
    text += fmt::format("\nThe clock is {} GHz, and a core starts {} instructions a cycle\n",
                        rounded(*device.clock_hz / 1e9), rounded(*device.issue_width));
  if (device.launch_seconds)
    text += fmt::format("\nA launch costs {}\n", format_seconds(*device.launch_seconds));
  if (device.latencies.empty()) return text;
  text += "\n" + bold(fmt::format("{:<26}{:>12}{:>12}", "Level", "latency", "size"), colour) + "\n";
  for (const Latency& latency : device.latencies) {
    const auto cache = std::ranges::find(device.caches, latency.level, &Cache::level);
    text += fmt::format("{:<26}{:>12}", name_of(latency.level), format_seconds(latency.seconds));
    if (cache != device.caches.end()) text += fmt::format("{:>8} KiB", cache->size_bytes >> 10);
    text += "\n";
  }
  if (device.links.size() > 1)
    text +=
        "\n" +
        bold(fmt::format("{:<26}{:>12}{:>12}", "One thread's reads", "latency", "GB/s"), colour) +
        "\n";
  for (const NodeLink& link : device.links.size() > 1 ? device.links : std::vector<NodeLink>()) {
    text += fmt::format("{:<26}{:>12}{:>12}\n",
                        fmt::format("on node {} from node {}", link.from, link.to),
                        format_seconds(link.latency_seconds), rounded(link.bandwidth / 1e9));
  }
  return text;
}

}  // namespace rafter::report
