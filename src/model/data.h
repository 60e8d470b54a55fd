// The program's data, and who moved it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace rafter {

enum class ObjectKind { heap, global, stack, other };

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
  bool operator==(const DataObject&) const = default;
};

enum class Pattern {
  unknown,
  fixed,     // the same address again and again
  unit,      // every byte in turn
  stride,    // a constant distance, with gaps
  indirect,  // addresses that are loaded, or that follow no stride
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
  bool operator==(const ObjectUse&) const = default;
};

// Of the traffic pass's threads, in the order of their starts.
struct ThreadTraffic {
  double dram_bytes = 0;
  std::optional<double> remote_bytes;
  bool operator==(const ThreadTraffic&) const = default;
};

}  // namespace rafter
