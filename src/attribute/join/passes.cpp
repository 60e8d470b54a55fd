#include "attribute/join/passes.h"

#include <algorithm>
#include <utility>

#include "attribute/code/named_lines.h"
#include "attribute/join/launches.h"
#include "attribute/join/union.h"
#include "attribute/naming/rows.h"
#include "model/nesting.h"

namespace rafter::attribute {
namespace {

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
    renumber_launched(kernel, ids);
    if (kernel.kind != KernelKind::gpu) {
      kernel.threads.reset();
      kernel.source.clear();
      kernel.assembly.clear();
    }
    kernels.push_back(std::move(kernel));
  }
}

// The traffic pass lists all that might turn out to be hot.
void drop_cold_listings(std::vector<Kernel>& kernels, double least_seconds) {
  for (Kernel& kernel : kernels) {
    double seconds = 0;
    for (const AssemblyLine& line : kernel.assembly) seconds += line.seconds.value_or(0);
    for (const SourceLine& line :
         kernel.assembly.empty() ? kernel.source : std::vector<SourceLine>())
      seconds += line.seconds.value_or(0);
    if (seconds <= 0 || seconds < least_seconds) {
      kernel.source.clear();
      kernel.assembly.clear();
    } else if (kernel.kind != KernelKind::loop) {
      std::erase_if(kernel.source, [&](const SourceLine& line) {
        return line.seconds == 0 && line.line != kernel.line;
      });
    }
  }
}

Profile join_traffic(Profile& timed, Profile& counted) {
  const Work nothing = no_time(timed.total);
  LineTexts texts = texts_in(timed);
  texts.merge(texts_in(counted));
  for (Kernel& kernel : counted.kernels) {
    if (kernel.kind != KernelKind::region || timed.job.has_timed_regions) {
      kernel.self += nothing;
    } else if (nothing.seconds) {
      add_warning(timed.warnings,
                  {"regions-not-timed",
                   "The regions have no times, because the time pass was sampled from outside the "
                   "program. Record with --sampler timer, or in the default mode."});
    }
    for (SourceLine& line : kernel.source) line.seconds = nothing.seconds;
    for (AssemblyLine& line : kernel.assembly) line.seconds = nothing.seconds;
  }
  move_times(timed, counted);
  if (nothing.seconds)
    drop_cold_listings(counted.kernels, least_listed_share * *timed.total.seconds);
  drop_emptied(timed.kernels);
  Union both;
  both.add(counted);
  both.add(timed);
  for (Kernel& kernel : both.sum.kernels) {
    if (kernel.kind != KernelKind::region && kernel.device == 0) kernel.self += nothing;
  }
  add_named_lines(both.sum, texts);
  return std::move(both.sum);
}

void scale_details(Kernel& kernel, double times) {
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

// A profile of format 5 has the work only of all the launches together.
std::vector<Launches> measured_launches(const Kernel& kernel) {
  if (!kernel.launches.empty() && kernel.launches.front().work) return kernel.launches;
  Launches all = kernel.launches.size() == 1 ? kernel.launches.front() : Launches();
  return {{all.grid, all.block, kernel.calls.value_or(1), kernel.self.seconds, std::nullopt,
           kernel.self}};
}

Profile join_gpu(Profile& timed, Profile& measured) {
  Union both;
  both.add(timed);
  std::map<std::string, const Kernel*> launched;
  for (const Kernel& kernel : both.sum.kernels) {
    if (kernel.kind == KernelKind::gpu) launched[kernel.name] = &kernel;
  }
  LaunchScaler scaler;
  std::vector<Kernel> kept;
  for (Kernel& kernel : measured.kernels) {
    if (kernel.kind != KernelKind::gpu || !launched.contains(kernel.name)) continue;
    const Kernel& all = *launched[kernel.name];
    const std::vector<Launches> few = measured_launches(kernel);
    std::tie(kernel.self, kernel.calls, kernel.launches) =
        std::tuple(Work(), all.calls, all.launches);
    for (const Launches& shape : all.launches) kernel.self += scaler.counts_of(kernel, shape, few);
    scale_details(kernel, scaler.finish(kernel, few));
    kernel.id = static_cast<int>(kept.size()) + 1;
    // Nsight Compute may spell the device's name in its own way.
    add_missing_roofs(both.sum.devices.at(all.device), measured.devices.at(kernel.device).roofs);
    kernel.device = all.device;
    kept.push_back(std::move(kernel));
  }
  if (!kept.empty())
    std::erase_if(timed.warnings, [](const Warning& each) { return each.id == "gpu-not-counted"; });
  measured.kernels = std::move(kept);
  measured.devices = both.sum.devices;
  measured.callers.clear();
  both.add(measured);
  scaler.report(both.sum);
  return std::move(both.sum);
}

}  // namespace

Profile join_passes(Profile earlier, Profile later, const Recount& recount) {
  const bool is_gpu = later.run.passes.front().kind == PassKind::gpu;
  Profile joined = is_gpu ? join_gpu(earlier, later) : join_traffic(earlier, later);
  joined.job = earlier.job;
  joined.run = earlier.run;
  joined.run.passes.push_back(later.run.passes.front());
  joined.run.threads = std::max(earlier.run.threads, later.run.threads);
  joined.run.complete = earlier.run.complete && later.run.complete;
  for (const Profile* pass : {&earlier, &later}) {
    for (const Warning& warning : pass->warnings) {
      if (warning.id != "nothing-selected" || joined.kernels.empty())
        add_warning(joined.warnings, warning);
    }
  }
  check_endings(joined, earlier.run, later.run);
  if (!is_gpu) check_work(joined, later.job.may_read_clock, recount);
  if (!is_gpu) name_rows(joined);
  return joined;
}

}  // namespace rafter::attribute
