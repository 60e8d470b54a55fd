// The model of a core: paths in, and out what each of their instructions costs and why. It never
// sees a measured time.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "coresim/prices.h"

namespace rafter::coresim {

// Of one execution of an operation.
struct Finding {
  const Operation* operation = nullptr;
  Modelled modelled;      // it has no instructions if no path counts for it
  int carried_trips = 0;  // as in Habits
};

class Simulator {
 public:
  // The device has its `core`.
  Simulator(Device device, std::unique_ptr<Tables> tables);
  Simulator(const Simulator&) = delete;

  const Tables& tables() const { return *tables_; }
  double width() const { return limits_of(device_, *tables_, 1).width; }

  // Of the first instruction of `code`. Returns its number.
  std::uint32_t add_operation(std::span<const std::uint8_t> code, std::uint64_t place);
  const Operation& operation(std::uint32_t number) const { return operations_[number]; }

  // It stands for `weight` of the run's work.
  void add_path(std::span<const Executed> path, double weight);
  void forget_paths() { paths_.clear(); }

  // One for each operation. `totals_of` also gets an address that the operation went to.
  std::vector<Finding> findings(
      const std::function<Totals(std::uint32_t, std::uint64_t)>& totals_of,
      double footprint_bytes) const;

 private:
  struct Kept {
    std::uint32_t start = 0;  // the operation that it was begun at
    double weight = 0;
    std::vector<Event> events;
  };

  void thin_out();
  std::vector<Prices> prices(
      const std::function<Totals(std::uint32_t, std::uint64_t)>& totals_of) const;

  Device device_;
  std::unique_ptr<Tables> tables_;
  std::deque<Operation> operations_;
  Observer observer_;
  std::vector<Kept> paths_;
};

}  // namespace rafter::coresim
