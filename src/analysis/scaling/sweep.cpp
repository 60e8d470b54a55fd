#include "analysis/scaling/sweep.h"

#include <algorithm>

#include "analysis/objects.h"
#include "analysis/rates.h"

namespace rafter::analysis {
namespace {

constexpr double least_swept_share = 0.002;

void stretch(Work& work, double by) {
  for (const auto figure :
       {&Work::seconds, &Work::thread_seconds, &Work::system_seconds, &Work::doubtful_seconds}) {
    if (work.*figure) *(work.*figure) *= by;
  }
}

double median_over_first(std::vector<double> seconds) {
  const double first = seconds.front();
  std::ranges::sort(seconds);
  return first > 0 ? (seconds[seconds.size() / 2] + seconds[(seconds.size() - 1) / 2]) / 2 / first
                   : 1;
}

// By the name of each function, region and GPU kernel; of the whole run under the empty name.
std::map<std::string, double> stretches_of(const std::vector<Profile>& runs) {
  std::map<std::string, std::vector<double>> seconds;
  for (const Profile& run : runs) {
    std::map<std::string, double> own{{"", run.total.seconds.value_or(0)}};
    const std::vector<Work> sums = inclusive_work(run.kernels);
    for (const Kernel& kernel : run.kernels) {
      if (!kernel.parent && !kernel.op) own[kernel.name] += sums[kernel.id - 1].seconds.value_or(0);
    }
    for (const auto& [name, spent] : own) {
      if (&run == &runs.front() || (spent > 0 && seconds.contains(name)))
        seconds[name].push_back(spent);
    }
  }
  std::map<std::string, double> stretches;
  for (const auto& [name, all] : seconds) stretches[name] = median_over_first(all);
  return stretches;
}

double footprint_of(const Profile& profile, const Uses& uses, const Work& work) {
  double bytes = 0;
  for (const ObjectUse& use : uses) {
    if (work.bytes.contains(Level::l1) &&
        bytes_at(use, Level::l1) > 0.02 * work.bytes.at(Level::l1))
      bytes += profile.objects[use.object].size_bytes.value_or(0);
  }
  return bytes;
}

}  // namespace

void add_point(const std::vector<Profile>& runs, const Parameters& parameters, Profile& sweep) {
  const Profile& run = runs.front();
  std::map<std::string, double> stretches = stretches_of(runs);
  const std::vector<Work> sums = inclusive_work(run.kernels);
  const std::vector<Uses> uses = inclusive_uses(run);
  const auto add = [&](Kernel kernel) {
    kernel.id = static_cast<int>(sweep.kernels.size()) + 1;
    kernel.parameters = parameters;
    sweep.kernels.push_back(std::move(kernel));
    return sweep.kernels.back().id;
  };
  std::vector<int> ids(run.kernels.size());  // 0 for those that are too small to keep
  std::vector<double> by(run.kernels.size());
  Work others;
  for (const Kernel& kernel : run.kernels) {
    if (kernel.op) continue;
    const std::size_t index = kernel.id - 1;
    const bool matters = kernel.kind == KernelKind::region || kernel.kind == KernelKind::gpu ||
                         sums[index].seconds >= least_swept_share * run.total.seconds.value_or(0);
    by[index] = kernel.parent ? by[*kernel.parent - 1] : stretches[kernel.name];
    if (kernel.parent ? ids[*kernel.parent - 1] == 0 : !matters) {
      others += kernel.self;
      continue;
    }
    Kernel kept = kernel;
    if (kernel.parent) kept.parent = ids[*kernel.parent - 1];
    stretch(kept.self, by[index]);
    kept.source.clear();
    kept.assembly.clear();
    kept.uses.clear();
    kept.ranks.clear();
    if (const double bytes = footprint_of(run, uses[index], sums[index]); bytes > 0)
      kept.evidence.counters["footprint_bytes"] = bytes;
    ids[index] = add(std::move(kept));
  }
  add({.name = "[others]", .self = others});
  Work whole = run.total;
  stretch(whole, stretches[""]);
  add({.kind = KernelKind::region,
       .name = whole_program,
       .threads = run.run.threads,
       .calls = 1,
       .self = whole});
  sweep.total += whole;
  if (run.devices.size() > sweep.devices.size()) sweep.devices = run.devices;
  for (const Profile& each : runs)
    sweep.run.passes.insert(sweep.run.passes.end(), each.run.passes.begin(), each.run.passes.end());
  for (const Warning& warning : run.warnings) {
    if (std::ranges::count(sweep.warnings, warning.id, &Warning::id) == 0)
      sweep.warnings.push_back({warning.id, "At " + text_of(parameters) + ": " + warning.text});
  }
}

}  // namespace rafter::analysis
