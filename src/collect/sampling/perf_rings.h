// The kernel's performance events for a process and all that it starts, one ring for each CPU.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "base/descriptor.h"
#include "symbols/unwind_rules.h"

namespace rafter::collect {

struct PerfEvent {
  enum class Kind { tick, faults, counter, mapping, fork, exec, exit, switch_in, switch_out, lost };
  Kind kind = Kind::lost;
  int process = 0;
  int thread = 0;
  int cpu = 0;
  std::uint64_t time_ns = 0;
  bool in_kernel = false;
  bool is_preempted = false;     // of `switch_out`
  symbols::Registers registers;  // the program's; of `faults`, only the program counter
  std::string bytes;             // a tick's stack, or a mapping's path
  std::uint64_t begin = 0;       // of a mapping
  std::uint64_t size = 0;        // of a mapping; how many were lost; a sampled load's cycles
  std::uint64_t offset = 0;
  int parent = 0;   // the process that forked
  int counter = 0;  // the index of the one that overflowed
};

// Sampled for the program, and for all that it starts, from its next `exec` on.
perf_event_attr sampled_event(std::uint32_t type, std::uint64_t config, std::uint64_t period,
                              bool with_kernel);
Descriptor open_event(perf_event_attr event, pid_t process, int cpu);

// The locked memory that rings need is allowed for each user, so the ranks of a node share it.
struct RingBudget {
  static RingBudget own();

  // The largest ring that this process should have on each CPU that it may run on.
  std::size_t ring_bytes() const;
  // It may yet move to another CPU. A ring of one page there counts what is lost.
  bool is_meant_for(int cpu) const;

  int cpus = 1;  // of the node
  std::vector<int> allowed;
  int ranks = 1;              // on the node
  std::size_t own_bytes = 0;  // `ulimit -l`, which each process has on top of its share
};

class PerfRings {
 public:
  static constexpr std::uint64_t tick_ns = 997'000;  // no multiple of a round period
  static constexpr std::uint64_t faults_per_event = 32;

  enum class From { next_exec, now };
  // Null, with `errno` set, if it is not allowed.
  static std::unique_ptr<PerfRings> open(pid_t process, From from = From::next_exec);

  struct Counter {
    perf_event_attr event;  // from sampled_event()
    std::vector<int> cpus;  // that have it; empty for all
  };
  // Likewise, with the overflows of `counters` in place of ticks and faults.
  static std::unique_ptr<PerfRings> open(pid_t process, const std::vector<Counter>& counters);
  PerfRings(const PerfRings&) = delete;
  ~PerfRings();

  // Otherwise a tick that finds the thread in the kernel is skipped.
  bool sees_kernel() const { return sees_kernel_; }

  // In order of time. Unless `last`, holds back those that another CPU's may yet precede.
  std::vector<PerfEvent> take(bool last);

  // The program's seconds on a CPU, and what each counter there counted in how many of them.
  struct Tally {
    struct Count {
      double value = 0;
      double seconds = 0;
      bool was_throttled = false;  // the kernel stopped it at times, and `seconds` do not show that
    };
    double seconds = 0;
    std::map<int, Count> counts;
  };
  std::vector<Tally> tallies();

 private:
  struct Ring {
    int cpu = 0;
    Descriptor leader;
    std::map<int, Descriptor> followers;  // which write into the leader's ring
    perf_event_mmap_page* page = nullptr;
    std::size_t bytes = 0;
    std::set<int> throttled;  // of the followers
    std::vector<Descriptor> of_other_threads;
  };

  PerfRings(bool sees_kernel, std::size_t ring_bytes);
  bool attach(pid_t process, perf_event_attr leader, const std::vector<Counter>& followers,
              const RingBudget& budget);
  bool join(pid_t thread, const std::vector<perf_event_attr>& events);
  void drain();

  bool sees_kernel_;
  std::size_t ring_bytes_;
  std::vector<Ring> rings_;
  std::map<std::uint64_t, int> followers_;  // by the kernel's id
  std::mutex mutex_;
  std::vector<PerfEvent> pending_;
  std::jthread drainer_;  // keeps the rings empty while the host is busy with symbols
};

}  // namespace rafter::collect
