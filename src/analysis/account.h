// Divides the modelled time of a piece of work among its causes.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/work.h"

namespace rafter::analysis {

// In seconds of wall time, as Work::seconds is.
struct Account {
  std::map<Cause, double> parts;      // none is zero, and they add up to the modelled time
  std::optional<double> unexplained;  // by which the measured time is longer; unknown without one
  std::optional<double> mispredictions;
  std::optional<double> tlb_misses;

  double modelled_seconds() const;
  // The parts and what is unexplained, as shares of them all, the largest first.
  std::vector<std::pair<Cause, double>> shares() const;
  Cause cause() const { return shares().front().first; }
};

// Of all its instructions. Unknown unless paths went through most of them.
std::optional<Modelled> whole_model(const Work& work);

// Each cause has the share of the time that lifting it alone would save, among all such savings.
// Work that is mostly the system's needs no model.
std::optional<Account> account_of(const Work& work);

// Gives `whole` the proportions that its parts have together.
void divide_as(const std::vector<const Account*>& parts, Account& whole);

}  // namespace rafter::analysis
