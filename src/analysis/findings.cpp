#include "analysis/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analysis/latency.h"
#include "analysis/objects.h"
#include "analysis/operators.h"
#include "analysis/python_rows.h"
#include "analysis/rates.h"
#include "base/text.h"

namespace rafter::analysis {
namespace {

// A part that cannot be joined spoils a sum once it holds this share of its time or instructions.
constexpr double spoiling_share = 0.05;

bool spoils(const Work& part, const Work& sum) {
  return part.seconds.value_or(0) > spoiling_share * sum.seconds.value_or(0) ||
         part.instructions.value_or(0) > spoiling_share * sum.instructions.value_or(0);
}

std::optional<Warning> above_roof_warning(const Findings& findings, bool is_imported) {
  std::vector<std::string> names;
  bool is_modelled = true;
  for (const Judged& row : findings.rows) {
    const bool matters = 100 * row.work.seconds.value_or(0) >= findings.whole.seconds;
    if (row.verdict.above_roof && matters) {
      names.push_back(row.kernel->short_name());
      is_modelled = is_modelled && row.kernel->op;
    }
  }
  if (names.empty()) return std::nullopt;
  if (is_modelled) {
    return Warning{
        "above-roof",
        fmt::format("Above a roof: {}. Data that stays in a cache between operators "
                    "needs no DRAM, and an algorithm may need fewer FLOPs than its formula.",
                    listed(names))};
  }
  if (is_imported) {
    return Warning{"above-roof",
                   fmt::format("Above a roof: {}. Check that the roofs are those of the machine, "
                               "the precision and the threads that ran it.",
                               listed(names))};
  }
  return Warning{"above-roof",
                 fmt::format("Above a roof: {}. Either the roofs are too low (run 'rafter machine' "
                             "on a quiet machine), or the real caches keep more than the "
                             "simulated ones (set them with --cache).",
                             fmt::join(names, ", "))};
}

std::vector<double> gpu_seconds_of(const Profile& profile) {
  std::vector<double> seconds(profile.callers.size());
  for (std::size_t index = seconds.size(); index-- > 0;) {
    const CallNode& node = profile.callers[index];
    const auto device = static_cast<std::size_t>(node.device);
    if (device < profile.devices.size() && profile.devices[device].kind == DeviceKind::gpu)
      seconds[index] += node.self.seconds.value_or(0);
    if (node.parent) seconds[*node.parent - 1] += seconds[index];
  }
  return seconds;
}

// A launch that takes much longer than a saturating one would is slow for another reason.
void mark_if_small(const Profile& profile, Judged& judged) {
  const auto device = static_cast<std::size_t>(judged.kernel->device);
  if (device >= profile.devices.size() || !profile.devices[device].saturation_bytes ||
      !(judged.verdict.mix_headroom > 1.5) || judged.verdict.bound == Bound::system)
    return;
  const double enough = *profile.devices[device].saturation_bytes;
  const auto bytes = launch_bytes(profile, judged);
  const auto roof = Roofs(profile.devices[device]).bandwidth(Level::dram, concurrency(judged.work));
  if (!bytes || *bytes >= enough || !roof) return;
  if (judged.work.seconds.value_or(0) * *bytes / judged.work.bytes.begin()->second <
      10 * enough / roof->value)
    judged.verdict.bound = Bound::size;
}

}  // namespace

std::optional<double> launch_bytes(const Profile& profile, const Judged& judged) {
  const int ranks = std::max(static_cast<int>(profile.job.ranks.size()), 1);
  const Kernel* launched = judged.kernel->kind >= KernelKind::gpu ? judged.kernel : nullptr;
  for (const Kernel* above = judged.kernel; above->parent;
       above = &profile.kernels[*above->parent - 1]) {
    if (above->kind == KernelKind::loop && above->threads > ranks) launched = above;
  }
  if (launched == nullptr || !(launched->calls > 0) || judged.work.bytes.empty() ||
      judged.work.bytes.begin()->second <= 0)
    return std::nullopt;
  return judged.work.bytes.begin()->second * launched->threads.value_or(1) / *launched->calls;
}

std::optional<double> Judged::rate(std::optional<double> amount) const {
  return joinable && is_timed(work) ? per_second(amount, work) : std::nullopt;
}

std::optional<double> Judged::flop_rate() const { return rate(total_flops(work)); }

Findings examine(const Profile& profile) {
  const std::vector<Judge> judges(profile.devices.begin(), profile.devices.end());
  const auto judged = [&](const Work& work, bool joinable, const Kernel* kernel,
                          const Uses& uses = {}) {
    const std::size_t device = kernel == nullptr ? 0 : kernel->device;
    const bool judgeable = joinable && device < judges.size();
    return Judged{work,
                  judgeable ? judges[device](work) : Verdict(),
                  joinable,
                  kernel,
                  device < judges.size() ? mean_load_latency(work, profile.devices[device],
                                                             remote_share(uses).value_or(0))
                                         : std::nullopt,
                  joinable ? account_of(work) : std::nullopt};
  };

  Findings findings{.warnings = profile.warnings};
  std::vector<Work> sums = inclusive_work(profile.kernels);
  prefer_measured(profile, sums);
  std::vector<Work> spoilt(sums.size());
  Work all_spoilt;
  for (std::size_t index = sums.size(); index-- > 0;) {
    const Kernel& kernel = profile.kernels[index];
    if (!kernel.joinable) spoilt[index] += kernel.self;
    if (kernel.parent) {
      spoilt[*kernel.parent - 1] += spoilt[index];
    } else if (kernel.kind != KernelKind::region && !kernel.op) {
      all_spoilt += spoilt[index];
    }
  }
  const bool all_joinable = !spoils(all_spoilt, profile.total);
  findings.total = judged(profile.total, all_joinable, nullptr);
  const std::vector<Uses> uses = inclusive_uses(profile);
  for (const Kernel& kernel : profile.kernels) {
    const Work& sum = sums[kernel.id - 1];
    findings.kernels.push_back(judged(sum, kernel.joinable && !spoils(spoilt[kernel.id - 1], sum),
                                      &kernel, uses[kernel.id - 1]));
  }
  findings.parts = default_rows(profile);
  for (const Row& row : findings.parts) {
    findings.rows.push_back(judged(row.work, row.joinable, row.kernel, uses_of(row)));
  }
  for (const Work& sum : inclusive_work(profile.callers)) {
    findings.callers.push_back(judged(sum, all_joinable, nullptr));
  }
  for (auto* list : {&findings.kernels, &findings.rows}) {
    for (Judged& each : *list) mark_if_small(profile, each);
  }
  std::vector<const Account*> accounts;
  for (const Judged& row : findings.rows) {
    if (row.account) accounts.push_back(&*row.account);
  }
  if (whole_model(profile.total) && findings.total.account)
    divide_as(accounts, *findings.total.account);
  findings.gpu_seconds = gpu_seconds_of(profile);
  Work of_rows;
  for (const Judged& row : findings.rows) {
    if (row.kernel->device == 0 || profile.run.passes.empty()) of_rows += row.work;
  }
  findings.whole = profile.total;
  if (!findings.whole.seconds) findings.whole.seconds = of_rows.seconds;
  if (!findings.whole.flops) findings.whole.flops = of_rows.flops;
  findings.whole.bytes.merge(of_rows.bytes);
  if (const auto warning = above_roof_warning(findings, !profile.imports.empty()))
    findings.warnings.push_back(*warning);
  return findings;
}

std::vector<std::pair<std::string, double>> gpu_operators(const Profile& profile,
                                                          const Findings& findings) {
  std::map<std::string, double> sums;
  for (const Kernel& row : profile.kernels) {
    if (row.op) sums[row.name] += row.self.seconds.value_or(0);
  }
  // Without such rows, a recording's call paths may have them.
  for (const CallNode& node : sums.empty() ? profile.callers : std::span<const CallNode>()) {
    if (node.name.starts_with("aten::") && findings.gpu_seconds[node.id - 1] > 0)
      sums[node.name] += findings.gpu_seconds[node.id - 1];
  }
  std::vector<std::pair<std::string, double>> operators(sums.begin(), sums.end());
  std::ranges::stable_sort(operators, std::greater(), &std::pair<std::string, double>::second);
  return operators;
}

std::vector<std::pair<const CallNode*, double>> python_lines(const Profile& profile) {
  std::vector<std::pair<const CallNode*, double>> lines;
  if (has_python_rows(profile)) return lines;
  std::map<std::pair<std::string, int>, std::size_t> places;
  std::vector<std::optional<std::size_t>> owners;
  for (const CallNode& node : profile.callers) {
    std::optional<std::size_t> owner = node.parent ? owners[*node.parent - 1] : std::nullopt;
    const std::string file = node.file.value_or("");
    if (file.ends_with(".py") && node.line && !has(file, "/lib/python")) {
      owner = places.try_emplace({file, *node.line}, lines.size()).first->second;
      if (owner == lines.size()) lines.emplace_back(&node, 0);
    }
    if (owner && node.device == 0) lines[*owner].second += node.self.seconds.value_or(0);
    owners.push_back(owner);
  }
  std::ranges::stable_sort(lines, std::greater(), &std::pair<const CallNode*, double>::second);
  return lines;
}

std::optional<Level> level_that_holds(const Profile& profile) {
  if (profile.devices.size() != 1 || !profile.run.footprint_bytes || profile.job.ranks.size() > 1)
    return std::nullopt;
  for (const Cache& cache : profile.devices[0].caches) {
    if (*profile.run.footprint_bytes <= static_cast<double>(cache.size_bytes)) return cache.level;
  }
  return std::nullopt;
}

}  // namespace rafter::analysis
