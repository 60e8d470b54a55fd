// What a GPU's time says: how near its peaks it runs, and which rank holds the others up.
#pragma once

#include "model/profile.h"

namespace rafter::analysis {

// Of all the time of a period, idle time too. Kernels whose work is unknown add none, so each is a
// lower bound unless `modelled_share` is 1.
struct PeakShares {
  std::optional<double> flop_rate;
  std::optional<double> compute;  // each precision against its own peak
  std::optional<double> bandwidth;
  std::optional<double> modelled_share;  // of the kernels' time
};
PeakShares peak_shares(const Period& period, const Device& device);

// Of one of the GPUs of that kind, on average. Nothing if none was traced.
std::optional<Spending> spending_of(const Profile& profile, int device);

// A collective ends for all its ranks at once, so the one that spends least time in it came last,
// and the others waited for as long as they spent more. No clocks are compared.
struct Waits {
  double waited_seconds = 0;
  double caused_seconds = 0;  // that another rank waited for it, on average
  int calls = 0;
  int calls_last = 0;
};
// One for each of the profile's GPUs; nothing for one that shares no collective with another.
std::vector<std::optional<Waits>> waits_of(const Profile& profile);

}  // namespace rafter::analysis
