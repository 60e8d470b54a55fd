#include "analysis/comparing/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/rates.h"
#include "analysis/scaling/series.h"
#include "base/error.h"
#include "base/signals.h"
#include "base/text.h"
#include "model/names.h"

namespace rafter::analysis {
namespace {

// A kernel matters if it has this much of the total, and changes by the second.
constexpr double least_gated_share = 0.02;
constexpr double least_change = 0.005;
// Summed over threads and without the system's part, as either would bring in a measured time.
constexpr std::string_view modelled_seconds = "modelled_seconds";

std::optional<Level> level_of(const std::string& metric) {
  return metric.starts_with("bytes.") ? from_name<Level>(metric.substr(6)) : std::nullopt;
}

std::optional<double> figure_of(const Work& work, const std::string& metric) {
  if (const auto level = level_of(metric))
    return work.bytes.contains(*level) ? std::optional(work.bytes.at(*level)) : std::nullopt;
  if (metric == modelled_seconds) {
    const auto model = whole_model(work);
    return model ? std::optional(model->without(Lifted::nothing)) : std::nullopt;
  }
  return metric == "seconds" ? work.seconds
         : metric == "flops" ? total_flops(work)
                             : work.instructions;
}

double least_simulated(const Work& work) {
  return 1e5 + 1e-3 * figure_of(work, "bytes.L1").value_or(0);
}

// What two recordings of one binary can differ by: the error of sampled times, the loader's work,
// and the lines that sampled cache sets and bursts happen to see.
double noise_of(const Work& work, const std::string& metric) {
  if (metric == "seconds") return 2 * work.seconds.value_or(0) * time_error(work).value_or(0);
  if (metric == modelled_seconds) return 1e-4 + 0.005 * figure_of(work, metric).value_or(0);
  const auto level = level_of(metric);
  if (level && work.method.bytes.contains(*level) &&
      work.method.bytes.at(*level) == Method::simulated)
    return least_simulated(work) +
           (work.estimates.contains(*level) ? work.estimates.at(*level).error : 0);
  return metric != "flops" && work.method.flops == Method::counted ? 1e4 : 0;
}

std::string geometry_of(const Profile& profile) {
  std::vector<std::string> levels;
  for (const Cache& cache :
       profile.devices.empty() ? std::vector<Cache>() : profile.devices[0].caches)
    levels.push_back(
        fmt::format("{}={}K:{}", name_of(cache.level), cache.size_bytes >> 10, cache.ways));
  return fmt::format("{}", fmt::join(levels, ","));
}

void check_same_caches(const Rule& rule, const std::vector<Profile>& profiles,
                       const std::vector<std::string>& names) {
  const auto level = level_of(rule.metric);
  for (std::size_t side = 0; level && side < profiles.size(); ++side) {
    const std::map<Level, Method>& methods = profiles[side].total.method.bytes;
    if (!methods.contains(*level) || methods.at(*level) != Method::simulated ||
        geometry_of(profiles[side]) == geometry_of(profiles[0]))
      continue;
    throw Error(
        ExitStatus::bad_input,
        fmt::format(
            "'{}' and '{}' were simulated with different caches, so their {} cannot be compared",
            names[0], names[side], rule.metric),
        fmt::format("record both with --cache {}", geometry_of(profiles[0])));
  }
}

double huge_share(const Profile& profile) {
  const Modelled model = profile.total.modelled.value_or(Modelled());
  return model.huge_misses / std::max(model.misses, 1e-3 * model.instructions + 1);
}

void check_same_model(const Profile& first, const Profile& other, const std::string& names) {
  const auto constants = [](const Profile& profile) {
    const Device& device = profile.devices.at(0);
    return std::tuple(device.core, device.clock_hz, geometry_of(profile));
  };
  if (constants(first) != constants(other)) {
    throw Error(
        ExitStatus::bad_input,
        names +
            " were modelled with different constants, so their modelled_seconds cannot be compared",
        "record both on one machine, with the same cache of roofs and the same --cache");
  }
  if (std::abs(huge_share(first) - huge_share(other)) > 0.25) {
    throw Error(
        ExitStatus::bad_input,
        names + " had pages of different sizes, so their modelled_seconds cannot be compared",
        "record both with the same setting of transparent huge pages");
  }
}

// Why its figures are not those of the program's whole work.
std::optional<std::string> flaw_of(const Profile& profile, const Rule& rule) {
  const Run& run = profile.run;
  if (run.signal) return signal_text(*run.signal) + " ended the program";
  if (!run.complete) return "the run is incomplete";
  if (run.exit_status.value_or(0) != 0)
    return fmt::format("the program's exit status was {}", *run.exit_status);
  if (run.window_start)
    return "it is a window of so many seconds, in which a slower program does less; use --region";
  if (profile.kernels.empty() && profile.imports.empty()) return "nothing was recorded";
  constexpr std::array of_all{"nothing-selected", "passes-disagree", "may-time-itself",
                              "process-outlived", "pass-cut",        "point-failed",
                              "rank-missing",     "ranks-missing",   "rank-unreadable"};
  constexpr std::array of_counts{"not-counted", "child-not-counted", "unknown-instructions"};
  for (const auto& [id, text] : profile.warnings) {
    if (std::ranges::count(of_all, id) != 0 ||
        (rule.metric != "seconds" && std::ranges::count(of_counts, id) != 0))
      return fmt::format("there is the warning {}: {}", id, text.substr(0, text.find(". ")));
  }
  return std::nullopt;
}

class Gate {
 public:
  Gate(const Rule& rule, const Comparison& comparison, std::vector<Breach>& breaches)
      : rule_(rule), level_(level_of(rule.metric)), comparison_(comparison), breaches_(breaches) {}

  // False, with a breach, if the profile cannot answer the rule.
  bool admit(const Profile& profile, std::size_t side) {
    std::optional<std::string> reason = flaw_of(profile, rule_);
    // Some tools give a figure for each kernel, and none for the whole.
    const bool has_it =
        figure_of(total(side), rule_.metric) ||
        (!is_unsettled(total(side)) &&
         std::ranges::any_of(comparison_.kernels, [&](const Match& match) {
           return match.sides[side] && figure_of(match.sides[side]->judged.work, rule_.metric);
         }));
    if (!reason && !has_it) reason = why_unknown(total(side));
    if (reason) breaches_.push_back({rule_.text, comparison_.total.name, side, {}, {}, reason});
    return !reason;
  }

  void check(const Match& match, std::size_t side) {
    if (!match.sides[0] || !match.sides[side]) return;
    const Work& earlier = match.sides[0]->judged.work;
    const Work& later = match.sides[side]->judged.work;
    const auto before = figure_of(earlier, rule_.metric);
    const auto after = figure_of(later, rule_.metric);
    const double whole =
        std::max(figure_of(total(0), rule_.metric), figure_of(total(side), rule_.metric))
            .value_or(0);
    if (!before || !after) {
      const std::size_t lacking = after ? 0 : side;
      if (&match != &comparison_.total && could_matter(match, lacking, whole)) {
        breaches_.push_back(
            {rule_.text, match.name, lacking, {}, {}, why_unknown(after ? earlier : later)});
      }
      return;
    }
    const double excess = (*after - *before * (1 + rule_.change)) * (rule_.is_upper_limit ? 1 : -1);
    const bool matters =
        &match == &comparison_.total ||
        (std::max(*before, *after) >= least_gated_share * whole && excess >= least_change * whole);
    // Three standard errors of a share of the whole, from some 400 samples of work.
    const bool is_shared_out =
        match.sides[0]->judged.kernel != nullptr && match.sides[0]->judged.kernel->device == 0 &&
        rule_.metric != "seconds" &&
        (earlier.method.flops == Method::sampled || later.method.flops == Method::sampled);
    const double of_sharing = is_shared_out ? 0.15 * std::sqrt(*before * whole) : 0;
    if (matters && excess > std::hypot(noise_of(earlier, rule_.metric),
                                       noise_of(later, rule_.metric), of_sharing))
      breaches_.push_back({rule_.text, match.name, side, before, after});
  }

 private:
  const Work& total(std::size_t side) const { return comparison_.total.sides[side]->judged.work; }
  bool is_unsettled(const Work& work) const { return level_ && work.estimates.contains(*level_); }

  std::string why_unknown(const Work& work) const {
    return is_unsettled(work)
               ? fmt::format("no burst settled its {}; record a longer run, or with --all-sets",
                             rule_.metric)
               : fmt::format("its figure for {} is unknown", rule_.metric);
  }

  // Of a kernel whose figure is unknown. Host code that was only timed is the system's or Rafter's,
  // and a GPU's copies have no counts.
  bool could_matter(const Match& match, std::size_t side, double whole) const {
    const Judged& judged = match.sides[side]->judged;
    const Work& work = judged.work;
    if (is_unsettled(work)) {
      const auto [bytes, error] = work.estimates.at(*level_);
      return bytes + error >= std::max(least_gated_share * whole, least_simulated(total(side)));
    }
    if (judged.kernel->kind == KernelKind::gpu)
      return !judged.kernel->launches.empty() &&
             work.seconds >= least_gated_share * gpu_seconds(side);
    return work.instructions > least_gated_share * total(side).instructions.value_or(0);
  }

  double gpu_seconds(std::size_t side) const {
    double sum = 0;
    for (const Match& match : comparison_.kernels) {
      if (match.sides[side] && match.sides[side]->judged.kernel->kind == KernelKind::gpu)
        sum += match.sides[side]->judged.work.seconds.value_or(0);
    }
    return sum;
  }

  const Rule& rule_;
  std::optional<Level> level_;
  const Comparison& comparison_;
  std::vector<Breach>& breaches_;
};

}  // namespace

Rule rule_of(const std::string& text) {
  const auto refuse = [&](const char* cause) {
    return Error(ExitStatus::bad_input, fmt::format("the rule {} {}", in_quotes(text), cause),
                 "write it as 'bytes.DRAM > +5%', with instructions, flops, seconds, "
                 "modelled_seconds or bytes.L1, "
                 "L2, L3, HBM or DRAM");
  };
  const std::size_t sign = text.find_first_of("<>");
  if (sign == std::string::npos) throw refuse("has no < or >");
  Rule rule{text, key_of(text.substr(0, sign)), text[sign] == '>'};
  for (const char* level : names_of(Level{})) {
    if (rule.metric == key_of(fmt::format("bytes {}", level)))
      rule.metric = fmt::format("bytes.{}", level);
  }
  if (!level_of(rule.metric) && rule.metric != "seconds" && rule.metric != "flops" &&
      rule.metric != "instructions" && rule.metric != modelled_seconds)
    throw refuse("names no figure that Rafter has");
  std::string_view limit =
      trimmed(std::string_view(text).substr(sign + (text[sign + 1] == '=' ? 2 : 1)));
  if (!limit.ends_with('%')) throw refuse("does not end in a percentage");
  limit = trimmed(limit.substr(0, limit.size() - 1));
  const auto percent = number_of(
      std::string(limit.substr(limit.starts_with('+') && !limit.starts_with("+-") ? 1 : 0)));
  if (!percent) throw refuse("has no number before its %");
  rule.change = *percent / 100;
  return rule;
}

std::vector<Breach> breaches_of(const std::vector<Rule>& rules, const Comparison& comparison,
                                const std::vector<Profile>& profiles,
                                const std::vector<std::string>& names) {
  std::vector<Breach> breaches;
  for (const Rule& rule : rules) {
    Gate gate(rule, comparison, breaches);
    const bool has_baseline = gate.admit(profiles[0], 0);
    for (std::size_t side = 1; side < profiles.size(); ++side) {
      if (!gate.admit(profiles[side], side) || !has_baseline) continue;
      check_same_caches(rule, profiles, names);
      if (rule.metric == modelled_seconds)
        check_same_model(profiles[0], profiles[side],
                         fmt::format("'{}' and '{}'", names[0], names[side]));
      for (const Match& match : comparison.kernels) gate.check(match, side);
      gate.check(comparison.total, side);
    }
  }
  return breaches;
}

}  // namespace rafter::analysis
