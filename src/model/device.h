// A processor and what it was measured to do.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/work.h"

namespace rafter {

enum class DeviceKind { cpu, gpu };
enum class RoofKind { compute, bandwidth };

struct Roof {
  std::string name;  // "FP64 FMA 512-bit", "DRAM"
  RoofKind kind = RoofKind::compute;
  std::optional<Precision> precision;  // of a compute roof
  std::optional<Level> level;          // of a bandwidth roof, but for shared memory and transfers
  // Set where the roof holds for one class of instructions: every measured compute roof, and the
  // L1 roofs of loads or stores of one width. A level's own roof has none.
  std::optional<Operation> operation;
  int bits = 0;                       // as in InstructionClass
  int threads = 1;                    // 0 if the source does not say
  double value = 0;                   // FLOP/s or byte/s, of all the threads together
  std::optional<std::string> origin;  // the file that it was imported from
  bool specified = false;             // from a data sheet, and set aside for a measured one
  bool operator==(const Roof&) const = default;
};

// The origin of a roof that nothing measured.
inline constexpr const char* data_sheet = "data sheet";

struct Latency {
  Level level = Level::l1;
  double seconds = 0;
  bool operator==(const Latency&) const = default;
};

struct Cache {
  Level level = Level::l1;
  std::uint64_t size_bytes = 0;  // of one instance, as far as a program can use it
  int ways = 0;
  int line_bytes = 64;
  bool victim = false;  // it holds only what the level before it has evicted
  bool operator==(const Cache&) const = default;
};

// What one thread on a NUMA node gets from the memory of a node.
struct NodeLink {
  int from = 0;
  int to = 0;
  double bandwidth = 0;  // byte/s, read
  double latency_seconds = 0;
  bool operator==(const NodeLink&) const = default;
};

// What the model of a core needs beyond its scheduling table, as one thread measured it.
struct Core {
  double misprediction_cycles = 0;
  double forwarding_cycles = 0;  // from a store of an integer on the stack to its load
  double vector_forwarding_cycles = 0;
  double conversion_cycles = 0;  // of a floating-point number to an integer register, and back
  double memory_seconds = 0;     // a load from DRAM whose page is in the TLB
  // A miss of the TLB, among `near_walk_bytes` of data and among `far_walk_bytes`.
  double near_walk_seconds = 0;
  double far_walk_seconds = 0;
  double misses_in_flight = 0;
  double walks_in_flight = 0;
  std::array<double, 3> read_rates{};  // byte/s from L2, L3 and DRAM, with nothing written
  bool operator==(const Core&) const = default;
};
inline constexpr double near_walk_bytes = 64 << 20;
inline constexpr double far_walk_bytes = 1 << 30;

struct Device {
  std::string name;
  DeviceKind kind = DeviceKind::cpu;
  int allowed_cpus = 1;       // 0 if unknown
  std::vector<Cache> caches;  // nearest first; in a recording, the geometry that was simulated
  std::vector<Roof> roofs;
  std::vector<Latency> latencies;
  std::optional<int> units;  // a GPU's multiprocessors or compute units
  std::optional<double> clock_hz;
  std::vector<NodeLink> links;
  std::map<int, int> node_of_cpu;          // empty unless there are several nodes
  std::optional<double> launch_seconds;    // of an empty kernel, one after the other
  std::optional<double> issue_width;       // instructions that a CPU's core can start in a cycle
  std::optional<double> saturation_bytes;  // of a launch on all of it
  int copies = 1;  // nodes or GPUs of this kind that the work ran on; the roofs are those of one
  double crowding = 1;  // the ranks that shared its L3 and memory, over those that were recorded
  std::optional<Core> core;
  bool operator==(const Device&) const = default;
};

}  // namespace rafter
