// Books the samples of one pass, whichever sampler took them. Its size does not grow with time.
#pragma once

#include <atomic>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "collect/places/ranks.h"
#include "collect/sampling/wall_time.h"
#include "launch/process.h"

namespace rafter::collect {

// What a thread did since its previous sample.
struct Sample {
  int process = 0;
  int thread = 0;
  double time = 0;  // in monotonic_seconds()
  double cpu_seconds = 0;
  double system_seconds = 0;
  double overhead_seconds = 0;  // Rafter's own, which is not part of `cpu_seconds`
  double doubtful_seconds = 0;  // of `cpu_seconds`: just after counting code
  double page_faults = 0;
  double samples = 1;
  std::uint64_t family = 0;  // as in wire::MessageHeader; 0 if unknown
  bool is_traced = false;    // so what follows is not booked at its place
};

class TimeLedger {
 public:
  static constexpr double never = std::numeric_limits<double>::max();

  TimeLedger(CallPaths& paths, Ranks& ranks);

  Ranks& ranks() { return ranks_; }

  // Keeps only what falls between these times. Another thread may set them.
  void keep_from(double time) { begin_ = time; }
  void keep_until(double time) { end_ = time; }
  // Forgets all that came before it.
  void restart(double time);
  bool has_begun(double time) const { return time > begin_; }
  bool covers(double time) const { return time > begin_ && time <= end_; }
  void add(const Sample& sample, PlacedPath path);
  // Books what followed the thread's last sample where that sample, or its family's last, was.
  void extend(Sample sample);
  void end_thread(const Sample& sample);
  // The program was asleep or in I/O there.
  void note_blocked(double time, const PlacedPath& path);
  // The thread could have run meanwhile, but had no CPU. That is neither work nor blocked time.
  void note_queued(int thread, double begin, double end);
  // The threads that a selected function starts are selected too, while its own thread waits.
  void note_first_thread(int process, const PlacedPath& path);

  // When and in which thread the program was last seen running.
  const Sample& latest() const { return latest_; }

  // Whatever the kernel charged to the program and no sample saw goes to `symbols::unsampled`.
  TimeFacts finish(const launch::Ending& ending);

 private:
  struct Thread {
    std::optional<PlacedPath> last;
    std::set<symbols::CodeAddress> seen;
    double cpu_seconds = 0;
    bool has_worked = false;
  };

  void book(const PlacedPath& path, const AddressTime& time);
  void close_windows(std::int64_t before, double end);
  void book_by_rank(std::vector<Stint>& stints, double length);
  void reconcile(const rusage& usage);
  void fit_to_cpus(double wall_seconds);
  void rescale(const std::function<void(AddressTime&)>& change);

  CallPaths& paths_;
  Ranks& ranks_;
  PlacedPath unsampled_;
  int cpus_;
  std::atomic<double> begin_ = 0;
  std::atomic<double> end_ = never;
  std::set<int> selected_processes_;
  TimeFacts facts_;
  Sample latest_;
  double closed_until_;
  double cpu_seconds_ = 0;
  double system_seconds_ = 0;
  double faults_left_out_ = 0;
  double first_seen_ = never;
  std::map<std::int64_t, std::vector<Stint>> windows_;
  std::map<std::int64_t, double> overheads_;
  std::map<std::int64_t, std::map<int, double>> queued_;  // by window and thread
  std::map<std::int64_t, PlacedPath> blocked_at_;
  std::unordered_map<int, Thread> threads_;
  std::unordered_map<std::uint64_t, PlacedPath> families_;
};

}  // namespace rafter::collect
