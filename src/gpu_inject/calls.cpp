#include "gpu_inject/calls.h"

#include <dlfcn.h>

#include <atomic>
#include <mutex>
#include <set>
#include <string>

#include "gpu_inject/imports.h"
#include "gpu_inject/journal.h"
#include "gpu_inject/operators.h"

namespace rafter::gpu_inject {
namespace {

using Kind = wire::GpuRecordKind;
using wire::GpuCall;

constexpr std::uint64_t search_period_ns = 1'000'000;

thread_local std::optional<wire::GpuRecord> open_call;

// The runtime launches a CUkernel where the interface says CUfunction.
void note_arguments(std::uint32_t correlation, CUfunction function, void** parameters) {
  static std::mutex mutex;
  static auto* const seen = new std::set<CUfunction>();
  if (const std::scoped_lock lock(mutex); parameters == nullptr || !seen->insert(function).second)
    return;
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  for (const char* name : {"cuFuncGetParamInfo", "cuKernelGetParamInfo"}) {
    auto* const about =
        reinterpret_cast<int (*)(CUfunction, std::size_t, std::size_t*, std::size_t*)>(
            driver != nullptr ? dlsym(driver, name) : nullptr);
    std::string bytes;
    for (std::size_t index = 0, offset = 0, size = 0;
         about != nullptr && about(function, index, &offset, &size) == 0; ++index) {
      bytes.resize(offset);
      bytes.append(static_cast<const char*>(parameters[index]), size);
    }
    if (!bytes.empty()) return write({.kind = Kind::arguments, .correlation = correlation}, bytes);
  }
}

std::optional<GpuCall> kind_of(std::string_view name) {
  if (name.starts_with("cuLaunchKernel") || name.starts_with("cuLaunchCooperativeKernel"))
    return GpuCall::launch;
  if (name.starts_with("cuGraphLaunch")) return GpuCall::replay;
  if (name.starts_with("cuMemset")) return GpuCall::copy;
  if (name.starts_with("cuMemcpy"))
    return name.find("Async") != name.npos ? GpuCall::copy : GpuCall::wait;
  if (name.starts_with("cuCtxSynchronize") || name.starts_with("cuStreamSynchronize") ||
      name.starts_with("cuEventSynchronize"))
    return GpuCall::wait;
  return std::nullopt;
}

// The three allocators' parameters all begin alike.
void note_allocation(const CUpti_CallbackData& call) {
  const auto& asked = *static_cast<const cuMemAlloc_v2_params*>(call.functionParams);
  if (call.callbackSite != CUPTI_API_EXIT ||
      *static_cast<CUresult*>(call.functionReturnValue) != CUDA_SUCCESS)
    return;
  write({.kind = Kind::allocation,
         .id = path_id(nullptr),
         .start = now_ns(),
         .address = *asked.dptr,
         .amount = asked.bytesize});
}

void enter(const CUpti_CallbackData& call, GpuCall kind) {
  static std::atomic<std::uint64_t> searched = 0;
  const std::uint64_t start = now_ns();
  if (start > searched + search_period_ns) {
    searched = start;
    look_for_libraries();
  }
  const std::string_view name = call.functionName;
  const void* key = call.functionName;
  if (name.starts_with("cuLaunchKernelEx")) {
    const auto& launch = *static_cast<const cuLaunchKernelEx_params*>(call.functionParams);
    note_arguments(call.correlationId, launch.f, launch.kernelParams);
    key = launch.f;
  } else if (name.starts_with("cuLaunchKernel")) {
    const auto& launch = *static_cast<const cuLaunchKernel_params*>(call.functionParams);
    note_arguments(call.correlationId, launch.f, launch.kernelParams);
    key = launch.f;
  }
  OpenOperator::note_call();
  open_call = {.kind = Kind::call,
               .id = path_id(key),
               .correlation = call.correlationId,
               .thread = this_thread(),
               .start = start,
               .address = kind == GpuCall::wait ? name_id(call.functionName) : 0,
               .amount = static_cast<std::uint64_t>(kind)};
}

}  // namespace

bool is_noted(std::string_view function) {
  return function == "cuMemAlloc_v2" || function == "cuMemAllocManaged" ||
         function.starts_with("cuMemAllocAsync") || kind_of(function);
}

void on_call(const CUpti_CallbackData& call) {
  const std::optional<GpuCall> kind = kind_of(call.functionName);
  if (!kind) return note_allocation(call);
  if (call.callbackSite == CUPTI_API_ENTER) return enter(call, *kind);
  if (!open_call) return;
  open_call->end = now_ns();
  write(*open_call);
  open_call.reset();
}

std::optional<std::uint32_t> current_launch() {
  if (!open_call || open_call->amount == static_cast<std::uint64_t>(GpuCall::replay))
    return std::nullopt;
  return open_call->correlation;
}

void look_for_libraries() {
  if (redirect_imports()) observe_pytorch();
}

}  // namespace rafter::gpu_inject
