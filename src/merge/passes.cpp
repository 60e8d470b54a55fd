#include "merge/passes.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "merge/union.h"
#include "model/launches.h"

namespace rafter::merge {
namespace {

constexpr double hot_share = 0.03;
constexpr double fewest_samples = 10;

std::string short_name(const Kernel& kernel) {
  return kernel.name.substr(0, kernel.name.find('('));
}

// The times that a row has when no sample fell in it.
Work no_time(Work time) {
  for (const auto figure :
       {&Work::seconds, &Work::thread_seconds, &Work::system_seconds, &Work::waiting_seconds,
        &Work::blocked_seconds, &Work::page_faults, &Work::samples, &Work::doubtful_seconds}) {
    if (time.*figure) time.*figure = 0;
  }
  return time;
}

// To the nearest row above that lists it.
void add_to_listing(std::vector<Kernel>& kernels, int id, const Piece& piece) {
  const double seconds = piece.time->seconds.value_or(0);
  for (std::optional<int> at = id; at; at = kernels[*at - 1].parent) {
    Kernel& kernel = kernels[*at - 1];
    for (AssemblyLine& line : kernel.assembly) {
      if (line.offset == piece.first) line.seconds = line.seconds.value_or(0) + seconds;
    }
    for (SourceLine& line : kernel.source) {
      if (line.line != piece.line || line.file != piece.file) continue;
      line.seconds = line.seconds.value_or(0) + seconds;
      return;
    }
  }
}

// The traffic pass knows which code ran, so its rows are the right ones. Times move to them by
// address, and what is left keeps the rows of the time pass.
void move_times(Profile& timed, Profile& counted) {
  std::map<std::pair<std::optional<std::string>, std::uint64_t>, const Piece*> stretches;
  for (const Piece& piece : counted.pieces)
    stretches[{counted.kernels[piece.kernel - 1].module, piece.last}] = &piece;
  std::map<int, Work> left;
  std::map<int, std::map<int, double>> moved_seconds;
  for (const Piece& piece : timed.pieces) {
    if (!piece.time) continue;
    const auto& module = timed.kernels[piece.kernel - 1].module;
    const auto found = stretches.lower_bound({module, piece.first});
    Work& rest = left[piece.kernel];
    if (found == stretches.end() || found->first.first != module ||
        found->second->first > piece.first ||
        timed.builds[module.value_or("")] != counted.builds[module.value_or("")]) {
      rest += *piece.time;
      continue;
    }
    const int id = found->second->kernel;
    counted.kernels[id - 1].self += *piece.time;
    moved_seconds[piece.kernel][id] += piece.time->seconds.value_or(0);
    add_to_listing(counted.kernels, id, piece);
  }
  for (auto& [id, rest] : left) {
    Kernel& kernel = timed.kernels[id - 1];
    const double whole = std::max(kernel.self.seconds.value_or(0), 1e-12);
    for (auto& [rank, work] : kernel.ranks) {
      for (const auto& [target, seconds] : moved_seconds[id])
        counted.kernels[target - 1].ranks[rank].seconds += work.seconds * seconds / whole;
      work.seconds *= rest.seconds.value_or(0) / whole;
    }
    kernel.self = std::move(rest);
  }
}

// Keeps the rows that still have time, or that lead to one.
void drop_emptied(std::vector<Kernel>& kernels) {
  std::vector<int> ids(kernels.size());
  for (std::size_t index = kernels.size(); index-- > 0;) {
    const Kernel& kernel = kernels[index];
    if (kernel.self.samples > 0 || kernel.self.seconds > 0 || kernel.self.waiting_seconds > 0 ||
        kernel.self.blocked_seconds > 0 || kernel.self.page_faults > 0 ||
        kernel.self.thread_seconds > 0 || kernel.kind >= KernelKind::region)
      ids[index] = 1;
    if (ids[index] != 0 && kernel.parent) ids[*kernel.parent - 1] = 1;
  }
  for (Kernel& kernel : std::exchange(kernels, {})) {
    if (ids[kernel.id - 1] == 0) continue;
    kernel.id = ids[kernel.id - 1] = static_cast<int>(kernels.size()) + 1;
    if (kernel.parent) kernel.parent = ids[*kernel.parent - 1];
    if (kernel.kind != KernelKind::gpu) {
      kernel.threads.reset();
      kernel.source.clear();
      kernel.assembly.clear();
    }
    kernels.push_back(std::move(kernel));
  }
}

// Any region may hold the kernels that it concerns.
void disjoin(Profile& profile, const auto& concerns) {
  for (Kernel& kernel : profile.kernels)
    kernel.joinable = kernel.joinable && kernel.kind != KernelKind::region && !concerns(kernel);
}

void disagree(Profile& profile, const std::string& reason, const auto& concerns) {
  disjoin(profile, concerns);
  profile.warnings.push_back(
      {"passes-disagree", fmt::format("The program did different work in its passes: {}. So "
                                      "there is no rate. Record it without --pass, or make both "
                                      "runs do the same work.",
                                      reason)});
}

// No third pass can prove here that a program times itself, so its sign is enough: a hot
// function took no longer, though it has loads to simulate.
void check_agreement(Profile& profile) {
  std::vector<int> functions;
  std::map<int, Work> sums;
  std::set<std::optional<std::string>> folded;
  std::map<int, double> slowed;
  for (Kernel& kernel : profile.kernels) {
    const int top =
        functions.emplace_back(kernel.parent ? functions[*kernel.parent - 1] : kernel.id);
    if (kernel.device != 0 || kernel.kind == KernelKind::region) continue;
    sums[top] += kernel.self;
    if (kernel.name == cold_functions) folded.insert(kernel.module);
    if (const auto node = kernel.evidence.counters.extract(traffic_seconds))
      slowed[top] += node.mapped();
  }
  std::vector<int> uncounted;
  std::vector<int> not_slowed;
  for (const auto& [id, sum] : sums) {
    const double seconds = sum.thread_seconds.value_or(0);
    if (sum.samples < fewest_samples ||
        seconds < hot_share * profile.total.thread_seconds.value_or(0) ||
        profile.kernels[id - 1].name == "[unsampled]" || !profile.total.instructions)
      continue;
    if (!(sum.instructions > 0)) {
      if (!folded.contains(profile.kernels[id - 1].module)) uncounted.push_back(id);
    } else if (slowed[id] < 1.1 * seconds && sum.loads > 0.1 * *sum.instructions &&
               seconds > 0.2 * *profile.total.thread_seconds &&
               sum.system_seconds < 0.5 * sum.seconds.value_or(0)) {
      not_slowed.push_back(id);
    }
  }
  const auto within = [&](const std::vector<int>& ids) {
    return [&](const Kernel& kernel) {
      return std::ranges::count(ids, functions[kernel.id - 1]) != 0;
    };
  };
  if (!uncounted.empty()) {
    disagree(profile, short_name(profile.kernels[uncounted[0] - 1]) + " ran only in the first",
             within(uncounted));
  }
  if (not_slowed.empty()) return;
  disjoin(profile, within(not_slowed));
  profile.warnings.push_back(
      {"may-time-itself",
       fmt::format("{} took no longer in the traffic pass. It may run by the clock, so it has no "
                   "rate. Record it without --pass.",
                   short_name(profile.kernels[not_slowed[0] - 1]))});
}

Profile join_traffic(Profile& timed, Profile& counted) {
  const Work nothing = no_time(timed.total);
  for (Kernel& kernel : counted.kernels) {
    if (kernel.kind != KernelKind::region) kernel.self += nothing;
    for (SourceLine& line : kernel.source) line.seconds = nothing.seconds;
    for (AssemblyLine& line : kernel.assembly) line.seconds = nothing.seconds;
  }
  move_times(timed, counted);
  drop_emptied(timed.kernels);
  Union both;
  both.add(counted);
  both.add(timed);
  for (Kernel& kernel : both.sum.kernels) {
    if (kernel.kind != KernelKind::region && kernel.device == 0) kernel.self += nothing;
  }
  check_agreement(both.sum);
  return std::move(both.sum);
}

// The gpu pass measured a few launches of each shape.
double times_over(const Kernel& timed, const Kernel& measured, std::vector<std::string>& by_time) {
  if (timed.launches.size() == 1 && measured.launches.size() == 1 &&
      timed.launches[0].grid == measured.launches[0].grid && measured.calls > 0)
    return timed.calls.value_or(0) / *measured.calls;
  by_time.push_back(short_name(timed));
  return timed.self.seconds.value_or(0) / std::max(measured.self.seconds.value_or(0), 1e-9);
}

bool has_new_shape(const Kernel& timed, const Kernel& measured) {
  return std::ranges::any_of(measured.launches, [&](const Launches& launch) {
    return std::ranges::none_of(timed.launches,
                                [&](const Launches& each) { return may_be_among(launch, each); });
  });
}

void scale_up(Kernel& kernel, double times) {
  kernel.self = scaled_counts(kernel.self, times);
  if (times != 1) {
    kernel.self.method.flops = Method::sampled;
    for (auto& [level, method] : kernel.self.method.bytes) method = Method::sampled;
  }
  const auto scale = [&](auto&... figures) {
    ((figures = figures ? std::optional(*figures * times) : std::nullopt), ...);
  };
  for (ObjectUse& use : kernel.uses) {
    DeviceUse& device = use.device;
    for (double* bytes :
         {&use.loaded_bytes, &use.stored_bytes, &device.uniform_bytes, &device.accumulated_bytes})
      *bytes *= times;
    scale(device.sectors, device.ideal_sectors, device.wavefronts, device.ideal_wavefronts);
  }
  for (SourceLine& line : kernel.source)
    scale(line.seconds, line.fp64_instructions, line.idle_lanes);
  for (AssemblyLine& line : kernel.assembly) scale(line.seconds, line.executions);
  for (auto& [rank, work] : kernel.ranks) work = {0, work.flops * times};
  kernel.calls.reset();
  kernel.launches.clear();
}

Profile join_gpu(Profile& timed, Profile& measured) {
  Union both;
  both.add(timed);
  std::map<std::string, const Kernel*> launched;
  for (const Kernel& kernel : both.sum.kernels) {
    if (kernel.kind == KernelKind::gpu) launched[kernel.name] = &kernel;
  }
  std::vector<std::string> by_time;
  std::set<std::string> differing;
  std::vector<Kernel> kept;
  for (Kernel& kernel : measured.kernels) {
    if (kernel.kind != KernelKind::gpu || !launched.contains(kernel.name)) continue;
    if (has_new_shape(*launched[kernel.name], kernel)) differing.insert(kernel.name);
    scale_up(kernel, times_over(*launched[kernel.name], kernel, by_time));
    kernel.id = static_cast<int>(kept.size()) + 1;
    // Nsight Compute may spell the device's name in its own way. Its peaks stand in for roofs.
    const int device = launched[kernel.name]->device;
    std::vector<Roof>& roofs = both.sum.devices.at(device).roofs;
    if (roofs.empty()) roofs = measured.devices.at(kernel.device).roofs;
    kernel.device = device;
    kept.push_back(std::move(kernel));
  }
  if (!kept.empty())
    std::erase_if(timed.warnings, [](const Warning& each) { return each.id == "gpu-not-counted"; });
  measured.kernels = std::move(kept);
  measured.devices = both.sum.devices;
  measured.callers.clear();
  both.add(measured);
  if (!differing.empty()) {
    const std::string& name = *differing.begin();
    disagree(both.sum, name.substr(0, name.find('(')) + " had another launch shape",
             [&](const Kernel& kernel) { return differing.contains(kernel.name); });
  }
  if (!by_time.empty()) {
    both.sum.warnings.push_back(
        {"uneven-launches", fmt::format("{} had several launch shapes, so the counts are scaled "
                                        "up by time.",
                                        listed(by_time, 2))});
  }
  return std::move(both.sum);
}

}  // namespace

Profile join_passes(Profile earlier, Profile later) {
  const bool is_gpu = later.run.passes.front().name == "gpu";
  Profile joined = is_gpu ? join_gpu(earlier, later) : join_traffic(earlier, later);
  joined.job = earlier.job;
  joined.run = earlier.run;
  joined.run.passes.push_back(later.run.passes.front());
  joined.run.complete = earlier.run.complete && later.run.complete;
  for (const Profile* pass : {&earlier, &later}) {
    for (const Warning& warning : pass->warnings) {
      if (std::ranges::count(joined.warnings, warning.id, &Warning::id) == 0)
        joined.warnings.push_back(warning);
    }
  }
  // Where a process outlived the program, each pass ended in the middle of its work.
  if (!joined.run.complete || earlier.run.exit_status != later.run.exit_status ||
      std::ranges::count(joined.warnings, "process-outlived", &Warning::id) != 0) {
    disagree(
        joined,
        earlier.run.exit_status == later.run.exit_status
            ? "a pass was cut short"
            : fmt::format("it ended with status {}, then {}", earlier.run.exit_status.value_or(0),
                          later.run.exit_status.value_or(0)),
        [](const Kernel&) { return true; });
  }
  return joined;
}

}  // namespace rafter::merge
