// Streams the records of a trace in Chrome's JSON, wherever in the file they start.
#pragma once

#include <cmath>
#include <functional>
#include <string>

#include "import/text/input.h"

namespace rafter::import {

// The members that any importer wants, of the record or its "args". An absent number is NaN.
struct TraceRecord {
  std::string name;
  std::string category;
  std::string grid;  // "4096x1x1"
  std::string block;
  std::size_t thread = 0;  // a hash of "pid" and "tid"
  double start = NAN;      // in microseconds
  double duration = NAN;
  double id = NAN;
  double device = NAN;
  double correlation = NAN;
  double external_id = NAN;
  double stream = NAN;
  double multiprocessors = NAN;
  double memory_bytes = NAN;
  double rank = NAN;
  double ranks = NAN;
  std::string kernel;  // that a call launches
  // A tab starts each argument's part of these, and ';' each tensor of a list.
  std::string extents;
  std::string strides;
  std::string types;
  std::string values;
  // Of a collective.
  std::string collective;
  std::string element_type;
  std::string group;
  std::string members;
  double group_size = NAN;
  double elements_in = NAN;
  double elements_out = NAN;
  // rocprof's
  double duration_ns = NAN;
  bool has_kernel_name = false;
  bool has_queue = false;
};

using TakeRecord = std::function<void(const TraceRecord&)>;

// Hands on each member of "traceEvents" and of PyTorch's "deviceProperties", and its
// "distributedInfo". Throws Error.
void read_trace(Input& input, const TakeRecord& take_event, const TakeRecord& take_device,
                const TakeRecord& take_job);

}  // namespace rafter::import
