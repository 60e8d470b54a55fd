// Finds the operator that launched each kernel of a PyTorch trace, whose events come in any order.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>

#include "import/formats/trace_events.h"
#include "import/reading.h"

namespace rafter::import {

class TraceOperators {
 public:
  void add_operator(const TraceRecord& event);
  // A call of the GPU's runtime or driver.
  void add_call(const TraceRecord& event);
  // `entry` is its index in the reading.
  void add_kernel(const TraceRecord& event, std::size_t entry);

  // Sets each entry's `operator_shares`, or warns that there were too many events to keep.
  void finish(Reading& reading);

 private:
  static constexpr std::uint32_t none = -1;
  struct Operator {
    double start;
    float duration;
    std::uint32_t thread, name, external_id;
  };
  struct Call {
    double start;
    std::uint32_t thread, correlation;
  };
  struct Launch {
    float duration;
    std::uint32_t entry, correlation, external_id, name = none;
  };

  bool has_room(std::size_t bytes);
  void link_by_calls();
  void link_by_ids();

  std::deque<Operator> operators_;
  std::deque<Call> calls_;
  std::deque<Launch> launches_;
  std::unordered_map<std::string, std::uint32_t> names_;
  std::size_t bytes_ = 0;
};

}  // namespace rafter::import
