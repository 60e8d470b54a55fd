// What injected code tells the host of a Python program.
//
// The Python frames of a sample follow its stack, innermost first, each as its line number
// (4 bytes), its function's name and its file's, both in UTF-8 and ended by a zero.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace rafter::wire {

enum class PythonState : std::uint32_t {
  absent,
  readable,
  unknown_version,
};

// A place of the user's Python code that has counters of its own; 0 is anywhere else.
using PlaceId = std::uint32_t;

enum class PlaceKind : std::uint8_t {
  function,   // without its lines that are places
  line,       // a statement; its parent is its loop, or else its function
  operation,  // of PyTorch, that its parent called
};

struct PythonPlace {
  PlaceId parent;
  std::atomic<PlaceId> first_child;
  PlaceId next_sibling;
  // Set once it has proved too short to be counted apart. All under it is merged with it.
  std::atomic<PlaceId> merged_into;
  PlaceKind kind;
  std::int32_t line;
  std::array<char, 200> name;  // of a function or an operation
  std::array<char, 400> file;  // of a function
};

// A tree that every process of a pass adds to. A parent has a smaller id than its children.
struct PythonPlaces {
  std::atomic<PlaceId> added;
  std::atomic<bool> lack_counters;  // some thread found no room for those of a place
  std::array<PythonPlace, 8192> all;
};

// Whether the file is part of Python or of an installed package, and so not the user's.
inline bool is_python_library(std::string_view file) {
  const auto holds = [&](std::string_view part) { return file.find(part) != file.npos; };
  return std::ranges::any_of(std::array{"/site-packages/", "/dist-packages/", "/lib/python3",
                                        "/lib64/python3", "<frozen "},
                             holds) ||
         file.ends_with("/include/rafter.py");
}

}  // namespace rafter::wire
