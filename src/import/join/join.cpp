#include "import/join/join.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "import/join/absurd.h"
#include "import/join/call_paths.h"
#include "import/join/devices.h"
#include "import/join/kernels.h"
#include "import/join/traces.h"
#include "import/recipes.h"
#include "sass/blame.h"

namespace rafter::import {
namespace {

constexpr const char* whole_name = "[whole program]";

bool gives(const Reading& reading, std::string_view figure) {
  return std::ranges::any_of(reading.entries, [&](const Entry& entry) {
    const auto found = entry.figures.lower_bound(std::string(figure));
    return found != entry.figures.end() && found->first.starts_with(figure);
  });
}

// The time that FLOPs are divided by is best that of their own run, and launches are scaled to
// those that were timed.
void put_in_order(Readings& readings) {
  std::vector<std::pair<int, std::size_t>> ranks;
  ranks.reserve(readings.size());
  for (std::size_t index = 0; index < readings.size(); ++index) {
    ranks.emplace_back(!gives(readings[index], "seconds") ? 2
                       : gives(readings[index], "flops.") ? 0
                                                          : 1,
                       index);
  }
  std::ranges::sort(ranks);
  Readings ordered;
  for (const auto& [rank, index] : ranks) ordered.push_back(std::move(readings[index]));
  readings = std::move(ordered);
}

// Rows that nothing else tells apart are runs of one kernel.
void number_runs(std::vector<Joined>& all) {
  std::map<
      std::tuple<int, std::string, std::optional<std::string>, std::map<std::string, std::string>>,
      std::vector<Entry*>>
      runs;
  for (Joined& each : all)
    runs[{each.device, each.entry.name, each.entry.module, each.entry.parameters}].push_back(
        &each.entry);
  for (const auto& [key, entries] : runs) {
    for (std::size_t run = 0; entries.size() > 1 && run < entries.size(); ++run) {
      entries[run]->parameters["run"] = std::to_string(run + 1);
    }
  }
}

// The figures that every kernel has, if the kernels are the parts of one run.
counters::Figures sum_of(const std::vector<Joined>& all) {
  std::set<std::string> names;
  for (const Joined& each : all) {
    const bool is_alone = all.size() == 1 && (each.adds_up || each.entry.kind != KernelKind::gpu);
    const bool is_part = is_alone || (each.adds_up && !each.entry.only_rates);
    if (!is_part || each.device != 0 ||
        !names.insert(each.entry.name + each.entry.module.value_or("")).second)
      return {};
  }
  if (all.empty()) return {};
  counters::Figures sum = all.front().entry.figures;
  for (const Joined& each : std::span(all).subspan(1)) {
    std::erase_if(sum,
                  [&](const auto& figure) { return !each.entry.figures.contains(figure.first); });
    for (auto& [name, figure] : sum) {
      figure.value += each.entry.figures.at(name).value;
      figure.formula = "the sum over the kernels";
    }
    // A sum of some precisions would pass for that of all.
    for (const auto& [name, figure] : each.entry.figures) {
      if (figure.value > 0 && !sum.contains(name) &&
          (name.starts_with("flops.") || name.starts_with("tensor.")))
        names.insert("\n");
    }
  }
  const auto is_flops = [](const auto& figure) {
    return figure.first.starts_with("flops.") || figure.first.starts_with("tensor.");
  };
  const bool lost_flops = std::ranges::any_of(all.front().entry.figures, [&](const auto& figure) {
    return is_flops(figure) && figure.second.value > 0 && !sum.contains(figure.first);
  });
  if (lost_flops || names.contains("\n")) std::erase_if(sum, is_flops);
  return sum;
}

Work work_of(const counters::Figures& figures, bool only_rates) {
  Work work = counters::work_of(figures, Method::imported);
  work.only_rates = only_rates;
  return work;
}

void set_total(Profile& profile, const std::vector<Joined>& all) {
  const auto whole = std::ranges::find_if(all, [](const Joined& each) {
    return each.entry.name.empty() && !each.entry.parameters.contains("run");
  });
  if (whole == all.end()) {
    counters::Figures sum = sum_of(all);
    profile.total = work_of(sum, all.size() == 1 && all.front().entry.only_rates);
    profile.evidence = counters::evidence_of(std::move(sum), {});
    return;
  }
  profile.total = work_of(whole->entry.figures, false);
  profile.evidence = counters::evidence_of(whole->entry.figures, whole->entry.counts);
  profile.run.threads = whole->entry.threads;
}

Kernel kernel_of(Joined joined, int id) {
  Entry& entry = joined.entry;
  return {.id = id,
          .kind = entry.name.empty() ? KernelKind::region : entry.kind,
          .name = entry.name.empty() ? whole_name : std::move(entry.name),
          .device = joined.device,
          .module = std::move(entry.module),
          .file = std::move(entry.file),
          .line = entry.line,
          .threads = entry.threads,
          .calls = entry.calls,
          .self = work_of(entry.figures, entry.only_rates),
          .joinable = joined.joinable,
          .parameters = std::move(entry.parameters),
          .launches = std::move(entry.launches),
          .evidence = counters::evidence_of(std::move(entry.figures), std::move(entry.counts))};
}

void append(std::vector<Warning>& warnings, const std::vector<Warning>& more) {
  constexpr std::size_t most_warnings = 100;
  for (const Warning& warning : more) {
    if (warnings.size() < most_warnings && std::ranges::count(warnings, warning) == 0)
      warnings.push_back(warning);
  }
}

}  // namespace

Profile join(Readings readings, const std::map<Machine, Device>& roofs) {
  Profile profile;
  std::vector<std::string> tools;
  for (const Reading& reading : readings) {
    const std::string source = fmt::format("{} ({})", reading.file, reading.tool);
    if (profile.imports.empty() || profile.imports.back() != source)
      profile.imports.push_back(source);
    if (!reading.entries.empty()) tools.push_back(reading.tool);
    if (profile.run.command.empty() && !reading.command.empty())
      profile.run.command = {reading.command};
  }
  gather_traces(readings, profile.warnings);
  // The first gives the title, which a file that only lends a capture should not.
  std::ranges::stable_partition(profile.imports, [&](const std::string& source) {
    return std::ranges::any_of(readings,
                               [&](const Reading& each) { return source.starts_with(each.file); });
  });
  // Before the join, so that another file's value can take the place of an absurd one.
  Absurdities absurdities;
  for (Reading& reading : readings) {
    for (Entry& entry : reading.entries) absurdities.remove_from(entry);
  }
  put_in_order(readings);
  Devices devices;
  Kernels kernels;
  for (Reading& reading : readings) {
    append(profile.warnings, reading.warnings);
    std::vector<int> places;
    for (const Entry& entry : reading.entries) {
      places.push_back(devices.place(entry.machine));
      if (entry.formulas != nullptr)
        append(profile.warnings, caveats_of(*entry.formulas, entry.counts));
    }
    renumber_rows(reading, kernels.add(reading, places));
    reading.entries = {};
  }
  std::vector<Warning> of_roofs;
  for (const Reading& reading : readings) {
    for (const auto& [machine, facts] : reading.devices)
      devices.add_facts(machine, facts, of_roofs);
  }
  for (const auto& [machine, facts] : roofs) devices.impose(machine, facts, of_roofs);
  append(profile.warnings, kernels.warnings());
  append(profile.warnings, of_roofs);

  std::vector<Joined>& all = kernels.joined();
  number_runs(all);
  for (Joined& each : all) {
    counters::Figures& figures = each.entry.figures;
    if (devices.kind(each.device) == DeviceKind::gpu && figures.contains("bytes.HBM")) {
      figures.try_emplace("bytes.DRAM", figures.extract("bytes.HBM").mapped());
    }
    absurdities.remove_from(each.entry);
    append(profile.warnings, doubts_about(figures));
  }
  for (const Warning& warning : absurdities.warnings()) profile.warnings.push_back(warning);
  set_total(profile, all);
  std::vector<std::shared_ptr<const sass::Explanation>> explanations;
  for (Joined& each : all) {
    const auto explanation = explanations.emplace_back(each.entry.explanation);
    const double times = each.entry.explained_times;
    Kernel& kernel = profile.kernels.emplace_back(
        kernel_of(std::move(each), static_cast<int>(profile.kernels.size()) + 1));
    if (explanation) sass::add_explanation(*explanation, times, kernel, profile);
  }
  profile.devices = devices.finish();
  explain_traces(readings, profile);
  add_call_paths(explanations, profile);
  append(profile.warnings, what_is_missing(profile, tools));
  return profile;
}

}  // namespace rafter::import
