// A processor's scheduling table: what each instruction asks of its ports, and how long it takes.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace rafter::coresim {

// Of a group of ports, any one of which will do. An instruction also uses each larger group.
struct PortUse {
  std::uint16_t group = 0;
  float cycles = 0;  // for which it takes the whole group
};

// In cycles.
struct Timing {
  float slots = 1;         // of the core's width
  float latency = 1;       // from its registers, or from its data once that is loaded
  float load_latency = 0;  // from L1
  float divider = 0;
  std::vector<PortUse> ports;
};

class Tables {
 public:
  // `processor` is as LLVM names it, or empty for the host's. Null for an instruction set that
  // Rafter cannot follow.
  static std::unique_ptr<Tables> of(const std::string& processor);
  virtual ~Tables() = default;

  // Of one whole instruction.
  virtual Timing timing_of(std::span<const std::uint8_t> code) const = 0;

  std::string name;
  bool is_of_relative = false;  // LLVM does not know the processor that was asked for
  int width = 0;
  int window = 0;  // of slots
  int groups = 0;
};

}  // namespace rafter::coresim
