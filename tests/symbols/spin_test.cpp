// Which cycles of machine code are waits.
#include "symbols/spin.h"

#include <gtest/gtest.h>

#include "isa/instruction.h"

extern "C" const std::uint8_t polls_a_flag[], polls_through_a_pointer[], polls_some_bits[],
    polls_until_a_deadline[], pauses_so_many_times[], walks_a_list[], tries_a_second_table[],
    tries_up_to_the_last_table[], reads_under_a_sequence_lock[];

namespace rafter::symbols {
namespace {

// The share of the instructions before the `ret` that wait.
double waiting_share(const std::uint8_t* start) {
  const std::span code(start, 64);
  SpinWaits waits(code, [](std::uint64_t) { return false; });
  double all = 0;
  double waiting = 0;
  for (std::uint64_t offset = 0; isa::decode(code, offset).flow != isa::Flow::ret;
       offset += isa::decode(code, offset).length) {
    ++all;
    if (waits.has(offset)) ++waiting;
  }
  return waiting / all;
}

TEST(Cycles, ThatGoRoundUntilMemoryChangesAreWaits) {
  EXPECT_EQ(waiting_share(polls_a_flag), 1);
  EXPECT_EQ(waiting_share(polls_through_a_pointer), 1);
  EXPECT_EQ(waiting_share(polls_some_bits), 1);
  EXPECT_EQ(waiting_share(polls_until_a_deadline), 1);
  EXPECT_EQ(waiting_share(pauses_so_many_times), 1);
}

TEST(Cycles, ThatEndByThemselvesAreWork) {
  EXPECT_EQ(waiting_share(walks_a_list), 0);
  EXPECT_EQ(waiting_share(tries_a_second_table), 0);
  EXPECT_EQ(waiting_share(tries_up_to_the_last_table), 0);
  EXPECT_EQ(waiting_share(reads_under_a_sequence_lock), 0);
}

}  // namespace
}  // namespace rafter::symbols
