#include "import/join/traces.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "steps/cards.h"
#include "steps/explainer.h"
#include "steps/trace/captures.h"

namespace rafter::import {
namespace {

constexpr std::size_t most_slices = 20'000;

void lend_captures(Readings& readings, std::vector<Warning>& warnings) {
  std::vector<steps::Trace*> traces;
  for (const Reading& reading : readings) {
    if (!reading.traces.empty()) traces.push_back(reading.traces.front().get());
  }
  const std::vector<bool> used = steps::link_captures(traces);
  std::vector<bool> lends;
  lends.reserve(traces.size());
  const auto is_linked = [](const steps::Activity& each) { return each.origin != steps::none; };
  for (std::size_t index = 0; const steps::Trace* trace : traces) {
    // A rank that replays its own capture is still a part of the job.
    lends.push_back(used[index++] &&
                    (std::ranges::count(traces, trace->rank, &steps::Trace::rank) > 1 ||
                     std::ranges::none_of(trace->activities, is_linked)));
  }
  for (std::size_t index = 0; Reading& reading : readings) {
    if (!reading.traces.empty() && (lends[index++] || reading.entries.empty())) reading = {};
  }
  std::erase_if(readings, [](const Reading& reading) { return reading.file.empty(); });
  if (readings.empty()) {
    throw Error(ExitStatus::bad_input, "the trace has the capture of a graph, but no GPU kernel",
                "import it together with a trace in which the graph is replayed");
  }
  if (std::ranges::count(used, true) == 0) return;
  warnings.push_back({"graphs-matched",
                      "A graph's operators are those of a capture that launched the same kernels. "
                      "Their shapes hold only if it is the capture of that graph."});
}

void add_rank(Reading& job, Reading rank) {
  std::map<std::pair<Machine, std::string>, int> known;
  for (int index = 0; const Entry& entry : job.entries)
    known[{entry.machine, entry.name}] = index++;
  std::vector<int> numbers;
  for (Entry& entry : rank.entries) {
    const auto [place, added] = known.try_emplace({entry.machine, entry.name}, job.entries.size());
    numbers.push_back(place->second);
    if (added) {
      job.entries.push_back(std::move(entry));
      continue;
    }
    Entry& sum = job.entries[place->second];
    rafter::add_known(sum.calls, entry.calls);
    for (const Launches& launches : entry.launches) add_launches(sum.launches, launches);
    if (entry.figures.empty()) sum.figures.clear();
    if (!sum.figures.empty()) sum.figures.at("seconds").value += entry.figures.at("seconds").value;
  }
  renumber_rows(rank, numbers);
  job.traces.push_back(rank.traces.front());
  job.devices.merge(rank.devices);
  std::ranges::move(rank.warnings, std::back_inserter(job.warnings));
}

// As in a recording of several ranks, a row's seconds are those of one, and its work that of all.
void share_among_ranks(const Reading& job, Profile& profile) {
  std::map<int, std::set<int>> ranks_of_device;
  for (const auto& trace : job.traces) {
    profile.job.ranks.push_back({*trace->rank});
    profile.job.size = trace->ranks;
    for (const steps::Activity& activity : trace->activities) {
      if (activity.row == steps::none) continue;
      Kernel& kernel = profile.kernels[trace->rows[activity.row].kernel - 1];
      kernel.ranks[*trace->rank].seconds += activity.end - activity.start;
      ranks_of_device[kernel.device].insert(*trace->rank);
    }
  }
  std::ranges::sort(profile.job.ranks, {}, &Rank::number);
  for (const auto& [device, ranks] : ranks_of_device)
    profile.devices[device].copies = static_cast<int>(ranks.size());
  const auto share = [&](Work& work, int device) {
    work.thread_seconds = work.seconds;
    if (work.seconds) *work.seconds /= profile.devices[device].copies;
  };
  for (Kernel& kernel : profile.kernels) {
    // Another tool's counts go with that tool's time.
    if (!kernel.ranks.empty() && (kernel.op || (!kernel.self.flops && kernel.self.bytes.empty())))
      share(kernel.self, kernel.device);
  }
  if (!profile.total.flops && profile.total.bytes.empty()) share(profile.total, 0);
}

}  // namespace

void renumber_rows(Reading& reading, const std::vector<int>& numbers) {
  for (const auto& trace : reading.traces) {
    for (steps::Trace::Row& row : trace->rows) row.kernel = numbers[row.kernel];
  }
}

void gather_traces(Readings& readings, std::vector<Warning>& warnings) {
  if (std::ranges::all_of(readings, [](const Reading& each) { return each.traces.empty(); }))
    return;
  lend_captures(readings, warnings);
  Readings kept;
  std::optional<std::size_t> job;
  std::set<int> ranks;
  for (Reading& reading : readings) {
    const bool is_new_rank = !reading.traces.empty() && reading.traces[0]->rank &&
                             ranks.insert(*reading.traces[0]->rank).second;
    if (is_new_rank && job) {
      add_rank(kept[*job], std::move(reading));
      continue;
    }
    if (is_new_rank) job = kept.size();
    kept.push_back(std::move(reading));
  }
  readings = std::move(kept);
}

void explain_traces(Readings& readings, Profile& profile) {
  if (std::ranges::all_of(readings, [](const Reading& each) { return each.traces.empty(); }))
    return;
  steps::Catalog catalog;
  catalog.add_users_table();
  steps::Explainer explainer(profile, catalog);
  std::set<int> explained;
  for (Reading& reading : readings) {
    // Of two runs on one kind of GPU, the first is kept.
    if (reading.traces.empty() || reading.traces[0]->rows.empty() ||
        !explained.insert(profile.kernels[reading.traces[0]->rows[0].kernel - 1].device).second)
      continue;
    for (const auto& trace : reading.traces) {
      if (trace->activities.empty()) continue;
      const std::size_t first = profile.gpus.size();
      if (reading.traces.size() == 1) trace->rank.reset();
      trace->process = trace->rank;
      explainer.add(*trace, trace->activities.front().start,
                    most_slices / reading.traces.size() + 1);
      for (const GpuTime& gpu : std::span(profile.gpus).subspan(first))
        steps::add_data_sheet(profile.devices[gpu.device], trace->memory_bytes);
    }
    if (reading.traces.size() > 1) share_among_ranks(reading, profile);
  }
  for (const GpuTime& gpu : profile.gpus)
    profile.devices[gpu.device].copies =
        static_cast<int>(std::ranges::count(profile.gpus, gpu.device, &GpuTime::device));
}

}  // namespace rafter::import
