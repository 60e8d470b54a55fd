// Keeps what explains a GPU's steps from PyTorch's events, which come in any order.
#pragma once

#include "import/formats/trace_events.h"
#include "import/reading.h"
#include "steps/trace/trace.h"

namespace rafter::import {

class TraceBuilder {
 public:
  void set_job(const TraceRecord& job);
  void add_operator(const TraceRecord& event);
  void add_annotation(const TraceRecord& event);
  void add_function(const TraceRecord& event);
  // A call of the GPU's runtime or driver.
  void add_call(const TraceRecord& event);
  // `entry` is its index in the reading.
  void add_kernel(const TraceRecord& event, std::size_t entry);
  void add_copy(const TraceRecord& event);

  bool has_capture() const { return has_capture_; }
  // Gives the reading its trace, or warns that there were too many events to keep.
  void finish(Reading& reading, double memory_bytes);

 private:
  // Its start and end, unless it has none or there is no room for `bytes` more.
  std::optional<std::pair<double, double>> admit(const TraceRecord& event, std::size_t bytes);
  void add_span(steps::Nest steps::Trace::* nest, const TraceRecord& event, std::string_view text);
  void add_activity(const TraceRecord& event, steps::Index row, steps::ActivityKind kind);

  std::shared_ptr<steps::Trace> trace_ = std::make_shared<steps::Trace>();  // null once too large
  std::deque<std::pair<steps::Index, steps::Index>> operator_ids_;
  std::optional<double> origin_;
  std::size_t bytes_ = 0;
  std::size_t untimed_ = 0;  // of the GPU's events
  bool has_capture_ = false;
};

}  // namespace rafter::import
