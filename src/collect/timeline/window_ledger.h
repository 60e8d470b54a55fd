// Turns the threads' reports of their counters into windows of work. A counter's meaning is known
// only from the log, at its process's end; until then a window holds increments. Neighbours are
// merged when there are too many, so that its size does not grow with time.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "collect/counting/used_pages.h"
#include "collect/timeline/meters.h"
#include "launch/process.h"
#include "symbols/catalog.h"
#include "wire/samples.h"

namespace rafter::collect {

struct CountedWindow {
  int thread = 0;
  double start = 0;
  double end = 0;
  Work work;
  double traced_instructions = 0;  // whose time is not in `work`, until the ledger is finished
  std::map<symbols::CodeAddress, double> instructions;  // of its busiest blocks
  std::map<int, double> by_region;                      // instructions, without inner regions
  std::map<int, double> by_place;                       // likewise, of a Python program
};

class WindowLedger {
 public:
  // With `traffic`, each instruction misses as often as it did there.
  WindowLedger(symbols::Catalog& catalog, double interval_seconds, const CountFacts* traffic)
      : catalog_(catalog), interval_(interval_seconds), traffic_(traffic) {}

  // From the mailbox.
  void add_tick(const wire::MessageHeader& header, bool spinning);
  void add_counts(const wire::MessageHeader& header, std::string_view increments);
  void end_window(const wire::MessageHeader& header);
  // The thread's next window begins at these readings, and none is kept before it.
  void pass_over(const wire::MessageHeader& header);

  // From the arena, for each process: its selected banks, then its blocks that ran, then the end.
  // What a thread had no chance to report goes into its last window.
  void add_bank(const wire::Bank& bank, int region, const UsedPages& used);
  void add_entry(const LoggedBlock& block, Tally& tally);
  // With `bursts`, each instruction misses as often as it has done in them.
  void end_process(const BurstFindings* bursts);

  // Forgets the windows up to now.
  void restart();
  std::vector<CountedWindow> finish(const launch::Ending& ending);

 private:
  using Increments = Meters::Increments;
  struct Open {
    CountedWindow window;
    std::map<wire::Offset, Increments> by_bank;
  };
  struct Lane {
    std::vector<Open> windows;
    Open next;
    wire::MessageHeader last{};    // the clocks at the end of the last window
    wire::MessageHeader latest{};  // and at the last tick
    double ticks = 0;
    double spinning_ticks = 0;
    double own_ticks = 0;
  };
  struct BankState {
    std::optional<std::size_t> lane;
    std::unordered_map<std::uint32_t, std::uint64_t> reported;
    bool is_read = false;
    int region = 0;
  };

  Lane& lane_of(const wire::MessageHeader& header);
  std::size_t lane_for(const wire::Bank& bank);
  void close(Lane& lane, const wire::MessageHeader& clocks);
  void shrink();
  static void merge(Open& into, Open&& more);

  symbols::Catalog& catalog_;
  double interval_;
  double least_span_ = 0;  // once windows have been merged
  const CountFacts* traffic_;
  std::vector<Lane> lanes_;
  std::map<std::pair<int, int>, std::size_t> by_thread_;
  std::unordered_map<wire::Offset, BankState> banks_;
  std::size_t windows_ = 0;
  std::size_t increments_ = 0;

  // Of the process being read.
  std::vector<const wire::Bank*> reading_;
  std::map<const wire::Bank*, UsedPages> used_;
  Meters meters_;
};

}  // namespace rafter::collect
