// Samples from outside the program, through the kernel's performance events.
#pragma once

#include <map>
#include <unordered_map>

#include "collect/sampling/perf_rings.h"
#include "collect/sampling/process_images.h"
#include "collect/sampling/sampler.h"

namespace rafter::collect {

class PerfSampler : public Sampler {
 public:
  PerfSampler(std::unique_ptr<PerfRings> rings, symbols::Catalog& catalog, CallPaths& paths,
              TimeLedger& ledger)
      : rings_(std::move(rings)), catalog_(catalog), paths_(paths), ledger_(ledger) {}

  // Of a process that is running already.
  void know(int process) { images_.read(process); }

  void collect(bool last) override;
  const AddressSpace* space_of(int process) override;
  std::uint64_t dropped() const override { return dropped_; }

 private:
  // Each CPU ticks for a thread by the time that the thread has spent on that CPU.
  struct Residence {
    std::optional<std::uint64_t> running_since;
    std::uint64_t unsampled_ns = 0;
  };
  struct Thread {
    std::map<int, Residence> cpus;
    std::optional<std::uint64_t> preempted_at;
    double faults = 0;  // not yet booked
    std::optional<symbols::CodeAddress> faulted_at;
  };

  void handle(const PerfEvent& event);
  void on_tick(const PerfEvent& event);
  void on_exit(const PerfEvent& event);
  void book_faults(const PerfEvent& event, Thread& thread, double system_seconds);

  std::unique_ptr<PerfRings> rings_;
  symbols::Catalog& catalog_;
  CallPaths& paths_;
  TimeLedger& ledger_;
  ProcessImages images_{catalog_};
  std::unordered_map<int, Thread> threads_;
  std::unordered_map<const symbols::Function*, CallPath> last_paths_;
  std::uint64_t dropped_ = 0;
};

}  // namespace rafter::collect
