// The process's file of records. Any thread may call these.
#pragma once

#include <string_view>

#include "wire/gpu.h"

namespace rafter::gpu_inject {

std::uint64_t now_ns();
std::uint32_t this_thread();

// Not before it starts, not once CUPTI is the program's, and not in the child of a fork.
bool is_watching();
void set_watching(bool watching);

void write(wire::GpuRecord record, std::string_view bytes = {});
// The file is open only meanwhile, so that the program never meets its descriptor.
void flush();
// Not once the recording is over.
bool has_reader();

// Each writes a record the first time that it meets something, and returns its id.
std::uint32_t name_id(const char* name);
// Of the calling thread. While finding paths has taken 2% of the time, a `key` that was seen at the
// same depth of the stack keeps its last path.
std::uint32_t path_id(const void* key);

}  // namespace rafter::gpu_inject
