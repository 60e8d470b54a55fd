#include "collect/gpu/process_trace.h"

namespace rafter::collect {
namespace {

double in_seconds(std::uint64_t nanoseconds) { return 1e-9 * static_cast<double>(nanoseconds); }

}  // namespace

void ProcessTrace::add_operator(const wire::GpuRecord& record, std::string_view description) const {
  trace->operators.add({in_seconds(record.start), in_seconds(record.end), record.thread,
                        trace->texts.add(description)});
}

void ProcessTrace::add_range(std::uint32_t thread, std::uint64_t start, std::uint64_t end,
                             std::string_view name) const {
  trace->annotations.add({in_seconds(start), in_seconds(end), thread, trace->texts.add(name)});
}

void ProcessTrace::add_call(const wire::GpuRecord& record, std::string_view name,
                            steps::Index place) const {
  using steps::CallKind;
  constexpr std::array kinds{CallKind::launch, CallKind::copy, CallKind::wait, CallKind::replay};
  trace->calls.push_back({in_seconds(record.start), in_seconds(record.end), record.thread,
                          record.correlation, name.empty() ? steps::none : trace->texts.add(name),
                          place, kinds[record.amount % kinds.size()]});
}

void ProcessTrace::add_activity(const wire::GpuRecord& record, const std::string& uuid,
                                const std::string& name, steps::Index origin) {
  using steps::ActivityKind;
  const steps::Index text = trace->texts.add(name);
  const auto [row, added] = rows_.try_emplace({record.device, text}, rows_.size());
  if (added) {
    trace->rows.push_back({text});
    devices.push_back(uuid);
  }
  trace->activities.push_back(
      {in_seconds(record.start), in_seconds(record.end), record.correlation, origin, row->second,
       static_cast<int>(record.stream), static_cast<std::uint16_t>(record.device),
       record.kind == wire::GpuRecordKind::kernel ? steps::kind_of_kernel(name)
       : record.is_pageable != 0                  ? ActivityKind::pageable_copy
                                                  : ActivityKind::copy});
}

}  // namespace rafter::collect
