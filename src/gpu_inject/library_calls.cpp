#include "gpu_inject/library_calls.h"

#include <library_types.h>

#include "gpu_inject/operators.h"

namespace rafter::gpu_inject {

const char* cuda_type(int type) {
  for (const auto& [number, name] : {std::pair(CUDA_R_64F, "f64"),
                                     {CUDA_R_32F, "f32"},
                                     {CUDA_R_16F, "f16"},
                                     {CUDA_R_16BF, "bf16"},
                                     {CUDA_R_8F_E4M3, "f8"},
                                     {CUDA_R_8F_E5M2, "f8"},
                                     {CUDA_C_64F, "c128"},
                                     {CUDA_C_32F, "c64"},
                                     {CUDA_R_32I, "i32"},
                                     {CUDA_R_8I, "i8"}}) {
    if (number == type) return name;
  }
  return "?";
}

void intercept_operator(const std::string& symbol,
                        std::function<std::string(const Intercepted&)> describe) {
  const std::string name = symbol.substr(0, symbol.find("_v2"));
  intercept(symbol, [name, describe = std::move(describe)](const Intercepted& call) {
    if (OpenOperator::is_any_open()) return call.forward();
    OpenOperator open;
    const int status = call.forward();
    if (open.close()) open.write(status == 0 ? name + describe(call) : name);
    return status;
  });
}

}  // namespace rafter::gpu_inject
