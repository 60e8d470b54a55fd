#include "collect/sampling/time_ledger.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace rafter::collect {
namespace {

constexpr double window_seconds = 0.01;
// A sample at the end of a long system call reaches this far back.
constexpr std::int64_t open_windows = 500;

std::int64_t window_of(double time) { return std::llround(std::floor(time / window_seconds)); }
double start_of(std::int64_t window) { return static_cast<double>(window) * window_seconds; }

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

constexpr double least_work_seconds = 1e-3;  // of a thread that no sample saw

// Rafter's own work has its share of the time in which any thread ran.
double without_overhead(std::span<const Stint> stints, double length, double overhead) {
  double running = overhead;
  for (const Stint& stint : stints) running += stint.cpu_seconds;
  return overhead > 0 ? length - std::min(length, running) * (overhead / running) : length;
}

}  // namespace

TimeLedger::TimeLedger(CallPaths& paths, Ranks& ranks)
    : paths_(paths),
      ranks_(ranks),
      unsampled_(paths.place({})),
      cpus_(launch::allowed_cpus()),
      closed_until_(launch::monotonic_seconds()) {}

void TimeLedger::book(const PlacedPath& path, const AddressTime& time) {
  if (!path.selected) return;
  facts_.by_region[path.region] += time;
  facts_.by_address[path.leaf] += time;
  if (path.region != 0)
    facts_.in_region[{path.region, path.leaf}] += time.thread_seconds + time.waiting_seconds;
  paths_.nodes()[path.id].time += time;
  PlaceTimes& place = facts_.by_place[path.place];
  place.by_address[path.leaf] += time;
  if (path.place != 0) place.path_seconds[path.id] += time.seconds;
}

void TimeLedger::restart(double time) {
  begin_ = closed_until_ = time;
  facts_ = {};
  windows_.clear();
  overheads_.clear();
  queued_.clear();
  for (CallPaths::Node& node : paths_.nodes()) {
    node.time = {};
    node.work = 0;
  }
  for (auto& [id, thread] : threads_) thread = {.last = thread.last};
}

void TimeLedger::note_first_thread(int process, const PlacedPath& path) {
  if (unsampled_.selected) return;
  if (paths_.nodes()[path.id].selected) {
    selected_processes_.insert(process);
  } else {
    selected_processes_.erase(process);
  }
}

void TimeLedger::add(const Sample& sample, PlacedPath path) {
  cpu_seconds_ += sample.cpu_seconds + sample.overhead_seconds;
  system_seconds_ += sample.system_seconds;
  const std::optional<int> rank = ranks_.of_process(sample.process);
  if (!rank) {
    faults_left_out_ += sample.page_faults;
    return;
  }
  first_seen_ = std::min(first_seen_, sample.time);
  if (sample.thread == sample.process) note_first_thread(sample.process, path);
  path.selected = path.selected ||
                  (path.role == TeamRole::none && selected_processes_.contains(sample.process));
  if (sample.time > latest_.time) latest_ = sample;
  Thread& thread = threads_[sample.thread];
  if (!sample.is_traced || !thread.last) thread.last = path;
  if (sample.family != 0) families_[sample.family] = path;
  path.selected = path.selected && covers(sample.time);
  if (path.in_mpi && path.selected) facts_.in_mpi[*rank] += sample.cpu_seconds;
  if (path.spinning) {
    book(path, {.waiting_seconds = sample.cpu_seconds, .page_faults = sample.page_faults});
  } else {
    book(path, {.thread_seconds = sample.cpu_seconds,
                .page_faults = sample.page_faults,
                .samples = sample.samples});
    if (path.selected && sample.samples > 0 && thread.seen.insert(path.leaf).second)
      ++facts_.by_address[path.leaf].threads;
    thread.cpu_seconds += sample.cpu_seconds + sample.overhead_seconds;
    if (path.selected && (sample.samples > 0 || thread.cpu_seconds >= least_work_seconds) &&
        !std::exchange(thread.has_worked, true))
      ++facts_.threads;
  }

  const double length = sample.cpu_seconds + sample.overhead_seconds;
  if (length <= 0) return;
  const double end = std::max(sample.time, closed_until_ + 1e-6);
  const double begin = std::max(end - length, closed_until_);
  for (std::int64_t window = window_of(begin); window <= window_of(end); ++window) {
    const double overlap = std::min(end, start_of(window + 1)) - std::max(begin, start_of(window));
    const double share = overlap / (end - begin);
    if (!(share > 0)) continue;
    windows_[window].push_back({sample.process, sample.thread, path, share * sample.cpu_seconds,
                                share * sample.system_seconds, share * sample.doubtful_seconds,
                                *rank});
    overheads_[window] += share * sample.overhead_seconds;
  }
  close_windows(window_of(latest_.time) - open_windows, latest_.time);
}

void TimeLedger::extend(Sample sample) {
  const auto family = families_.find(sample.family);
  sample.samples = 0;
  sample.family = 0;
  add(sample, threads_[sample.thread].last.value_or(family != families_.end() ? family->second
                                                                              : unsampled_));
}

void TimeLedger::end_thread(const Sample& sample) {
  extend(sample);
  threads_.erase(sample.thread);
}

void TimeLedger::note_blocked(double time, const PlacedPath& path) {
  blocked_at_[window_of(time)] = path;
  close_windows(window_of(time) - open_windows, time);
}

void TimeLedger::note_queued(int thread, double begin, double end) {
  begin = std::max(begin, closed_until_);
  for (std::int64_t window = window_of(begin); begin < end && window <= window_of(end); ++window)
    queued_[window][thread] +=
        std::min(end, start_of(window + 1)) - std::max(begin, start_of(window));
}

void TimeLedger::book_by_rank(std::vector<Stint>& stints, double length) {
  std::ranges::stable_sort(stints, {}, &Stint::rank);
  for (auto first = std::ranges::lower_bound(stints, 0, {}, &Stint::rank); first != stints.end();) {
    const std::span own(first, std::ranges::upper_bound(stints, first->rank, {}, &Stint::rank));
    share_wall_time(own, length, cpus_);
    for (const Stint& stint : own) {
      if (!stint.path.selected || stint.wall_seconds <= 0) continue;
      facts_.rank_seconds[stint.path.leaf][stint.rank] += stint.wall_seconds;
      facts_.by_place[stint.path.place].rank_seconds[stint.path.leaf][stint.rank] +=
          stint.wall_seconds;
      facts_.region_rank_seconds[stint.path.region][stint.rank] += stint.wall_seconds;
    }
    first += std::ssize(own);
  }
}

void TimeLedger::close_windows(std::int64_t before, double end) {
  // Only the last windows are known to come after the last sample.
  const double last_seen = start_of(before) >= end ? latest_.time : end;
  for (std::int64_t window = window_of(closed_until_); window < before; ++window) {
    const double until = std::min(end, start_of(window + 1));
    if (until <= closed_until_) continue;
    std::vector<Stint>& stints = windows_[window];
    const double length = without_overhead(stints, until - closed_until_, overheads_[window]);
    double idle = share_wall_time(stints, length, cpus_);
    double queued = 0;
    for (const auto& [thread, seconds] : queued_[window])
      queued = std::max(queued, std::min(idle, seconds));
    idle -= queued;
    if (covers(until)) facts_.queued_seconds += queued;
    for (const Stint& stint : stints) {
      if (stint.wall_seconds <= 0) continue;
      const double scale = stint.wall_seconds / stint.cpu_seconds;
      book(stint.path, {.seconds = stint.wall_seconds,
                        .system_seconds = scale * stint.system_seconds,
                        .doubtful_seconds = scale * stint.doubtful_seconds});
    }
    book_by_rank(stints, length);
    const bool is_launchers =
        ranks_.surrounds_launcher() && (until < first_seen_ || until > last_seen);
    // The program is looked at only once it has been quiet for a few windows.
    blocked_at_.erase(blocked_at_.begin(), blocked_at_.lower_bound(window - 2));
    const bool is_placed = !blocked_at_.empty() && blocked_at_.begin()->first <= window + 4;
    if (idle > 0 && covers(until) && !is_launchers)
      book(is_placed ? blocked_at_.begin()->second : unsampled_, {.blocked_seconds = idle});
    windows_.erase(window);
    overheads_.erase(window);
    queued_.erase(window);
    closed_until_ = until;
  }
}

void TimeLedger::rescale(const std::function<void(AddressTime&)>& change) {
  for (auto& [address, time] : facts_.by_address) change(time);
  for (auto& [region, time] : facts_.by_region) change(time);
  for (auto& [id, place] : facts_.by_place) {
    for (auto& [address, time] : place.by_address) change(time);
  }
  for (CallPaths::Node& node : paths_.nodes()) change(node.time);
}

// With many more threads than CPUs, a sample stands for time that was spent long before it, in
// windows that then seem idle.
void TimeLedger::fit_to_cpus(double wall_seconds) {
  AddressTime sum;
  for (const auto& [address, time] : facts_.by_address) sum += time;
  const double longer =
      sum.seconds > 0 ? std::max(1.0, sum.thread_seconds / cpus_ / sum.seconds) : 1;
  const double most_blocked = std::max(0.0, wall_seconds - cpu_seconds_ / cpus_);
  const double shorter =
      sum.blocked_seconds > most_blocked ? most_blocked / sum.blocked_seconds : 1;
  rescale([&](AddressTime& time) {
    time.seconds *= longer;
    time.system_seconds *= longer;
    time.doubtful_seconds *= longer;
    time.blocked_seconds *= shorter;
  });
}

void TimeLedger::reconcile(const rusage& usage) {
  AddressTime sum;
  for (const auto& [address, time] : facts_.by_address) sum += time;
  const double system = seconds_of(usage.ru_stime);
  const double missing = seconds_of(usage.ru_utime) + system - cpu_seconds_;
  const double not_blocked = std::clamp(missing, 0.0, sum.blocked_seconds);
  const double blocked_scale = not_blocked > 0 ? 1 - not_blocked / sum.blocked_seconds : 1;
  // System time that was inferred from gaps between samples can be the hypervisor's. The kernel's
  // figure caps it, unless that leaves out children which nobody waited for.
  const bool is_whole = missing > -0.25 * cpu_seconds_;
  const double system_scale = is_whole && system_seconds_ > system ? system / system_seconds_ : 1;
  rescale([&](AddressTime& time) {
    time.blocked_seconds *= blocked_scale;
    time.system_seconds *= system_scale;
  });

  const auto faults = static_cast<double>(usage.ru_minflt + usage.ru_majflt);
  AddressTime rest{.page_faults = std::max(0.0, faults - faults_left_out_ - sum.page_faults)};
  if (missing > 0) {
    rest.seconds = not_blocked;
    rest.thread_seconds = missing;
    rest.system_seconds = not_blocked * std::clamp((system - system_seconds_) / missing, 0.0, 1.0);
  }
  book(unsampled_, rest);
}

TimeFacts TimeLedger::finish(const launch::Ending& ending) {
  closed_until_ = std::max(closed_until_, ending.start);
  close_windows(window_of(ending.end) + 1, ending.end);
  if (unsampled_.selected && ending.has_status && begin_ <= ending.start) reconcile(ending.usage);
  if (facts_.threads > cpus_) fit_to_cpus(ending.end - ending.start);
  facts_.threads = std::max(facts_.threads, 1);
  return std::move(facts_);
}

}  // namespace rafter::collect
