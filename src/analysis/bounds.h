// Which roof holds a piece of work back.
#pragma once

#include <optional>
#include <string>

#include "analysis/least_times.h"
#include "model/names.h"

namespace rafter::analysis {

// The first are in the order of the levels.
enum class Bound { l1, l2, l3, hbm, dram, compute, latency, size, system, none };
constexpr auto names_of(Bound) {
  return std::array{"L1",      "L2",      "L3",   "HBM",    "DRAM",
                    "compute", "latency", "size", "system", "none"};
}

struct Verdict {
  std::optional<Bound> bound;
  std::optional<double> headroom;      // to the nearest peak roof
  std::optional<double> mix_headroom;  // to the nearest roof for its own instructions
  bool above_roof = false;             // by more than the error of its time

  std::optional<std::string> bound_name() const {
    return bound ? std::optional<std::string>(rafter::name_of(*bound)) : std::nullopt;
  }
  std::optional<Level> bounding_level() const {
    return bound && *bound <= Bound::dram ? std::optional(static_cast<Level>(*bound))
                                          : std::nullopt;
  }
};

class Judge {
 public:
  explicit Judge(const Device& device) : device_(device), roofs_(device) {}

  // All unknown if the work has no counts, or too few samples to give it a time.
  Verdict operator()(const Work& work) const;

 private:
  bool can_rule_out(const Work& work, double threads) const;

  const Device& device_;
  Roofs roofs_;
};

// Whether the time of `work` rests on enough samples to divide by.
bool is_timed(const Work& work);

}  // namespace rafter::analysis
