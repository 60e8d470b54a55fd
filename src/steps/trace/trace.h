// What a process and its GPUs did, event by event, as a foreign trace or a recording tells it.
// Times are in seconds on one clock.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace rafter::steps {

using Index = std::uint32_t;
inline constexpr Index none = -1;

// Keeps each text once.
class Texts {
 public:
  Texts() = default;
  Texts(const Texts&) = delete;
  Texts& operator=(const Texts&) = delete;

  Index add(std::string_view text);
  std::string_view operator[](Index index) const {
    return index == none ? std::string_view() : all_[index];
  }
  std::size_t bytes() const { return bytes_; }

 private:
  std::deque<std::string> all_;
  std::unordered_map<std::string_view, Index> indices_;
  std::size_t bytes_ = 0;
};

// A stretch of a host's thread.
struct Span {
  double start = 0;
  double end = 0;
  Index thread = 0;
  Index text = none;
  Index id = none;  // the source's own, which orders those that have the same times
  Index parent = none;
};

// Spans that lie inside each other.
class Nest {
 public:
  void add(const Span& span) { spans_.push_back(span); }
  // After the last `add`, and before any `at`. It changes their indices.
  void arrange();

  // The innermost that holds `time` and lasts `least_seconds`; or `none`.
  Index at(Index thread, double time, double least_seconds = 0) const;
  const Span& operator[](Index index) const { return spans_[index]; }
  const std::deque<Span>& all() const { return spans_; }

 private:
  std::deque<Span> spans_;
};

enum class CallKind : std::uint8_t {
  launch,
  copy,
  wait,  // for the GPU, or for a copy
  replay,
  capture_start,
  capture_end,
};

// Of the GPU's runtime or driver.
struct Call {
  double start = 0;
  double end = 0;
  Index thread = 0;
  Index correlation = none;
  Index text = none;   // of a launch, its kernel's name if that is known; of a wait, its own
  Index place = none;  // the text of the line that made it, as a function's span has it
  CallKind kind = CallKind::launch;

  // Times may be whole microseconds, and operators abut.
  double middle() const { return (start + end) / 2; }
};

enum class ActivityKind : std::uint8_t { kernel, communication, copy, pageable_copy };

// Of a GPU. A fill is a copy.
struct Activity {
  double start = 0;
  double end = 0;
  Index correlation = none;
  Index origin = none;  // in a graph: the correlation of the call that was captured
  Index row = none;     // in Trace::rows
  int stream = 0;
  std::uint16_t gpu = 0;
  ActivityKind kind = ActivityKind::kernel;

  bool is_copy() const { return kind >= ActivityKind::copy; }
};

ActivityKind kind_of_kernel(std::string_view name);

struct Trace {
  struct Row {
    Index name = none;
    int kernel = 0;  // its id in the profile, by the time that the trace is explained
  };

  Texts texts;
  Nest operators;    // with texts as wire/gpu.h describes an operator
  Nest annotations;  // with names
  Nest functions;    // with "FILE(LINE): NAME", or only a name
  std::deque<Call> calls;
  std::deque<Activity> activities;
  std::vector<Row> rows;
  // Where there are no calls: the `id` of the operator for each correlation.
  std::unordered_map<Index, Index> operator_ids;
  std::optional<int> rank;
  std::optional<int> ranks;
  std::optional<int> process;          // without one, each GPU's number keeps its streams apart
  std::optional<double> memory_bytes;  // of each GPU

  // Puts everything in the order of time. Call it after any addition, before the functions below.
  void arrange();
  const Call* call(Index correlation) const;
  // The text of the user's innermost function around the call, or `none`.
  Index place_of(const Call& call) const;
  Index user_function_at(Index thread, double time, double least_seconds) const;

 private:
  std::vector<std::pair<Index, Index>> calls_by_correlation_;
};

// Of the text of a function.
struct Line {
  std::string name;
  std::optional<std::string> file;
  std::optional<int> line;
};
Line line_in(std::string_view text);

// Whether a Python file is not PyTorch's own.
bool is_users_file(std::string_view file);

}  // namespace rafter::steps
