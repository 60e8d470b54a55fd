// The GPU kernels of a trace in Chrome's JSON: PyTorch's, and rocprof's results.json.
#include <fmt/format.h>

#include "base/text.h"
#include "import/formats/dispatches.h"
#include "import/formats/formats.h"
#include "import/formats/kernel_times.h"
#include "import/formats/trace_builder.h"
#include "import/formats/trace_events.h"

namespace rafter::import {
namespace {

class TraceReader {
 public:
  explicit TraceReader(Input& input)
      : input_(input), kernels_(input), dispatched_(input), queued_(input) {}

  Reading read() {
    read_trace(
        input_, [&](const TraceRecord& event) { add(event); },
        [&](const TraceRecord& device) {
          if (gpus_.size() < 1024) gpus_[fmt::format("{}", device.id)] = device;
        },
        [&](const TraceRecord& job) { builder_.set_job(job); });
    if (!kernels_.is_empty() || builder_.has_capture()) return of_pytorch();
    // A trace of both HSA and HIP lists a kernel under each.
    Reading reading = (dispatched_.is_empty() ? queued_ : dispatched_).finish();
    if (reading.entries.empty()) {
      input_.fail("it is a trace in Chrome's JSON, but has no GPU kernel of PyTorch or rocprof",
                  "in PyTorch, add ProfilerActivity.CUDA to the profiler's activities; for work on "
                  "the CPU, use 'rafter record'");
    }
    reading.tool = "rocprof";
    return reading;
  }

 private:
  void add(const TraceRecord& event) {
    const std::string_view category = event.category;
    if (event.name.empty()) return;
    if (category == "kernel" || category == "Kernel") {
      const auto gpu = gpus_.find(fmt::format("{}", event.device));
      const std::size_t entry =
          kernels_.add(event.name, gpu == gpus_.end() ? "" : gpu->second.name,
                       {event.grid, event.block, 1, 1e-6 * event.duration}, "dur");
      builder_.add_kernel(event, entry);
    } else if (category == "cpu_op" || category == "Operator") {
      builder_.add_operator(event);
    } else if (category == "gpu_memcpy" || category == "gpu_memset" || category == "Memcpy" ||
               category == "Memset") {
      builder_.add_copy(event);
    } else if (category == "user_annotation") {
      builder_.add_annotation(event);
    } else if (category == "python_function") {
      builder_.add_function(event);
    } else if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime") {
      builder_.add_call(event);
    } else if ((event.has_kernel_name || event.has_queue) && !std::isnan(event.duration_ns) &&
               !is_amd_transfer(event.name)) {
      (event.has_kernel_name ? dispatched_ : queued_)
          .add(amd_kernel_name(event.name), "", {.count = 1, .seconds = 1e-9 * event.duration_ns},
               "DurationNs");
    }
  }

  Reading of_pytorch() {
    Reading reading = kernels_.finish();
    builder_.finish(reading, gpus_.empty() ? NAN : gpus_.begin()->second.memory_bytes);
    std::map<std::string, double> multiprocessors;
    for (const auto& [number, gpu] : gpus_) multiprocessors[gpu.name] = gpu.multiprocessors;
    for (Entry& entry : reading.entries) {
      // A trace that was written anew may list its GPUs after the events.
      if (multiprocessors.size() == 1) entry.machine.name = multiprocessors.begin()->first;
      const auto units = multiprocessors.find(entry.machine.name);
      if (units != multiprocessors.end() && units->second >= 1 && units->second < 1e6)
        reading.devices[entry.machine].units = static_cast<int>(units->second);
    }
    return reading;
  }

  Input& input_;
  KernelTimes kernels_;
  KernelTimes dispatched_;
  KernelTimes queued_;
  TraceBuilder builder_;
  std::map<std::string, TraceRecord> gpus_;
};

Readings read_chrome_trace(Input& input) { return {TraceReader(input).read()}; }

Sign sign_of_trace(std::string_view line, std::string_view) {
  constexpr std::string_view key = "\"traceEvents\"";
  const std::size_t at = line.find(key);
  return strong_if(at != line.npos && trimmed(line.substr(at + key.size())).starts_with(':'));
}

}  // namespace

const Format trace_format{"pytorch", sign_of_trace, read_chrome_trace};

}  // namespace rafter::import
