// Sums Nsight Compute's metrics by kernel, one launch at a time, whatever layout they come in.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "import/reading.h"

namespace rafter::import {

class NcuLaunches {
 public:
  struct Launch {
    std::string kernel;
    std::string grid;
    std::string block;
    std::string device;
    double count = 1;  // in a summary, how many launches its metrics are the means of
  };

  explicit NcuLaunches(Input& input);

  // A metric's number, which stays the same for its name and unit.
  int metric(std::string_view name, std::string_view unit);
  // A repeat within the launch is ignored.
  void add(int metric, std::string_view value);
  // Of the launch that `add` is filling.
  Launch& launch() { return launch_; }
  void end_launch();

  // Refuses a file that ends in the middle of a launch.
  Reading finish();

 private:
  enum class Form { amount, per_second, per_cycle, other };
  struct Metric {
    std::string name;
    double scale = 1;
    int slot = 0;                // shared by the units of one name
    std::optional<int> counter;  // in the formulas
    std::optional<int> rate_of;  // the counter that it is a rate of
    Form form = Form::other;
    bool is_kept = true;
    std::string Launch::* describes = nullptr;
  };
  struct Sum {
    double value = 0;
    double launches = 0;
  };
  struct Totals {
    std::vector<std::pair<int, Sum>> metrics;             // by metric, in order of slot
    std::unordered_map<const std::string*, Sum> figures;  // by the formulas' own name
    std::unordered_map<const std::string*, Sum> rates;    // of launches without a time
    double failed = 0;
  };

  Metric describe(std::string_view name, std::string_view unit);
  std::size_t entry_of_launch();
  void keep_metrics(Totals& totals);
  void note_device(const counters::Formulas::Result& result, const Machine& machine);
  std::optional<double> add_figures(Entry& entry, Totals& totals);
  void complete(Entry& entry, const Totals& totals, std::vector<std::string>& uneven);

  Input& input_;
  const counters::Formulas& formulas_;
  int clock_;
  Reading reading_;
  std::vector<Totals> totals_;  // of each entry
  std::unordered_map<std::string, std::size_t> entries_;
  std::size_t kept_counts_ = 0;

  std::vector<Metric> metrics_;
  std::unordered_map<std::string, int> metric_numbers_;
  std::unordered_map<std::string, int> slots_;
  std::string lookup_;

  Launch launch_;
  std::uint64_t launch_number_ = 1;
  std::vector<std::uint64_t> seen_in_;  // by slot, the last launch that had it
  std::vector<std::pair<int, double>> values_;
  std::vector<int> order_;  // of the slots in this launch
  std::vector<int> previous_order_;
  bool last_was_cut_ = false;
  counters::Values amounts_;
  counters::Values rates_;
};

}  // namespace rafter::import
