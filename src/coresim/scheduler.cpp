#include "coresim/scheduler.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

namespace rafter::coresim {
namespace {

// These hold for all large cores, within a fifth: the shares of the window that can have a vector
// result, and that can be stores.
constexpr double vector_results = 0.55;
constexpr double stores_in_flight = 0.25;
// A load that needs two stores waits for both to reach L1, which takes this many forwardings.
constexpr float blocked_forwardings = 2;

// Times, as the compiler keeps them in vector registers.
struct Runs {
  using Four = float __attribute__((vector_size(16)));
  Four first{};
  Four second{};
  Four third{};
};

[[gnu::always_inline]] inline Runs each_run(const Runs& one, const Runs& other, auto combine) {
  return {combine(one.first, other.first), combine(one.second, other.second),
          combine(one.third, other.third)};
}
[[gnu::always_inline]] inline Runs operator+(const Runs& one, const Runs& other) {
  return each_run(one, other, std::plus());
}
[[gnu::always_inline]] inline Runs operator*(const Runs& one, const Runs& other) {
  return each_run(one, other, std::multiplies());
}
[[gnu::always_inline]] inline Runs operator*(float factor, const Runs& times) {
  return {factor * times.first, factor * times.second, factor * times.third};
}
[[gnu::always_inline]] inline Runs later(const Runs& one, const Runs& other) {
  return each_run(one, other, [](Runs::Four first, Runs::Four second) {
    return first > second ? first : second;
  });
}

// 1 in the runs that have the limit, and 0 in those without it.
Runs unless(Lifted limit) {
  Times factors{};
  for (float& factor : factors) factor = 1;
  factors[static_cast<std::size_t>(limit)] = 0;
  factors[static_cast<std::size_t>(limit <= Lifted::branches ? Lifted::core : Lifted::memory)] = 0;
  return std::bit_cast<Runs>(factors);
}
const Runs with_ports = unless(Lifted::instructions);
const Runs with_divider = unless(Lifted::divider);
const Runs with_chains = unless(Lifted::chain);
const Runs with_branches = unless(Lifted::branches);
const Runs with_latency = unless(Lifted::latency);
const Runs with_walks = unless(Lifted::tlb);
const std::array with_bandwidth{unless(Lifted::l2), unless(Lifted::l3), unless(Lifted::dram)};

// So many of a thing, which are taken in turn.
class Pool {
 public:
  explicit Pool(double count) : free_at_(std::max(1L, std::lround(count))) {}
  const Runs& next_free() const { return free_at_[next_]; }
  void hold_until(const Runs& time) {
    free_at_[next_] = time;
    if (++next_ == free_at_.size()) next_ = 0;
  }

 private:
  std::vector<Runs> free_at_;
  std::size_t next_ = 0;
};

class Pipeline {
 public:
  explicit Pipeline(const Limits& limits) : limits_(limits) {}

  Timed run(const Event& event, const Operation& operation, const Prices& prices) {
    const Timing& timing = operation.timing;
    const bool is_fused = std::exchange(follows_compare_, operation.is_compare) &&
                          operation.flow == isa::Flow::branch;
    const bool takes_register = (operation.written & isa::vector_registers) != 0 &&
                                timing.latency + timing.load_latency > 0;
    const Runs share =
        (((is_fused ? 0 : timing.slots) / limits_.width + prices.repeating) * prices.crowding) *
        with_ports;
    entered_ = later(entered_ + share, window_.next_free());
    if (takes_register) entered_ = later(entered_, vector_registers_.next_free());
    if (operation.stores) entered_ = later(entered_, stores_.next_free());

    Timed timed;
    const Runs issued = take_ports(timing, prices);
    Runs started = ready(operation.data, issued);
    Runs fetched{};
    if (!operation.accesses.empty()) {
      const Runs addressed = ready(operation.addressing, issued);
      fetched = fetch(event, operation, prices, addressed, timed);
      started =
          later(started, operation.loads ? load(event, operation, addressed, fetched) : addressed);
    }
    const Runs done = execute(started, prices);
    for (isa::RegisterSet left = operation.written; left != 0; left &= left - 1)
      registers_[std::countr_zero(left)] = done;
    recent_[++count_ % recent_.size()] = {operation.loads ? done : started,
                                          timed.misses ? fetched : Runs()};

    const Runs before = std::exchange(retired_, later(retired_ + 0.5F * share, done));
    timed.cycles = std::bit_cast<Times>(each_run(retired_, before, std::minus()));
    for (int slot = is_fused ? 1 : 0; slot < static_cast<int>(timing.slots); ++slot)
      window_.hold_until(retired_);
    if (takes_register) vector_registers_.hold_until(retired_);
    if (operation.stores) stores_.hold_until(stored_ = later(stored_, later(retired_, fetched)));
    if (event.jumps)
      entered_ = later(entered_, std::exchange(jumped_, later(entered_, jumped_) + with_ports));
    if (event.is_mispredicted) {
      const Runs refetched = done + limits_.misprediction * with_branches;
      entered_ = later(entered_, refetched * with_branches);
    }
    return timed;
  }

 private:
  struct Recent {
    Runs stored;
    Runs fetched;
  };

  Runs ready(isa::RegisterSet registers, Runs time) const {
    for (; registers != 0; registers &= registers - 1)
      time = later(time, registers_[std::countr_zero(registers)]);
    return time;
  }

  Runs take_ports(const Timing& timing, const Prices& prices) {
    Runs issued = entered_;
    for (const auto& [group, cycles] : timing.ports) {
      const Runs start = later(ports_[group], entered_);
      issued = later(issued, start);
      ports_[group] = start + (cycles * prices.crowding) * with_ports;
    }
    return issued;
  }

  // A divide's latency is the divider's doing, and a chain's too.
  Runs execute(Runs started, const Prices& prices) {
    if (prices.divider == 0) return started + prices.latency * with_chains;
    divider_ = later(divider_, entered_);
    started = later(started, std::exchange(divider_, divider_ + prices.divider * with_divider));
    return started + prices.latency * (with_chains * with_divider);
  }

  // An even sequence in place of chance, so that the shares come out right in a short path.
  float draw() { return static_cast<float>((dice_ += 0x9e37'79b9U) >> 8) / (1 << 24); }

  // When its line is in L1.
  Runs fetch(const Event& event, const Operation& operation, const Prices& prices,
             const Runs& addressed, Timed& timed) {
    Runs fetched{};
    if (prices.moving[0] + prices.moving[1] + prices.moving[2] > 0) {
      memory_ = later(memory_, entered_);
      for (std::size_t level = 0; level < prices.moving.size(); ++level)
        memory_ = memory_ + prices.moving[level] * with_bandwidth[level];
      fetched = memory_;
    }
    const bool is_scattered = operation.accesses.front().is_scattered;
    if (!event.misses && !is_scattered) return fetched;
    for (missed_ += prices.misses; missed_ >= 1; --missed_) {
      timed.misses = true;
      const float depth = draw();
      const int level = depth < prices.beyond[1] ? 2 : depth < prices.beyond[0] ? 1 : 0;
      // The lanes of a gather are not in a path. A line that is in no cache is taken to be far
      // away.
      timed.misses_tlb = is_scattered            ? level == 2 && !prices.has_huge_pages
                         : prices.has_huge_pages ? event.misses_huge_page
                                                 : event.misses_small_page;
      if (event.is_foreseen) continue;
      Runs time = addressed;
      if (timed.misses_tlb) {
        const Runs queued = walkers_.next_free() * with_walks;
        walkers_.hold_until(time = later(time, queued) + limits_.walks[level] * with_walks);
      }
      const Runs queued = misses_.next_free() * with_latency;
      misses_.hold_until(time = later(time, queued) + limits_.latencies[level] * with_latency);
      fetched = later(fetched, time);
    }
    return fetched;
  }

  Runs load(const Event& event, const Operation& operation, const Runs& addressed,
            const Runs& fetched) const {
    const bool is_near = event.after != 0 && event.after <= count_;
    const Recent& earlier = recent_[(count_ + 1 - event.after) % recent_.size()];
    const bool is_plain = operation.is_on_stack && !operation.has_vectors && !event.is_blocked;
    // A core that renames the stack's words has such a load sooner than one from L1.
    if (is_near && event.is_forwarded && is_plain)
      return later(addressed, earlier.stored + limits_.forwarding * with_chains);
    const Runs loaded = later(addressed, fetched) + operation.timing.load_latency * with_chains;
    if (!is_near) return loaded;
    if (!event.is_forwarded) return later(loaded, earlier.fetched);
    const float cycles = event.is_blocked ? blocked_forwardings * limits_.vector_forwarding
                         : operation.has_vectors
                             ? limits_.vector_forwarding
                             : std::max(limits_.forwarding, operation.timing.load_latency);
    return later(loaded, earlier.stored + cycles * with_chains);
  }

  const Limits& limits_;
  Runs entered_{};  // the last instruction, into the window
  Runs retired_{};
  Runs stored_{};
  Runs jumped_{};  // a core follows one jump a cycle
  Runs divider_{};
  Runs memory_{};
  std::array<Runs, 64> registers_{};
  std::vector<Runs> ports_ = std::vector<Runs>(limits_.groups);
  std::vector<Recent> recent_ = std::vector<Recent>(farthest_after + 1);
  Pool window_{1.0 * limits_.window};
  Pool vector_registers_{vector_results * limits_.window};
  Pool stores_{stores_in_flight * limits_.window};
  Pool misses_{1.0 * limits_.misses_in_flight};
  Pool walkers_{1.0 * limits_.walks_in_flight};
  std::size_t count_ = 0;
  std::uint32_t dice_ = 0;
  float missed_ = 0;
  bool follows_compare_ = false;
};

}  // namespace

void schedule(std::span<const Event> path, const std::deque<Operation>& operations,
              std::span<const Prices> prices, const Limits& limits, std::vector<Timed>& timed) {
  Pipeline pipeline(limits);
  timed.clear();
  for (const Event& event : path)
    timed.push_back(pipeline.run(event, operations[event.operation], prices[event.operation]));
}

}  // namespace rafter::coresim
