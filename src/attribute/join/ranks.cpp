#include "attribute/join/ranks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/error.h"
#include "counters/formulas.h"
#include "model/names.h"

namespace rafter::attribute {
namespace {

constexpr int most_timelines = 16;
constexpr double fewest_rank_samples = 50;

// From the sum over the ranks to wall time. Blocked time is their mean.
void rescale(Work& work, double scale, double parts) {
  if (work.seconds) *work.seconds *= scale;
  if (work.system_seconds) *work.system_seconds *= scale;
  if (work.doubtful_seconds) *work.doubtful_seconds *= scale;
  if (work.blocked_seconds) *work.blocked_seconds /= parts;
}

// Counts that only some ranks have would be divided by the times of all.
bool lacks_counts(const Profile& part, const Profile& sum) {
  return part.total.flops.has_value() != sum.total.flops.has_value() ||
         part.total.seconds.has_value() != sum.total.seconds.has_value();
}

std::string bytes_figure(Level level) { return fmt::format("bytes.{}", name_of(level)); }

}  // namespace

void RankSum::add_run(const Profile& part) {
  Run& run = union_.sum.run;
  Job& job = union_.sum.job;
  if (parts_ == 1) {
    std::tie(run, job) = std::pair(part.run, part.job);
    return;
  }
  job.ranks.insert(job.ranks.end(), part.job.ranks.begin(), part.job.ranks.end());
  if (run.exit_status.value_or(0) == 0) run.exit_status = part.run.exit_status;
  if (!run.signal) run.signal = part.run.signal;
  run.complete = run.complete && part.run.complete;
  add_known(run.threads, part.run.threads);
  run.footprint_bytes = std::max(run.footprint_bytes, part.run.footprint_bytes);
  for (std::size_t index = 0; index < std::min(run.passes.size(), part.run.passes.size()); ++index)
    run.passes[index].seconds = std::max(run.passes[index].seconds, part.run.passes[index].seconds);
}

// Every rank of a node has read the same counters, and the one that ran longest has seen the most.
// So a part keeps only what it adds to that.
void RankSum::count_sockets_once(Profile& part) {
  if (part.job.ranks.empty()) return;
  const auto keep_excess = [&](const std::string& name, double& value) {
    double& most = socket_readings_[name][part.job.ranks.front().host];
    const double before = std::exchange(most, std::max(most, value));
    value = most - before;
  };
  for (const Origin& origin : part.evidence.origins) {
    if (!origin.socket_wide) continue;
    if (origin.figure == "joules" && part.total.joules) keep_excess("joules", *part.total.joules);
    for (auto& [level, bytes] : part.total.bytes) {
      if (origin.figure == bytes_figure(level)) keep_excess(origin.figure, bytes);
    }
  }
  for (auto& [name, count] : part.evidence.counters) {
    const counters::Formulas& formulas = counters::Formulas::named("cpu");
    const auto counter = formulas.counter(name);
    if (counter && formulas.is_socket_wide(*counter)) keep_excess(name, count);
  }
}

// The traffic of some nodes is not that of the job.
void RankSum::drop_partial_sockets() {
  Profile& sum = union_.sum;
  for (const auto& [name, by_host] : socket_readings_) {
    if (std::ssize(by_host) >= sum.devices.front().copies) continue;
    if (name == "joules") sum.total.joules.reset();
    std::erase_if(sum.total.bytes, [&](auto& bytes) { return name == bytes_figure(bytes.first); });
    std::erase_if(sum.evidence.origins, [&](const Origin& each) { return each.figure == name; });
    sum.evidence.counters.erase(name);
  }
}

void RankSum::add(Profile part) {
  if (++parts_ == 1) only_ = part;
  if (parts_ == 2) only_.reset();
  add_run(part);
  count_sockets_once(part);
  node_types_.insert(part.job.node_type);
  if (parts_ > 1 && lacks_counts(part, union_.sum)) {
    part.warnings.push_back({"passes-disagree",
                             "Some ranks have counts or times that others lack, so there is no "
                             "rate. Merge only those that were recorded whole."});
    is_uneven_ = true;
  }
  for (const Warning& warning : part.warnings) {
    auto noted =
        std::ranges::find(warnings_, warning.id, [](const Noted& each) { return each.first.id; });
    if (noted == warnings_.end()) noted = warnings_.insert(noted, {warning});
    ++noted->parts;
    for (const Rank& rank : part.job.ranks) noted->ranks.add(rank.number);
  }
  double in_mpi = 0;
  for (const Rank& rank : part.job.ranks) in_mpi = std::max(in_mpi, rank.mpi_seconds.value_or(0));
  longest_busy_ = std::max(longest_busy_, part.total.seconds.value_or(0) + in_mpi);
  for (std::size_t index = 1; index < part.devices.size(); ++index)
    gpus_[part.devices[index].name] += part.devices[index].copies;
  if (parts_ > most_timelines) part.timeline.clear();
  for (GpuTime& gpu : part.gpus) {
    if (parts_ > most_timelines) gpu.gaps.clear();
  }
  for (Kernel& kernel : part.kernels) {
    if (parts_ > most_timelines) kernel.slices.clear();
    if (kernel.device != 0 && !kernel.self.thread_seconds)
      kernel.self.thread_seconds = kernel.self.seconds;
  }
  const std::vector<int> ids = union_.add(part);
  longest_.resize(union_.sum.kernels.size());
  for (const Kernel& kernel : part.kernels) {
    double& longest = longest_[ids[kernel.id - 1] - 1];
    longest = std::max(longest, kernel.self.seconds.value_or(0));
  }
}

// The ranks' clocks are not compared. A kernel lasts as long as its slowest rank takes, where that
// is beyond the error of sampling, and as far as the run has room for it; otherwise their mean.
void RankSum::share_wall_time() {
  Profile& sum = union_.sum;
  const double parts = parts_;
  std::vector<double> excess;
  double all_excess = 0;
  for (const Kernel& kernel : sum.kernels) {
    const double mean = kernel.self.seconds.value_or(0) / parts;
    const double longest = longest_[kernel.id - 1];
    const double tick = kernel.self.samples > 0 ? mean * parts / *kernel.self.samples
                        : kernel.device == 0    ? longest
                                                : 0;
    const double noise = tick + std::sqrt(2 * std::log(parts) * mean * tick);
    excess.push_back(longest - mean > noise ? longest - mean : 0);
    if (kernel.device == 0 && kernel.kind != KernelKind::region) all_excess += excess.back();
  }
  const double room = longest_busy_ - sum.total.seconds.value_or(0) / parts;
  const double granted = all_excess > room ? std::max(room, 0.0) / all_excess : 1;
  Work total;
  for (Kernel& kernel : sum.kernels) {
    const double seconds = kernel.self.seconds.value_or(0);
    const double extra = (kernel.device == 0 ? granted : 1) * excess[kernel.id - 1];
    const double scale = 1 / parts + (seconds > 0 ? extra / seconds : 0);
    rescale(kernel.self, scale, parts);
    for (SourceLine& line : kernel.source) {
      if (line.seconds) *line.seconds *= scale;
    }
    for (AssemblyLine& line : kernel.assembly) {
      if (line.seconds) *line.seconds *= scale;
    }
    kernel.joinable = kernel.joinable && !is_uneven_;
    if (kernel.device == 0 && kernel.kind != KernelKind::region) total += kernel.self;
  }
  const double scale = sum.total.seconds > 0 ? total.seconds.value_or(0) / *sum.total.seconds : 0;
  for (CallNode& node : sum.callers)
    rescale(node.self, node.device == 0 ? scale : 1 / parts, parts);
  rescale(sum.total, scale, parts);
  sum.total.system_seconds = total.system_seconds;
}

void RankSum::share_devices() {
  Profile& sum = union_.sum;
  std::map<std::string, int> hosts;
  std::set<std::string> gpus;
  for (const Rank& rank : sum.job.ranks) {
    hosts[rank.host] = rank.neighbours;
    if (rank.gpu) gpus.insert(*rank.gpu);
  }
  double neighbours = 0;
  for (const auto& [host, count] : hosts) neighbours += count;
  Device& cpu = sum.devices.front();
  cpu.copies = std::max(static_cast<int>(hosts.size()), 1);
  cpu.crowding = std::max(
      neighbours / static_cast<double>(std::max<std::size_t>(sum.job.ranks.size(), 1)), 1.0);
  for (Device& device : std::span(sum.devices).subspan(1)) {
    // Ranks may take turns on one GPU.
    device.copies = std::max(gpus_[device.name] * static_cast<int>(gpus.size()) / parts_, 1);
  }
  if (node_types_.size() == 1) return;
  cpu.roofs.clear();
  cpu.latencies.clear();
  sum.job.node_type = "several";
  std::erase_if(warnings_, [](const Noted& noted) { return noted.first.id == "no-roofs"; });
  sum.warnings.push_back({"other-machine",
                          "There are no roofs, because the ranks ran on different kinds of node. "
                          "Merge the files of each kind apart."});
}

void RankSum::add_warnings() {
  Profile& sum = union_.sum;
  for (auto& [warning, ranks, parts] : warnings_) {
    if (warning.id == "few-samples" && sum.total.samples >= fewest_rank_samples) continue;
    if (parts < parts_) warning.text = fmt::format("Rank {}: {}", ranks.text(), warning.text);
    sum.warnings.push_back(warning);
  }
  if (parts_ <= most_timelines || sum.timeline.empty()) return;
  sum.warnings.push_back(
      {"timeline-cut", fmt::format("The timeline holds only the first {} ranks. Merge fewer files "
                                   "to see that of others.",
                                   most_timelines)});
}

Profile RankSum::finish() {
  if (parts_ == 0)
    throw Error(ExitStatus::bad_input, "every file is damaged", "copy or record them again");
  if (only_) return std::move(*only_);
  share_wall_time();
  share_devices();
  drop_partial_sockets();
  add_warnings();
  return std::move(union_.sum);
}

}  // namespace rafter::attribute
