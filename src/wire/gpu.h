// What the CUPTI library appends to its process's file, in the folder that the environment names.
// Each record is a GpuRecord and then `size` further bytes. Times are CLOCK_MONOTONIC's.
#pragma once

#include <array>
#include <cstdint>

namespace rafter::wire {

inline constexpr const char* gpu_folder_variable = "RAFTER_GPU_FOLDER";
// Records reach it this often. A process stops watching once the folder is gone.
inline constexpr unsigned gpu_flush_period_us = 100'000;

enum class GpuRecordKind : std::uint32_t {
  failure,  // the text of its reason
  device,   // `device`; its UUID's 16 bytes, and its name; `amount` is 1 if CUDA sees it
  name,     // `id`; the mangled name of a kernel, the name of a call, or an operator's text
  module,   // `id`; a file's path
  path,     // `id`; `amount` GpuFrames, innermost first, and then Python's frames
  call,     // `correlation`, `thread`, `start`, `end`, the path's `id`; `amount` is a GpuCall, and
            // `address` the id of a wait's name
  arguments,   // `correlation`; the parameters of a kernel's first launch
  allocation,  // `start`, the path's `id`, `amount` bytes at `address`
  kernel,  // `correlation`, `device`, `start`, `end`, the name's `id`, shapes, `stream`, `graph`,
           // and the node there as `address`
  copy,    // likewise; `id` is a GpuCopy, and `amount` the bytes
  range_start,  // `address` is its id; `thread`, `start`; its name
  range_end,
  dropped,        // `amount` records
  operation,      // an operator's call: `thread`, `start`, `end`, and its text's `id`
  captured_node,  // `address` is a graph's node, made by the call with that `correlation`
  copied_node,    // `address` is a copy of the node `amount`
  yielded,        // the program's own profiler has CUPTI from here on
  unknown_pytorch,
};

// An operator's text is its name, and then a tab before each argument. That is nothing if it was
// left out; or "=" and numbers with commas; or tensors with ";" between them, each as
// "TYPE|EXTENTS|STRIDES". "?" is a number or a type that is unknown. After the arguments, "@" and
// any text name a collective's group.

enum class GpuCopy : std::uint32_t { to_device, to_host, on_device, fill, between_devices };
enum class GpuCall : std::uint32_t { launch, copy, wait, replay };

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
  std::uint64_t is_pageable = 0;  // of a copy's memory on the host
};

struct GpuFrame {
  std::uint64_t module = 0;
  std::uint64_t address = 0;  // that the file was linked for, of a return
};

}  // namespace rafter::wire
