// How closely each function is looked at. A large program runs tens of thousands, and spends its
// time in a few hundred.
#pragma once

#include <vector>

#include "collect/facts/facts.h"

namespace rafter::collect {

// What one function did.
struct Weight {
  bool is_of_system = false;
  bool has_flops = false;
  bool has_unknown = false;
  bool calls_system = false;  // so that it may be slow in another pass, however little it counts
  double instructions = 0;
  double l1_bytes = 0;
  double l2_bytes = 0;
  double l3_bytes = 0;
  double dram_bytes = 0;
  double samples = 0;
  double seconds = 0;
  double thread_seconds = 0;
  double waiting_seconds = 0;
  double blocked_seconds = 0;
  double page_faults = 0;
  double paced_seconds = 0;  // in a traffic pass

  void add(const AddressTime& time);
  void add(const InstructionCounts& counts);
};

Weight sum_of(const std::vector<Weight>& weights);

struct Ranked {
  std::size_t index = 0;  // of the weight
  bool has_loops = false;
};

// One for each, the heaviest first. Hot functions get rows for their loops, and then as many of the
// program's own as there is room for.
std::vector<Ranked> rank(const std::vector<Weight>& weights);

// One for each. The lightest functions go without rows of their own, for as long as they hold under
// 1% of every figure together: too little to lead a table or to fail a gate. A small program loses
// none.
std::vector<Detail> choose_details(const std::vector<Weight>& weights);

}  // namespace rafter::collect
