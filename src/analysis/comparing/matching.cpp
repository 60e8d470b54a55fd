#include "analysis/comparing/matching.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/comparing/namesakes.h"
#include "analysis/comparing/python_lines.h"
#include "analysis/operators.h"
#include "analysis/python_rows.h"
#include "analysis/rates.h"
#include "base/text.h"
#include "model/nesting.h"

namespace rafter::analysis {
namespace {

constexpr double least_share = 0.005;

// The largest share that it has of the time, or of any count.
double share_of(const Work& work, const Work& whole) {
  const auto ratio = [](std::optional<double> part, std::optional<double> all) {
    return all > 0 ? part.value_or(0) / *all : 0;
  };
  double share =
      std::max({ratio(work.seconds, whole.seconds), ratio(work.instructions, whole.instructions),
                ratio(total_flops(work), total_flops(whole))});
  for (const auto& [level, bytes] : work.bytes) {
    if (whole.bytes.contains(level) && whole.bytes.at(level) > 1e7)
      share = std::max(share, bytes / whole.bytes.at(level));
  }
  for (const auto& [level, estimate] : work.estimates) {
    if (!work.bytes.contains(level) && whole.bytes.contains(level) && whole.bytes.at(level) > 1e7)
      share = std::max(share, (estimate.bytes + estimate.error) / whole.bytes.at(level));
  }
  return share;
}

// That of a library call is the caller's.
std::string with_line(std::string name, const Kernel& loop) {
  const std::size_t end = loop.caller ? std::min(name.find(" > "), name.size()) : name.size();
  return name.insert(end, fmt::format(":{}", *loop.line));
}

class Matcher {
 public:
  Matcher(const std::vector<Profile>& profiles, const std::map<std::string, std::string>& aliases)
      : profiles_(profiles),
        paired_names_(paired_names(profiles, aliases)),
        loops_(profiles.size()) {
    pair_python_lines(profiles, paired_names_);
    for (std::size_t side = 0; side < profiles.size(); ++side) {
      const Findings findings = examine(profiles[side]);
      wholes_.push_back(findings.whole);
      totals_.push_back(findings.total);
      for (const Judged& row : findings.rows) {
        if (share_of(row.work, findings.whole) >= least_share)
          names_.insert(name_of(*row.kernel, side));
      }
    }
    for (std::size_t side = 0; side < profiles.size(); ++side) {
      for (const Kernel& kernel : profiles[side].kernels) {
        const auto [name, loop] = place_of(kernel, side);
        if (loop != nullptr) loops_[side][name].insert(loop->line.value_or(0));
      }
    }
  }

  Comparison compare() const {
    std::map<std::pair<std::string, int>, Match> matches;
    Comparison result{{"total"}};
    for (std::size_t side = 0; side < profiles_.size(); ++side) {
      result.total.sides.emplace_back(Side{totals_[side], device_of(side, 0)});
      result.total.sides.back()->judged.work = wholes_[side];
      add_side(side, matches);
    }
    std::multimap<double, Match, std::greater<>> ranked;
    for (auto& [key, match] : matches) {
      double share = 0;
      double seconds = 0;
      for (std::size_t side = 0; side < match.sides.size(); ++side) {
        if (!match.sides[side]) continue;
        auto& [judged, device, members] = *match.sides[side];
        if (judged.joinable && device != nullptr) judged.verdict = Judge(*device)(judged.work);
        share = std::max(share, judged.kernel->kind >= KernelKind::gpu
                                    ? 1
                                    : share_of(judged.work, wholes_[side]));
        seconds = std::max(seconds, judged.work.seconds.value_or(0));
      }
      if (share >= least_share) ranked.emplace(seconds, std::move(match));
    }
    for (auto& [seconds, match] : ranked) result.kernels.push_back(std::move(match));
    return result;
  }

 private:
  const Device* device_of(std::size_t side, int index) const {
    return index < std::ssize(profiles_[side].devices) ? &profiles_[side].devices[index] : nullptr;
  }

  const std::string& name_of(const Kernel& kernel, std::size_t side) const {
    return paired_names_[side][kernel.id - 1];
  }

  // Inlined code stays with its caller unless it has a row in some profile. The loop is the
  // outermost one of that function that holds the kernel; a library call stands for one.
  std::pair<std::string, const Kernel*> place_of(const Kernel& kernel, std::size_t side) const {
    const auto parent = [&](const Kernel* of) {
      return of->parent && of->kind != KernelKind::region
                 ? &profiles_[side].kernels[*of->parent - 1]
                 : nullptr;
    };
    if (const Kernel* line = python_line_of(profiles_[side].kernels, kernel))
      return {name_of(*line, side), nullptr};
    const Kernel* owner = &kernel;
    const bool is_called = outermost(profiles_[side].kernels, kernel).caller.has_value();
    while (parent(owner) != nullptr && (is_called || !names_.contains(name_of(*owner, side))))
      owner = parent(owner);
    const Kernel* loop = owner->caller ? owner : nullptr;
    for (const Kernel* above = owner; above != nullptr && above->kind == KernelKind::loop;
         above = parent(above))
      loop = above;
    return {name_of(*owner, side), loop};
  }

  // Loops are paired in the order of their lines, if the function has as many in every profile.
  int rank_of(const std::string& name, const Kernel* loop, std::size_t side) const {
    if (loop == nullptr) return -1;
    const std::set<int>& own = loops_[side].at(name);
    const bool is_alike = std::ranges::all_of(loops_, [&](const auto& other) {
      return other.contains(name) && other.at(name).size() == own.size() &&
             !other.at(name).contains(0);
    });
    return is_alike && own.size() > 1
               ? static_cast<int>(std::distance(own.begin(), own.find(*loop->line)))
               : -1;
  }

  void add_side(std::size_t side, std::map<std::pair<std::string, int>, Match>& matches) const {
    const std::vector<Kernel>& kernels = profiles_[side].kernels;
    const std::vector<Work> sums = inclusive_work(kernels);
    const bool has_operators = std::ranges::none_of(
        profiles_, [](const Profile& profile) { return devices_by_operator(profile).empty(); });
    for (const Kernel& kernel : kernels) {
      if (kernel.op && !has_operators) continue;
      const bool is_region = kernel.kind == KernelKind::region && profiles_[side].imports.empty();
      const auto [name, loop] = place_of(kernel, side);
      const int rank = is_region ? -2 : rank_of(name, loop, side);
      Match& match = matches[{name, rank}];
      if (match.name.empty())
        match.name = rank >= 0 ? with_line(name, *loop) : is_region ? "region " + name : name;
      match.sides.resize(profiles_.size());
      if (!match.sides[side])
        match.sides[side] = {{.kernel = &kernel}, device_of(side, kernel.device)};
      match.sides[side]->members.push_back(kernel.id);
      Judged& judged = match.sides[side]->judged;
      judged.work += is_region ? sums[kernel.id - 1] : kernel.self;
      judged.joinable = judged.joinable && kernel.joinable;
      const Kernel* line = python_line_of(kernels, kernel);
      if (kernel.self.seconds > judged.kernel->self.seconds)
        judged.kernel = line != nullptr ? line : &kernel;
    }
  }

  const std::vector<Profile>& profiles_;
  std::vector<std::vector<std::string>> paired_names_;
  std::vector<Work> wholes_;
  std::vector<Judged> totals_;
  std::set<std::string> names_;
  std::vector<std::map<std::string, std::set<int>>>
      loops_;  // the lines of each function's outermost ones
};

}  // namespace

std::string bare_name(const std::string& name) {
  const std::string bare = Name(name).short_form();
  return has(bare, "operator") ? name : bare;
}

Comparison compare(const std::vector<Profile>& profiles,
                   const std::map<std::string, std::string>& aliases) {
  Comparison comparison = Matcher(profiles, aliases).compare();
  comparison.total.is_of_windows = std::ranges::any_of(
      profiles, [](const Profile& profile) { return profile.run.window_start.has_value(); });
  for (Match& match : comparison.kernels) match.is_of_windows = comparison.total.is_of_windows;
  return comparison;
}

}  // namespace rafter::analysis
