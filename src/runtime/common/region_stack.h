// The regions that one thread has open. A thread with none is where its creator is.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "wire/regions.h"

namespace rafter::runtime {

class RegionStack {
 public:
  // They come from a pool, so that a thread can outlive its creator. `creator` may be null.
  static RegionStack& claim(RegionStack* creator);
  // Reports the regions that are still open.
  void release(wire::RegionTable& table);
  // In a forked child: the open regions are for the parent to end.
  void inherit();

  // Returns whether a region was entered, not merely the current one again.
  bool begin(wire::RegionTable& table, const char* name);
  void end(wire::RegionTable& table, const char* name);
  void set_in_function(bool inside) { in_function_ = inside; }

  wire::Whereabouts whereabouts() const;
  bool has_followers() const { return has_followers_; }

 private:
  struct Open {
    std::uint32_t region;
    std::uint32_t times;  // in a row, by recursion
  };

  std::uint32_t base_for(wire::RegionTable& table, const char* name) const;
  void set_depth(std::uint32_t depth);

  std::atomic<bool> in_use_ = false;
  std::atomic<bool> in_function_ = false;
  std::atomic<bool> has_followers_ = false;
  std::atomic<RegionStack*> creator_ = nullptr;
  std::atomic<std::uint32_t> current_ = 0;
  std::uint32_t depth_ = 0;
  std::uint32_t inherited_depth_ = 0;
  std::uint32_t ignored_ = 0;  // regions that there was no room for
  std::array<Open, 64> open_{};
};

}  // namespace rafter::runtime
