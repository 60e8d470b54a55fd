// What one file says, before it is joined with others.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "counters/figures.h"
#include "import/text/input.h"
#include "model/profile.h"

namespace rafter::sass {
struct Explanation;
}

namespace rafter::steps {
struct Trace;
}

namespace rafter::import {

inline constexpr std::size_t most_kernels = 50'000;
inline constexpr std::size_t most_counts = 1'000'000;  // raw counters kept, over all kernels

// A processor, as far as the file tells.
struct Machine {
  std::optional<DeviceKind> kind;
  std::string name;
  auto operator<=>(const Machine&) const = default;
};

struct Entry {
  std::string name;  // empty for the whole run
  KernelKind kind = KernelKind::function;
  Machine machine;
  std::map<std::string, std::string> parameters;
  std::optional<std::string> module;
  std::optional<std::string> file;
  std::optional<int> line;
  std::optional<int> threads;
  std::optional<double> calls;
  counters::Figures figures;
  bool only_rates = false;  // as in Work
  counters::Counts counts;
  // What made its figures of `counts`, so that counts from several files can make more.
  const counters::Formulas* formulas = nullptr;
  std::vector<Launches> launches;
  std::shared_ptr<const sass::Explanation> explanation;
  double explained_times = 1;  // how often its launches stand for those that were measured

  // Leaves a figure unknown if `value` is NaN.
  void set(const std::string& figure, double value, std::string formula);
  // Adds the figures that data/formulas/TABLE.toml makes of `counts`.
  void derive(const std::string& table);
  // Likewise, with the table for the processor that its name or its counters show.
  void derive_for_cpu();
};

// One run of a tool. A file may hold several.
struct Reading {
  std::string file;
  std::string tool;  // a name for --from
  std::string command;
  std::vector<Entry> entries;
  // Whether its kernels neither overlap nor leave work out, so that their sum is a total.
  bool adds_up = true;
  std::map<Machine, Device> devices;  // those that it has roofs or other facts of
  std::vector<Warning> warnings;
  // One, or one for each rank. Until the join, their rows' kernels are indices of `entries`.
  std::vector<std::shared_ptr<steps::Trace>> traces;

  // Refuses more than `most_kernels`, and names that are not UTF-8.
  Entry& add(const Input& input, Entry entry);
};
using Readings = std::vector<Reading>;

// A roof from its name alone: "DRAM", "L1 Bandwidth"; "DP Vector FMA Peak", "No-FMA".
Roof bandwidth_roof(const std::string& name, double value);
Roof compute_roof(const std::string& name, double value, Precision unless_named = Precision::any);

// For the reports in a file that were left out because they are not whole, by their first lines.
Warning cut_blocks_warning(const Input& input, const std::vector<std::string>& lines);

// "1024x1x1" from "(1024, 1, 1)" and the like.
std::string shape_of(std::string_view text);
void add_launches(std::vector<Launches>& launches, const Launches& more);

}  // namespace rafter::import
