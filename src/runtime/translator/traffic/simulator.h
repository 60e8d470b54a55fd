// Runs one thread's accesses through the cache model.
//
// One group of sets stands for all sixteen. That fails for an access whose stride keeps it in a few
// sets, so now and then a whole buffer is probed for such accesses. While they run, every set is
// simulated, and they are counted in all of them.
#pragma once

#include <cstdint>

#include "cachesim/hierarchy.h"
#include "runtime/translator/traffic/access.h"

namespace rafter::runtime {

class Simulator {
 public:
  // Empties the private caches. Returns the start of the buffer, as `drain` does.
  std::uint64_t start();
  // Simulates the entries before `end`, and adds the lines that they move to `counters`.
  std::uint64_t drain(std::uint64_t end, std::uint64_t* counters);

  // Call it once for each full buffer: how many buffers a stack sampled now stands for, or 0.
  std::uint64_t work_due();

 private:
  enum class Mode { sampled, probing, piled_up, exact };

  Mode next_mode(std::size_t entries);
  template <Mode Chosen>
  void simulate(std::size_t count);
  template <Mode Chosen>
  void simulate_entry(Access& access, const std::uint64_t* entry);
  template <Mode Chosen>
  void touch(Access& access, std::uint64_t address, std::uint64_t size);
  void learn(Access& access, std::uint64_t line, bool missed);
  std::uint32_t around(std::uint32_t mean);

  std::uint64_t* buffer_ = nullptr;
  std::uint64_t* counters_ = nullptr;
  cachesim::Way* ways_ = nullptr;
  cachesim::Hierarchy caches_;
  std::uint32_t random_ = 1;
  std::uint32_t until_probe_ = 1;
  std::uint32_t piled_up_buffers_ = 0;
  std::uint32_t until_stack_ = 1;
  std::uint32_t stacks_ = 0;
};

}  // namespace rafter::runtime
