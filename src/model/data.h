// The program's data, and who moved it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace rafter {

// The last three are a GPU's.
enum class ObjectKind { heap, global, stack, mapped, other, device, shared, local };
inline bool is_on_device(ObjectKind kind) { return kind >= ObjectKind::device; }

// A variable, or all the blocks that one place allocates.
struct DataObject {
  std::string name;
  ObjectKind kind = ObjectKind::other;
  std::optional<std::string> module;
  std::optional<std::string> file;  // where it is allocated
  std::optional<int> line;
  std::optional<double> size_bytes;  // the most that was live at once
  std::optional<double> allocations;
  std::optional<double> allocated_bytes;  // by all of them together
  std::map<int, double> share_by_node;    // of its misses, by the NUMA node that held the page
  std::optional<std::string> host_name;   // of the allocation that a kernel's parameter points into
  bool operator==(const DataObject&) const = default;
};

enum class Pattern {
  unknown,
  fixed,     // the same address again and again
  unit,      // every byte in turn
  stride,    // a constant distance, with gaps
  indirect,  // addresses that are loaded, or that follow no stride
};

// What only a GPU kernel's variable has.
struct DeviceUse {
  std::optional<double> sectors;  // of global memory
  std::optional<double> ideal_sectors;
  std::optional<double> wavefronts;  // through shared memory
  std::optional<double> ideal_wavefronts;
  std::optional<double> stall_share;  // of the kernel's samples: waiting for it
  std::optional<double> blame_share;  // likewise: in the backward slice of its stores
  double uniform_bytes = 0;           // read in a loop, from the same addresses by every thread
  double accumulated_bytes = 0;       // stored to one address again and again
  std::optional<std::string> file;    // of its costliest access
  std::optional<int> line;
  bool operator==(const DeviceUse&) const = default;
};

// What one kernel did with one object.
struct ObjectUse {
  int object = 0;  // its index in Profile::objects
  double loaded_bytes = 0;
  double stored_bytes = 0;
  std::array<double, 3> moved_bytes{};  // at L2, L3 and DRAM
  Pattern pattern = Pattern::unknown;
  std::int64_t stride_bytes = 0;       // from one element to the next
  double contended_bytes = 0;          // stored into lines whose other bytes other threads write
  std::optional<double> remote_bytes;  // of those at DRAM, on another NUMA node
  DeviceUse device;
  bool operator==(const ObjectUse&) const = default;
};

// Of the traffic pass's threads, in the order of their starts.
struct ThreadTraffic {
  double dram_bytes = 0;
  std::optional<double> remote_bytes;
  bool operator==(const ThreadTraffic&) const = default;
};

}  // namespace rafter
