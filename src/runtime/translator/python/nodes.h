// The user's Python code, as a tree for each function: its loops and statements. Nodes last for
// ever. Threads share their figures without a lock, and a race costs one visit.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/common/python_frames.h"

namespace rafter::runtime::python {

struct Node {
  Node* parent = nullptr;  // null for a function
  int line = 0;
  const char* name = "";  // of a function or an operation
  const char* file = "";
  // Whether it is counted apart. A line is once it has called out of the interpreter, or run long.
  bool is_apart = false;
  std::atomic<wire::PlaceId> place = 0;
  Node* merged_into = nullptr;
  Node* caller = nullptr;  // of a function: the line that last called it

  std::uint64_t seen_work = 0;  // while it was not apart
  std::uint64_t own_work = 0;
  std::uint64_t visits = 0;
  // These three include the nodes under it.
  std::uint64_t work = 0;
  std::uint64_t exits = 0;
  bool calls_out = false;

  std::atomic<Node*> first_operation = nullptr;
  Node* next_operation = nullptr;

  Node& function() { return parent != nullptr ? parent->function() : *this; }
  bool contains(const Node* other) const {
    return other != nullptr && (other == this || contains(other->parent));
  }
  // The node of the same function that counts for it. Null if the function is merged.
  Node* owner();
};

// What tells a code object from the others that have had its address.
struct CodeKey {
  std::uint64_t code = 0;
  std::uint64_t file_name = 0;
  std::uint64_t name = 0;
  std::uint64_t line_table = 0;
  std::uint64_t first_line = 0;
  auto operator<=>(const CodeKey&) const = default;
};

struct Stretch {
  std::int64_t end = 0;  // the index of the instruction after it
  Node* statement = nullptr;
};
using Stretches = std::vector<Stretch>;

// The rest take the RuntimeLock when they need it.

// Null for a library's code, and for a comprehension, which is part of the line that runs it.
// `main_file` is the file name of the outermost frame.
const Stretches* stretches_of(const CodeKey& key, const PythonLayout& layout,
                              std::uint64_t main_file);

// In the table that the host reads; 0 if that is full.
wire::PlaceId place_of(Node& node);
wire::PlaceId place_of(Node& node, const char* operation);

void merge(Node& node, Node& into);

}  // namespace rafter::runtime::python
