// Guesses where branches go, after Seznec's TAGE: tables that are indexed by ever longer histories,
// of which the longest that knows the branch decides. Directions and indirect targets share them.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace rafter::coresim {

class Predictor {
 public:
  Predictor();

  // Learns the outcome, and returns whether it would have been guessed. A branch that it has never
  // met counts as guessed, since a real core has seen all of the run and this one only a little.
  bool guesses(std::uint64_t place, std::uint64_t outcome);

 private:
  static constexpr std::array<unsigned, 8> lengths{0, 3, 7, 16, 36, 80, 180, 400};
  static constexpr unsigned index_bits = 11;

  struct Entry {
    std::uint16_t tag = 0;  // 0 if it is empty
    std::uint16_t outcome = 0;
    std::uint8_t confidence = 0;
    std::uint8_t usefulness = 0;
  };

  std::vector<Entry> entries_;
  // Hashes of all history up to each of the last branches. That of a part is a difference of two.
  std::array<std::uint64_t, 512> hashes_{};
  std::array<std::uint64_t, lengths.size()> powers_{};
  std::uint64_t count_ = 0;
};

}  // namespace rafter::coresim
