// What the calls of NVIDIA's libraries have in common.
#pragma once

#include "gpu_inject/imports.h"

namespace rafter::gpu_inject {

// By its number as a cudaDataType.
const char* cuda_type(int type);

// Makes `symbol` an operator, with the text for its arguments that `describe` gives once it has
// succeeded. Inside another operator it is only a part of that.
void intercept_operator(const std::string& symbol,
                        std::function<std::string(const Intercepted&)> describe);

}  // namespace rafter::gpu_inject
