// One process's records, as the events that explain its steps.
#pragma once

#include <map>
#include <memory>

#include "steps/trace/trace.h"
#include "wire/gpu.h"

namespace rafter::collect {

struct ProcessTrace {
  std::shared_ptr<steps::Trace> trace = std::make_shared<steps::Trace>();
  std::vector<std::string> devices;  // the UUID for each of its rows

  void add_operator(const wire::GpuRecord& record, std::string_view description) const;
  void add_range(std::uint32_t thread, std::uint64_t start, std::uint64_t end,
                 std::string_view name) const;
  // `place` is the text of the line that made it.
  void add_call(const wire::GpuRecord& record, std::string_view name, steps::Index place) const;
  // `origin` is the correlation of the call that was captured, or `none`.
  void add_activity(const wire::GpuRecord& record, const std::string& uuid, const std::string& name,
                    steps::Index origin);

 private:
  std::map<std::pair<std::uint32_t, steps::Index>, steps::Index> rows_;
};

}  // namespace rafter::collect
