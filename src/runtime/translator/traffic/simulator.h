// One thread's access buffer and private caches, and the choice of how much to simulate.
#pragma once

#include <cstdint>

#include "runtime/translator/traffic/replay.h"

namespace rafter::runtime {

class Simulator {
 public:
  // Returns the start of the buffer, as `drain` does.
  std::uint64_t start();
  // Simulates the entries before `end`, and adds the lines that they move to `bank`.
  std::uint64_t drain(std::uint64_t end, wire::Bank& bank);
  ObjectLedger& objects() { return state_.objects; }

  // Call it once for each full buffer: how many buffers a stack sampled now stands for, or 0.
  std::uint64_t work_due();

 private:
  Coverage next_coverage();
  std::uint32_t around(std::uint32_t mean);

  std::uint64_t* buffer_ = nullptr;
  cachesim::Set* sets_ = nullptr;
  ReplayState state_;
  std::uint32_t random_ = 1;
  std::uint32_t until_probe_ = 1;
  std::uint32_t piled_up_buffers_ = 0;
  std::uint32_t until_stack_ = 1;
  std::uint32_t stacks_ = 0;
};

}  // namespace rafter::runtime
