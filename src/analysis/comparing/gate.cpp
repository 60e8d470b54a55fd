#include "analysis/comparing/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/rates.h"
#include "analysis/scaling/series.h"
#include "base/error.h"
#include "base/text.h"
#include "model/names.h"

namespace rafter::analysis {
namespace {

// A kernel matters if it has this much of the total, and changes by the second.
constexpr double least_share = 0.02;
constexpr double least_change = 0.005;

std::optional<Level> level_of(const std::string& metric) {
  return metric.starts_with("bytes.") ? from_name<Level>(metric.substr(6)) : std::nullopt;
}

std::optional<double> figure_of(const Work& work, const std::string& metric) {
  if (const auto level = level_of(metric))
    return work.bytes.contains(*level) ? std::optional(work.bytes.at(*level)) : std::nullopt;
  return metric == "seconds" ? work.seconds
         : metric == "flops" ? total_flops(work)
                             : work.instructions;
}

// What two recordings of one binary can differ by: the error of sampled times, the loader's work,
// and the lines that sampled cache sets happen to see.
double noise_of(const Work& work, const std::string& metric) {
  if (metric == "seconds") return 2 * work.seconds.value_or(0) * time_error(work).value_or(0);
  const auto level = level_of(metric);
  if (level && work.method.bytes.contains(*level) &&
      work.method.bytes.at(*level) == Method::simulated)
    return 1e5 + 1e-3 * figure_of(work, "bytes.L1").value_or(0);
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

void check_can_answer(const Rule& rule, const Comparison& comparison,
                      const std::vector<Profile>& profiles, const std::vector<std::string>& names) {
  for (std::size_t side = 0; side < profiles.size(); ++side) {
    const Work& total = comparison.total.sides[side]->judged.work;
    const bool has_it =
        figure_of(total, rule.metric) ||
        std::ranges::any_of(comparison.kernels, [&](const Match& match) {
          return match.sides[side] && figure_of(match.sides[side]->judged.work, rule.metric);
        });
    if (!has_it || !profiles[side].run.complete) {
      throw Error(ExitStatus::bad_input,
                  has_it ? fmt::format("'{}' is of a run that did not end", names[side])
                         : fmt::format("'{}' has no {}", names[side], rule.metric),
                  "record it whole");
    }
    const auto level = level_of(rule.metric);
    const bool is_simulated = level && total.method.bytes.contains(*level) &&
                              total.method.bytes.at(*level) == Method::simulated;
    if (is_simulated && geometry_of(profiles[side]) != geometry_of(profiles[0])) {
      throw Error(
          ExitStatus::bad_input,
          fmt::format(
              "'{}' and '{}' were simulated with different caches, so their {} cannot be compared",
              names[0], names[side], rule.metric),
          fmt::format("record both with --cache {}", geometry_of(profiles[0])));
    }
  }
}

}  // namespace

Rule rule_of(const std::string& text) {
  const auto refuse = [&](const char* cause) {
    return Error(ExitStatus::bad_input, fmt::format("the rule {} {}", in_quotes(text), cause),
                 "write it as 'bytes.DRAM > +5%', with instructions, flops, seconds or bytes.L1, "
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
      rule.metric != "instructions")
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
    check_can_answer(rule, comparison, profiles, names);
    const auto check = [&](const Match& match, std::size_t side) {
      if (!match.sides[0] || !match.sides[side]) return;
      const Work& earlier = match.sides[0]->judged.work;
      const Work& later = match.sides[side]->judged.work;
      const auto before = figure_of(earlier, rule.metric);
      const auto after = figure_of(later, rule.metric);
      if (!before || !after) return;
      const double total =
          std::max(figure_of(comparison.total.sides[0]->judged.work, rule.metric),
                   figure_of(comparison.total.sides[side]->judged.work, rule.metric))
              .value_or(0);
      const double excess = (*after - *before * (1 + rule.change)) * (rule.is_upper_limit ? 1 : -1);
      const bool matters =
          &match == &comparison.total ||
          (std::max(*before, *after) >= least_share * total && excess >= least_change * total);
      if (matters &&
          excess > std::hypot(noise_of(earlier, rule.metric), noise_of(later, rule.metric)))
        breaches.push_back({rule.text, match.name, side, *before, *after});
    };
    for (std::size_t side = 1; side < profiles.size(); ++side) {
      for (const Match& match : comparison.kernels) check(match, side);
      check(comparison.total, side);
    }
  }
  return breaches;
}

}  // namespace rafter::analysis
