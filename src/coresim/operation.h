// An instruction of the program, as the model of the core sees it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "coresim/tables.h"
#include "isa/instruction.h"
#include "model/account.h"

namespace rafter::coresim {

struct Operation {
  static constexpr isa::RegisterSet flags = isa::RegisterSet{1} << (isa::first_vector_register - 1);

  // `place` tells it from all others. That of the next instruction in memory is larger by `length`.
  Operation(const Tables& tables, std::span<const std::uint8_t> code, std::uint64_t at);

  std::uint64_t place;
  std::uint8_t length = 0;
  isa::Flow flow = isa::Flow::next;
  isa::Cost cost;
  Timing timing;
  isa::RegisterSet data = 0;        // that it reads, beside
  isa::RegisterSet addressing = 0;  // those that say where it loads or stores
  isa::RegisterSet written = 0;
  std::vector<isa::Operand> accesses;  // each has a word in a path
  bool loads = false;
  bool stores = false;
  bool is_on_stack = false;
  bool is_compare = false;  // a branch after it shares its slot
  bool has_vectors = false;
  bool converts_across = false;  // between a vector register and a general one
  bool is_known = true;          // else no table prices it

  bool has_one_address() const {
    return cost.unit != isa::Unit::repetition && !accesses.empty() &&
           !accesses.front().is_scattered;
  }
};

// Finds which part of the core some instructions keep busiest.
class Pressure {
 public:
  void add(const Operation& operation, double executions);
  Unit busiest(double width) const;

 private:
  struct Group {
    double cycles = 0;
    double of_loads = 0;
    double of_stores = 0;
    double of_accesses = 0;
    double of_vectors = 0;
  };
  double slots_ = 0;
  std::vector<Group> groups_;
};

}  // namespace rafter::coresim
