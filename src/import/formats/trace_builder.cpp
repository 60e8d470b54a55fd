#include "import/formats/trace_builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace rafter::import {
namespace {

using steps::CallKind;

constexpr std::size_t most_trace_bytes = 200 << 20;
// In microseconds. A shorter function holds no launch, or explains no pause.
constexpr double shortest_function = 3;
constexpr double shortest_library_function = 50;

steps::Index trace_id(double id) {
  return id >= 0 && id < steps::none ? static_cast<steps::Index>(id) : steps::none;
}

std::optional<int> small_number(double number) {
  return number >= 0 && number < 1e9 ? std::optional(static_cast<int>(number)) : std::nullopt;
}

// Takes the next part off a list in which each starts with `separator`.
std::string_view next_part(std::string_view& list, char separator) {
  if (list.empty()) return {};
  const std::string_view part = list.substr(1, list.find(separator, 1) - 1);
  list.remove_prefix(1 + part.size());
  return part;
}

// Releases differ: "allreduce", "_allgather_base", "all_gather_into_tensor_coalesced".
std::string collective_called(std::string_view spelt) {
  std::string letters = key_of(spelt);
  std::erase(letters, '_');
  for (const std::string name : {"all_reduce", "all_gather", "reduce_scatter", "all_to_all"}) {
    std::string bare = name;
    std::erase(bare, '_');
    if (has(letters, bare)) return "nccl:" + name;
  }
  return "nccl:" + key_of(spelt);
}

std::string collective_in(const TraceRecord& event) {
  return fmt::format("{}\t{}|{}\t{}|{}\t={}\t@{} {}", collective_called(event.collective),
                     event.element_type, event.elements_in, event.element_type, event.elements_out,
                     event.group_size, event.group, event.members);
}

std::string description_in(const TraceRecord& event, std::string text) {
  std::string_view all_extents = event.extents;
  std::string_view all_strides = event.strides;
  std::string_view values = event.values;
  for (std::string_view types = event.types; !types.empty() && !event.extents.empty();) {
    const std::string_view type = next_part(types, '\t');
    const std::string_view value = next_part(values, '\t');
    std::string_view extents = next_part(all_extents, '\t');
    std::string_view strides = next_part(all_strides, '\t');
    text += '\t';
    if (type == "TensorList") {
      while (extents.starts_with(';'))
        text.append("|")
            .append(next_part(extents, ';'))
            .append("|")
            .append(next_part(strides, ';')) += ';';
    } else if (type.starts_with("Scalar") || type == "GenericList" || type == "Int" ||
               type == "Double" || type == "Bool") {
      text.append("=").append(value.empty() ? "?" : value);
    } else if (!type.empty()) {
      text.append(type).append("|").append(extents).append("|").append(strides);
    }
  }
  return text;
}

std::optional<CallKind> kind_of_call(std::string_view name) {
  if (has(name, "GraphLaunch")) return CallKind::replay;
  if (has(name, "BeginCapture")) return CallKind::capture_start;
  if (has(name, "EndCapture")) return CallKind::capture_end;
  if (has(name, "Launch") && !has(name, "Host")) return CallKind::launch;
  if (has(name, "Synchronize") || name == "cudaFree" || name == "hipFree") return CallKind::wait;
  if (has(name, "Memset") || (has(name, "Memcpy") && has(name, "Async"))) return CallKind::copy;
  return has(name, "Memcpy") ? std::optional(CallKind::wait) : std::nullopt;
}

}  // namespace

std::optional<std::pair<double, double>> TraceBuilder::admit(const TraceRecord& event,
                                                             std::size_t bytes) {
  if (!trace_ || !(std::abs(event.start) < 1e19 && event.duration >= 0 && event.duration < 1e18))
    return std::nullopt;
  bytes_ += bytes;
  if (bytes_ + trace_->texts.bytes() > most_trace_bytes) {
    trace_.reset();
    return std::nullopt;
  }
  if (!origin_) origin_ = event.start;
  const double start = event.start - *origin_;
  return std::pair(1e-6 * start, 1e-6 * (start + event.duration));
}

void TraceBuilder::set_job(const TraceRecord& job) {
  if (!trace_) return;
  trace_->rank = small_number(job.rank);
  trace_->ranks = small_number(job.ranks);
}

void TraceBuilder::add_span(steps::Nest steps::Trace::* nest, const TraceRecord& event,
                            std::string_view text) {
  if (const auto times = admit(event, sizeof(steps::Span))) {
    (*trace_.*nest)
        .add({times->first, times->second, static_cast<steps::Index>(event.thread),
              trace_->texts.add(text), trace_id(event.external_id)});
  }
}

void TraceBuilder::add_operator(const TraceRecord& event) {
  if (event.name.starts_with("ProfilerStep#")) return add_annotation(event);
  std::string text;
  if (!event.collective.empty()) {
    text = collective_in(event);
  } else if (event.name.starts_with("nccl:")) {
    // Such an event has only the input; its output has a size that is unknown.
    text = description_in(event, collective_called(event.name.substr(5)));
    if (has(text, "\t")) text = text.substr(0, text.find('\t', text.find('\t') + 1)) + "\t?|?";
  } else {
    text = description_in(event, event.name);
  }
  add_span(&steps::Trace::operators, event, text);
}

void TraceBuilder::add_annotation(const TraceRecord& event) {
  if (event.name.starts_with("nccl:")) return add_operator(event);
  add_span(&steps::Trace::annotations, event, event.name);
}

void TraceBuilder::add_function(const TraceRecord& event) {
  if (event.duration < shortest_function) return;
  if (event.duration >= shortest_library_function ||
      (has(event.name, "): ") && steps::is_users_file(event.name)))
    add_span(&steps::Trace::functions, event, event.name);
}

void TraceBuilder::add_call(const TraceRecord& event) {
  const std::optional<CallKind> kind = kind_of_call(event.name);
  const auto times = kind ? admit(event, sizeof(steps::Call)) : std::nullopt;
  if (!times) return;
  has_capture_ = has_capture_ || kind == CallKind::capture_end;
  const std::string& text = kind == CallKind::launch ? event.kernel : event.name;
  trace_->calls.push_back({times->first, times->second, static_cast<steps::Index>(event.thread),
                           trace_id(event.correlation),
                           text.empty() ? steps::none : trace_->texts.add(text), steps::none,
                           *kind});
}

void TraceBuilder::add_activity(const TraceRecord& event, steps::Index row,
                                steps::ActivityKind kind) {
  const auto times = admit(event, sizeof(steps::Activity));
  untimed_ += times ? 0 : 1;
  if (!times) return;
  const steps::Index correlation = trace_id(event.correlation);
  trace_->activities.push_back(
      {times->first, times->second, correlation, steps::none, row,
       small_number(event.stream).value_or(0),
       static_cast<std::uint16_t>(small_number(event.device).value_or(0) % 1024), kind});
  if (trace_->calls.empty() && correlation != steps::none)
    operator_ids_.emplace_back(correlation, trace_id(event.external_id));
}

void TraceBuilder::add_kernel(const TraceRecord& event, std::size_t entry) {
  if (!trace_) return;
  if (entry == trace_->rows.size())
    trace_->rows.push_back({trace_->texts.add(event.name), static_cast<int>(entry)});
  add_activity(event, static_cast<steps::Index>(entry), steps::kind_of_kernel(event.name));
}

void TraceBuilder::add_copy(const TraceRecord& event) {
  add_activity(
      event, steps::none,
      has(event.name, "Pageable") ? steps::ActivityKind::pageable_copy : steps::ActivityKind::copy);
}

void TraceBuilder::finish(Reading& reading, double memory_bytes) {
  if (!trace_) {
    return reading.warnings.push_back(
        {"operators-dropped",
         "The trace has too many events to find its operators, steps and idle time. The kernels' "
         "times are whole. For the rest, profile fewer steps."});
  }
  if (untimed_ > 0) {
    reading.warnings.push_back(
        {"damaged-times", fmt::format("Busy time and operators lack {} of the GPU's events, which "
                                      "have no start or no duration.",
                                      untimed_)});
  }
  if (trace_->calls.empty()) trace_->operator_ids = {operator_ids_.begin(), operator_ids_.end()};
  if (memory_bytes > 0) trace_->memory_bytes = memory_bytes;
  trace_->arrange();
  reading.traces.push_back(std::move(trace_));
}

}  // namespace rafter::import
