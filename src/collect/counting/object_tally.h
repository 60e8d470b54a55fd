// Gathers from the traffic pass's banks which instruction touched which object.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "collect/counting/tally.h"
#include "model/data.h"

namespace rafter::collect {

// One of the translator's objects, before it has a name.
struct FoundObject {
  ObjectKind kind = ObjectKind::other;
  std::vector<symbols::CodeAddress> path;  // of a heap object, innermost first
  symbols::ModuleId module{};              // of a global
  std::string symbol;
  wire::ObjectId number = 0;  // which tells what was allocated first
  double size_bytes = 0;
  double allocations = 0;
  double allocated_bytes = 0;
  std::map<int, double> misses_by_node;
  std::string mapped_file;
  std::string pointer;                  // that leads to this part of a large block
  std::optional<DataObject> in_python;  // its name and place, if the user's Python allocated it
};

// As in wire::Cell, summed over threads and processes.
struct Touches {
  double count = 0;
  std::array<double, 3> moved_bytes{};
  std::int64_t stride = 0;
  double votes = 0;
  double lead = 0;
  double size = 0;
  double writes = 0;
  double contended = 0;
  double located = 0;
  double remote = 0;
  wire::CounterId access = 0;  // instructions with the same one were recorded together
};

Touches& operator+=(Touches& sum, const Touches& part);

struct ObjectFacts {
  static constexpr int unknown = 0;
  static constexpr int stack = 1;

  std::vector<FoundObject> objects{{ObjectKind::other}, {ObjectKind::stack}};
  using ByAddress = std::map<symbols::CodeAddress, std::map<int, Touches>>;
  ByAddress by_address;
  std::map<int, ByAddress> by_place;  // the same again; empty unless it is a Python program
  std::vector<ThreadTraffic> threads;
  bool overflowed = false;
};

class ObjectTally {
 public:
  // For each process: its banks, then its log, then the end.
  void add_bank(const wire::Bank& bank);
  void add_entry(const LoggedBlock& block);
  void end_process();

  ObjectFacts finish(std::map<wire::ObjectId, std::vector<symbols::CodeAddress>> paths);

 private:
  struct Site {
    symbols::CodeAddress address;
    wire::CounterId access;
    bool leads;
  };

  int index_of(wire::ObjectId object);
  void add_blocks(const wire::Cell& cell);

  ObjectFacts facts_;
  std::map<std::tuple<symbols::CodeAddress, std::string>, int> described_;
  std::map<wire::ObjectId, int> by_message_;

  // Of the process being read.
  // By access, each with its place.
  std::unordered_map<std::uint32_t, std::vector<std::pair<const wire::Cell*, int>>> cells_;
  std::unordered_map<wire::ObjectId, int> indices_;  // -1 until it is known
  std::vector<Site> sites_;
  std::map<std::uint32_t, ThreadTraffic> threads_;
};

}  // namespace rafter::collect
