#include "machine/pace.h"

#include <algorithm>

namespace rafter::machine {
namespace {

constexpr int rounds = 500;
constexpr double each_round = 200;

// Each addition waits one cycle for the last. Some cores fold a constant in, so it adds a register.
double add_in_turn(Workspace&) {
  std::uint64_t sum = 1;
  for (int round = 0; round < rounds; ++round) {
#ifdef __x86_64__
    __asm__ volatile(".rept 200\nadd %0, %0\n.endr" : "+r"(sum));
#else
    __asm__ volatile(".rept 200\nadd %0, %0, %0\n.endr" : "+r"(sum));
#endif
  }
  return rounds * each_round;
}

double do_nothing(Workspace&) {
  for (int round = 0; round < rounds; ++round) {
#ifdef __x86_64__
    __asm__ volatile(".rept 200\nnopl (%rax)\n.endr");
#else
    __asm__ volatile(".rept 200\nnop\n.endr");
#endif
  }
  return rounds * each_round;
}

}  // namespace

void measure_pace(Team& team, Device& device) {
  double clock = 0;
  double issued = 0;
  for (int round = 0; round < 5; ++round) {
    clock = std::max(clock, team.rate({add_in_turn}));
    issued = std::max(issued, team.rate({do_nothing}));
  }
  device.clock_hz = clock;
  device.issue_width = issued / clock;
}

}  // namespace rafter::machine
