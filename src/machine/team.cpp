#include "machine/team.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ctime>
#include <system_error>

#include "base/error.h"

namespace rafter::machine {
namespace {

// Shorter than a scheduler's time slice, so that some runs are undisturbed on a busy machine too.
constexpr std::chrono::milliseconds run_time{1};
constexpr int runs = 3;

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

bool pin_to(int cpu) {
  std::vector<cpu_set_t> set(cpu / CPU_SETSIZE + 1);
  const std::size_t bytes = set.size() * sizeof(cpu_set_t);
  CPU_SET_S(cpu, bytes, set.data());
  return sched_setaffinity(0, bytes, set.data()) == 0;
}

}  // namespace

Team::Team(const Topology& topology, int threads, std::size_t workspace_bytes)
    : members_(threads), gate_(threads + 1) {
  for (Member& member : members_) {
    member.memory = map_data(workspace_bytes);
    member.workspace.data = member.memory.get();
  }
  try {
    for (int thread = 0; thread < threads; ++thread) {
      threads_.emplace_back(&Team::serve, this, thread, topology.cpus[thread].number);
    }
  } catch (const std::system_error& error) {
    dismiss();
    throw Error(ExitStatus::own_failure,
                fmt::format("cannot start {} threads to measure the roofs: {}", threads,
                            error.code().message()),
                "raise the limit on processes, or allow fewer CPUs with taskset");
  }
  run([&](std::size_t, Workspace& workspace) {
    std::memset(workspace.data, 0x3f, workspace_bytes);
  });
}

Team::~Team() { dismiss(); }

void Team::dismiss() {
  job_ = nullptr;
  // This arrives for the threads that could not be started, too.
  (void)gate_.arrive(static_cast<std::ptrdiff_t>(1 + members_.size() - threads_.size()));
}

void Team::serve(std::size_t thread, int cpu) {
  if (!pin_to(cpu)) pinned_ = false;
  Member& member = members_[thread];
  for (gate_.arrive_and_wait(); job_ != nullptr; gate_.arrive_and_wait()) {
    const double wall_start = seconds_on(CLOCK_MONOTONIC);
    const double cpu_start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    (*job_)(thread, member.workspace);
    member.cpu_seconds += seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_start;
    member.wall_seconds += seconds_on(CLOCK_MONOTONIC) - wall_start;
    gate_.arrive_and_wait();
  }
}

void Team::run(const std::function<void(std::size_t, Workspace&)>& job) {
  job_ = &job;
  gate_.arrive_and_wait();
  gate_.arrive_and_wait();
}

// Spins, because waking from sleep takes a good part of a run.
void Team::meet() {
  const std::size_t all_here = (arrivals_++ / members_.size() + 1) * members_.size();
  while (arrivals_ < all_here) {
  }
}

double Team::rate(const Benchmark& benchmark) {
  struct Span {
    Clock::time_point start;
    Clock::time_point end;
    double amount = 0;
  };
  std::vector<std::array<Span, runs>> spans(members_.size());
  run([&](std::size_t thread, Workspace& workspace) {
    for (double done = 0; done < benchmark.warm_up_amount;) done += benchmark.step(workspace);
    // Threads run for equal times, not equal amounts, so slow cores do not hold fast ones back.
    for (Span& result : spans[thread]) {
      meet();
      Span span{.start = Clock::now()};
      do {
        span.amount += benchmark.step(workspace);
        span.end = Clock::now();
      } while (span.end - span.start < run_time);
      result = span;
    }
  });
  double best = 0;
  for (int index = 0; index < runs; ++index) {
    Span all{Clock::time_point::max(), Clock::time_point::min()};
    for (const auto& of_thread : spans) {
      const Span& span = of_thread[index];
      all = {std::min(all.start, span.start), std::max(all.end, span.end),
             all.amount + span.amount};
    }
    best = std::max(best, all.amount / std::chrono::duration<double>(all.end - all.start).count());
  }
  return best;
}

double Team::cpu_share() const {
  double share = 1;
  for (const Member& member : members_) {
    share = std::min(share, member.cpu_seconds / member.wall_seconds);
  }
  return share;
}

}  // namespace rafter::machine
