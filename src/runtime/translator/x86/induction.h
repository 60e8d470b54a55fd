// How the general registers change over one trip of a loop of one block.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "runtime/translator/x86/assembler.h"
#include "runtime/translator/x86/plan.h"

namespace rafter::runtime {

// What the step adds to its first operand, of 32 bits or more.
std::optional<std::int64_t> constant_added(const Step& step);

// A 32-bit index is taken not to wrap.
class Induction {
 public:
  explicit Induction(std::span<const Step> loop);

  // If the operand of `step` moves by a constant each trip, returns that, and changes `memory` to
  // give the same address from the registers at the top of the trip.
  std::optional<std::int32_t> from_top(const Step& step, Memory& memory) const;

 private:
  // What has been added to each register; nothing if it changed in another way.
  using Offsets = std::array<std::optional<std::int64_t>, no_register + 1>;
  static Offsets after(std::span<const Step> steps);

  std::span<const Step> loop_;
  Offsets per_trip_;
};

}  // namespace rafter::runtime
