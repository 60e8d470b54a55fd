// Which passes a recording runs. None of this starts a process.
#pragma once

#include <optional>
#include <vector>
#include "launch/options.h"
#include "wire/arena.h"

namespace rafter::launch {

struct Step {
  PassKind kind = PassKind::count;
  bool is_hidden = false;  // it repeats the program, without its output
  // Of a translated pass.
  wire::Tracing tracing = wire::Tracing::never;
  bool is_timed = false;
  bool has_windows = false;
  bool operator==(const Step&) const = default;
};

// What is known of the program so far.
struct Progress {
  std::vector<PassKind> done;
  bool is_translatable = true;
  bool has_times = false;
  bool has_counts = false;
  bool has_gpu_kernels = false;
};

// Nothing when the recording is whole.
std::optional<Step> next_step(const Options& options, const Progress& progress);

// A pass at a third speed, which shows whether the program's work depends on that.
inline constexpr Step recount{PassKind::count, true};

}  // namespace rafter::launch
