#pragma once

#include <cstdint>

namespace rafter::collect {

// Between two readings of a clock; none if they are out of order.
inline double seconds_between(std::uint64_t earlier_ns, std::uint64_t later_ns) {
  return later_ns > earlier_ns ? 1e-9 * static_cast<double>(later_ns - earlier_ns) : 0;
}

}  // namespace rafter::collect
