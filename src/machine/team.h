// Pinned threads that run one loop side by side and time it.
#pragma once

#include <atomic>
#include <barrier>
#include <chrono>
#include <cstddef>
#include <functional>
#include <thread>
#include <vector>

#include "machine/mapping.h"
#include "machine/topology.h"

namespace rafter::machine {

// A thread's own memory, first touched by it and so on its NUMA node.
struct Workspace {
  std::byte* data = nullptr;
  std::size_t position = 0;  // where a sweep through more than one step's worth goes on
};

struct Benchmark {
  // Does some tens of microseconds of work, and returns how much: FLOPs, bytes or loads.
  std::function<double(Workspace&)> step;
  double warm_up_amount = 0;  // what each thread does before it is timed
};

class Team {
 public:
  // One thread on each of the topology's first `threads` CPUs.
  Team(const Topology& topology, int threads, std::size_t workspace_bytes);
  ~Team();

  // Work per second of all threads together, in the best of a few runs of a millisecond.
  double rate(const Benchmark& benchmark);

  // Runs `job(thread, workspace)` on every thread, and waits for them. It must not throw.
  void run(const std::function<void(std::size_t, Workspace&)>& job);

  bool pinned() const { return pinned_; }

  // The smallest part of its working time that any thread really had its CPU.
  double cpu_share() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct alignas(128) Member {
    Mapping memory;
    Workspace workspace;
    double cpu_seconds = 0;
    double wall_seconds = 0;
  };

  void serve(std::size_t thread, int cpu);
  void dismiss();
  void meet();

  std::vector<Member> members_;
  const std::function<void(std::size_t, Workspace&)>* job_ = nullptr;  // null tells threads to end
  std::barrier<> gate_;
  std::atomic<std::size_t> arrivals_ = 0;
  std::atomic<bool> pinned_ = true;
  std::vector<std::jthread> threads_;
};

}  // namespace rafter::machine
