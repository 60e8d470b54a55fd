// One thread's place in the schedule of bursts.
#pragma once

#include <array>
#include <cstdint>

#include "runtime/translator/core/dice.h"
#include "runtime/translator/traffic/replay.h"
#include "wire/bursts.h"

namespace rafter::runtime {

// Code is translated once for each. Following code writes a path, and does what the thread's code
// would do otherwise: it traces accesses only in a pass that always does.
enum class Mode : std::uint8_t { counting, tracing, following };
inline constexpr std::size_t modes = 3;

struct Following {
  bool is_on = false;
  std::uint64_t* path = nullptr;
  std::uint8_t* visits = nullptr;  // by a hash of code: how many paths it has asked for
  Dice dice;
  std::uint64_t last_at = 0;  // in the thread's work
  std::uint64_t next_at = 0;
  std::uint64_t translated = 0;  // instructions, of this path
  std::int64_t extras = 0;       // paths that were asked for, less those that were due
  std::uint64_t since_ns = 0;    // on the thread's CPU clock, less its overhead; 0 between paths
};

struct Pacing {
  wire::Stage stage{.burst = UINT32_MAX, .is_over = true};  // the last that it has followed
  bool is_tracing = false;
  Dice dice;

  // Its own work: in all, in selected regions, and at the start of this round and of this burst,
  // and at the end of the last.
  std::uint64_t work = 0;
  std::uint64_t selected_work = 0;
  std::uint64_t round_began_at = 0;
  std::uint64_t burst_began_at = 0;
  std::uint64_t last_burst_ended_at = 0;
  std::uint64_t last_full_burst_ended_at = 0;
  std::array<double, 3> trusted_work{};  // of this burst, for each level
  Lines lines_before_round;
  // By a hash of code and region: work that was counted and that no tracing has yet made up for.
  std::int64_t* debts = nullptr;

  std::uint64_t sampled_work = 0;  // `work` at the last sample of it
  std::uint64_t next_sample_at = 0;
  std::uint64_t user_ns = 0;  // at the last tick
  std::int64_t lag_ns = 0;    // of its work behind its time, at the slowest pace that is usual
  int unpaced_ticks = 0;      // in a row, in code that has no pace check

  std::uint64_t traced_ns = 0;  // on the thread's CPU clock, without the burst that is going on
  std::uint64_t tracing_since_ns = 0;

  Following following;

  Mode mode() const {
    return following.is_on ? Mode::following : is_tracing ? Mode::tracing : Mode::counting;
  }
  std::uint64_t traced_ns_at(std::uint64_t cpu_ns) const {
    return traced_ns + (tracing_since_ns != 0 ? cpu_ns - tracing_since_ns : 0);
  }
};

}  // namespace rafter::runtime
