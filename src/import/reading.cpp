#include "import/reading.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "model/names.h"

namespace rafter::import {
namespace {

constexpr std::size_t most_shapes = 256;

std::string spaced_key(const std::string& name) { return fmt::format("_{}_", key_of(name)); }

}  // namespace

void Entry::set(const std::string& figure, double value, std::string formula) {
  if (std::isfinite(value)) figures[figure] = {value, std::move(formula)};
}

void Entry::derive(const std::string& table) {
  formulas = &counters::Formulas::named(table);
  figures.merge(counters::derive(*formulas, counts));
}

void Entry::derive_for_cpu() {
  const bool is_a64fx = has(machine.name, "A64FX") || std::ranges::any_of(counts, [](auto& count) {
                          return key_of(count.first) == "l2d_swap_dm";
                        });
  derive(is_a64fx ? "a64fx" : "cpu");
}

Entry& Reading::add(const Input& input, Entry entry) {
  if (entries.size() == most_kernels) {
    input.fail_here(fmt::format("the file has more than the limit of {} kernels", most_kernels),
                    "export fewer, with the tool's filter");
  }
  input.check_encoding(entry.name);
  for (const auto& [name, value] : entry.parameters) input.check_encoding(value);
  return entries.emplace_back(std::move(entry));
}

Roof bandwidth_roof(const std::string& name, double value) {
  Roof roof{.name = name, .kind = RoofKind::bandwidth, .threads = 0, .value = value};
  const std::string key = spaced_key(name);
  for (const char* level : names_of(Level{})) {
    if (has(key, spaced_key(level))) roof.level = from_name<Level>(level);
  }
  if (has(key, "_mcdram_") || has(key, "_hbm2")) roof.level = Level::hbm;
  if (has(key, "_ddr") || key == "_memory_") roof.level = Level::dram;
  if (has(key, "_llc_")) roof.level = Level::l3;
  return roof;
}

Roof compute_roof(const std::string& name, double value, Precision unless_named) {
  Roof roof{.name = name, .precision = unless_named, .threads = 0, .value = value};
  const std::string key = spaced_key(name);
  const auto says = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return has(key, word); });
  };
  for (const char* precision : names_of(Precision{})) {
    if (has(key, spaced_key(precision))) roof.precision = from_name<Precision>(precision);
  }
  if (says({"_dp_", "_double_"})) roof.precision = Precision::fp64;
  if (says({"_sp_", "_single_precision_"})) roof.precision = Precision::fp32;
  if (says({"_hp_", "_half_"})) roof.precision = Precision::fp16;
  if (says({"_tensor_", "_matrix_"})) roof.operation = Operation::tile;
  // Other integer roofs hold no work that Rafter counts.
  if (says({"_int16_", "_int32_", "_int64_", "_integer_"})) roof.precision.reset();
  return roof;
}

Warning cut_blocks_warning(const Input& input, const std::vector<std::string>& lines) {
  return {"block-cut", fmt::format("A report in {} is cut short, and is left out: see line {}.",
                                   in_quotes(input.name()), listed(lines))};
}

std::string shape_of(std::string_view text) {
  return fmt::format("{}", fmt::join(words_of(text, " (),;x"), "x"));
}

void add_launches(std::vector<Launches>& launches, const Launches& more) {
  if (more.grid.empty() && more.block.empty()) return;
  const auto same = std::ranges::find_if(launches, [&](const Launches& each) {
    return each.grid == more.grid && each.block == more.block;
  });
  if (same == launches.end() && launches.size() <= most_shapes) {
    launches.push_back(more);
    if (launches.size() > most_shapes) launches.back().grid = launches.back().block = "other";
    return;
  }
  Launches& sum = same == launches.end() ? launches.back() : *same;
  sum.count += more.count;
  sum.seconds =
      sum.seconds && more.seconds ? std::optional(*sum.seconds + *more.seconds) : std::nullopt;
}

}  // namespace rafter::import
