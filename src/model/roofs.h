// A device's roofs for a number of threads that need not be one that was measured.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/device.h"

namespace rafter {

// How many threads can work at once, on all copies of it.
inline double most_threads(const Device& device) {
  return 1.0 * std::max(device.allowed_cpus, 1) * device.copies;
}

// The byte/s at which one thread can read L2, L3 or DRAM, which are numbered from 0; 0 if unknown.
double read_rate(const Device& device, std::size_t level, bool in_huge_pages);

class Roofs {
 public:
  explicit Roofs(const Device& device);

  struct Ceiling {
    std::string name;
    double value = 0;
  };

  // FLOPs of `any` precision are held against the higher of the FP64 and FP32 roofs.
  // Each is interpolated between the measured numbers of threads, and level beyond them.
  std::optional<Ceiling> peak(Precision precision, double threads) const;
  // Without the matrix units' roofs.
  std::optional<Ceiling> vector_peak(Precision precision, double threads) const;
  std::optional<Ceiling> scalar_peak(Precision precision, double threads) const;
  std::optional<Ceiling> bandwidth(Level level, double threads) const;
  // An access of an odd width takes the next wider one's roof.
  std::optional<Ceiling> of_class(InstructionClass kind, double threads) const;
  // The imported compute roofs that may hold work of `precision`.
  std::vector<Ceiling> named(Precision precision, double threads) const;

 private:
  struct Curve {
    std::string name;
    std::map<int, double> by_threads;
    double copies = 1;  // as in Device
    double crowding = 1;
    Ceiling at(double threads) const;
    double on_one(double threads) const;
  };

  std::optional<Ceiling> highest(Precision precision, double threads, bool with_tiles) const;

  std::map<InstructionClass, Curve> classes_;
  std::map<Level, Curve> levels_;
  std::map<std::pair<Precision, std::string>, Curve> named_;  // of no known class
};

}  // namespace rafter
