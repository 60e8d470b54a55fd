// The program's calls of the driver: launches, copies, waits and allocations.
#pragma once

#include <cupti.h>

#include <optional>
#include <string_view>

namespace rafter::gpu_inject {

bool is_noted(std::string_view function);
// On the way in, and on the way out.
void on_call(const CUpti_CallbackData& call);

// The correlation of the launch or copy that the calling thread is in.
std::optional<std::uint32_t> current_launch();

// Begins to watch those that were loaded since the last call.
void look_for_libraries();

}  // namespace rafter::gpu_inject
