#include <stdexcept>

#include "hazard.h"

namespace {

struct Worker {
  ~Worker() { work(); }
};

[[gnu::noinline]] void throw_from(int depth) {
  const Worker worker;
  if (depth == 1) throw std::range_error("bottom");
  throw_from(depth - 1);
}

}  // namespace

HAZARD(exceptions) {
  int caught = 0;
  for (int round = 0; round < 10; ++round) {
    try {
      throw_from(5);
    } catch (const std::range_error&) {
      ++caught;
    }
  }
  REQUIRE(caught == 10);
}
