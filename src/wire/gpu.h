// What the CUPTI library appends to its process's file, in the folder that the environment names.
// Each record is a GpuRecord and then `size` further bytes. Times are CLOCK_MONOTONIC's.
#pragma once

#include <array>
#include <cstdint>

namespace rafter::wire {

inline constexpr const char* gpu_folder_variable = "RAFTER_GPU_FOLDER";

enum class GpuRecordKind : std::uint32_t {
  failure,     // the text of its reason
  device,      // `device`; its UUID's 16 bytes, and its name
  name,        // `id`; the mangled name of a kernel
  module,      // `id`; a file's path
  path,        // `id`; `amount` GpuFrames, innermost first, and then Python's frames
  call,        // `correlation`, `thread`, `start`, and the path's `id`
  arguments,   // `correlation`; the parameters of a kernel's first launch
  allocation,  // `start`, the path's `id`, `amount` bytes at `address`
  kernel,  // `correlation`, `device`, `start`, `end`, the name's `id`, shapes, `stream`, `graph`
  copy,    // likewise; `id` is a GpuCopy, and `amount` the bytes
  range_start,  // `address` is its id; `thread`, `start`; its name
  range_end,
  dropped,  // `amount` records
};

enum class GpuCopy : std::uint32_t { to_device, to_host, on_device, fill };

struct GpuRecord {
  GpuRecordKind kind = GpuRecordKind::failure;
  std::uint32_t size = 0;
  std::uint32_t id = 0;
  std::uint32_t correlation = 0;
  std::uint32_t thread = 0;
  std::uint32_t device = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t address = 0;
  std::uint64_t amount = 0;
  std::array<std::int32_t, 3> grid{};
  std::array<std::int32_t, 3> block{};
  std::uint32_t stream = 0;
  std::uint32_t graph = 0;
};

struct GpuFrame {
  std::uint64_t module = 0;
  std::uint64_t address = 0;  // that the file was linked for, of a return
};

}  // namespace rafter::wire
