// The library that CUDA's driver loads into the program. It asks CUPTI for what needs no
// permission.
#include <cupti.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>
#include <string>

#include "gpu_inject/journal.h"

#define CUPTI(name) (reinterpret_cast<decltype(&(name))>(dlsym(cupti(), #name)))

namespace rafter::gpu_inject {
namespace {

using Kind = wire::GpuRecordKind;

constexpr std::size_t buffer_bytes = 1 << 20;
constexpr useconds_t flush_period_us = 100'000;

// The one that the program has loaded comes first. PyTorch brings its own.
void* cupti() {
  static void* const handle = [] {
    const std::string home =
        std::getenv("CUDA_HOME") != nullptr ? std::getenv("CUDA_HOME") : "/usr/local/cuda";
    for (const int flags : {RTLD_NOLOAD, 0}) {
      for (const char* name : {"libcupti.so.13", "libcupti.so.12"}) {
        for (const std::string& folder :
             {std::string(), home + "/lib64/", home + "/extras/CUPTI/lib64/"}) {
          if (void* library = dlopen((folder + name).c_str(), RTLD_LAZY | flags)) return library;
        }
      }
    }
    return static_cast<void*>(nullptr);
  }();
  return handle;
}

std::uint32_t this_thread() { return static_cast<std::uint32_t>(syscall(SYS_gettid)); }

wire::GpuCopy copy_of(int kind) {
  if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD || kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA)
    return wire::GpuCopy::to_device;
  return kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH || kind == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH
             ? wire::GpuCopy::to_host
             : wire::GpuCopy::on_device;
}

wire::GpuRecord timed(Kind kind, std::uint32_t id, const auto& activity) {
  return {.kind = kind,
          .id = id,
          .correlation = activity.correlationId,
          .device = activity.deviceId,
          .start = activity.start,
          .end = activity.end,
          .stream = activity.streamId,
          .graph = activity.graphId};
}

// Later versions of these records only add fields at their ends.
void note(const CUpti_Activity* activity) {
  const auto copy = [](wire::GpuCopy kind, const auto& done) {
    wire::GpuRecord record = timed(Kind::copy, static_cast<std::uint32_t>(kind), done);
    record.amount = done.bytes;
    write(record);
  };
  if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel9*>(activity);
    wire::GpuRecord record =
        timed(Kind::kernel, name_id(kernel.name != nullptr ? kernel.name : "[unnamed]"), kernel);
    record.grid = {kernel.gridX, kernel.gridY, kernel.gridZ};
    record.block = {kernel.blockX, kernel.blockY, kernel.blockZ};
    write(record);
  } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    const auto& done = *reinterpret_cast<const CUpti_ActivityMemcpy5*>(activity);
    copy(copy_of(done.copyKind), done);
  } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    copy(wire::GpuCopy::fill, *reinterpret_cast<const CUpti_ActivityMemset4*>(activity));
  } else if (activity->kind == CUPTI_ACTIVITY_KIND_MARKER) {
    const auto& marker = *reinterpret_cast<const CUpti_ActivityMarker2*>(activity);
    if ((marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS) != 0) return;
    const bool starts = (marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) != 0;
    write({.kind = starts ? Kind::range_start : Kind::range_end,
           .thread = marker.objectId.pt.threadId,
           .start = marker.timestamp,
           .address = marker.id},
          starts && marker.name != nullptr ? marker.name : "");
  } else if (activity->kind == CUPTI_ACTIVITY_KIND_DEVICE) {
    const auto& device = *reinterpret_cast<const CUpti_ActivityDevice5*>(activity);
    write({.kind = Kind::device, .device = device.id},
          std::string(device.uuid.bytes, sizeof device.uuid.bytes) +
              (device.name != nullptr ? device.name : ""));
  }
}

void CUPTIAPI give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_bytes));
  *size = *buffer != nullptr ? buffer_bytes : 0;
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                          std::size_t, std::size_t used) {
  static auto* const next = CUPTI(cuptiActivityGetNextRecord);
  for (CUpti_Activity* activity = nullptr; next(buffer, used, &activity) == CUPTI_SUCCESS;)
    note(activity);
  std::free(buffer);
  std::size_t dropped = 0;
  CUPTI(cuptiActivityGetNumDroppedRecords)(context, stream, &dropped);
  if (dropped > 0) write({.kind = Kind::dropped, .amount = dropped});
  flush();
}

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

// The three allocators' parameters all begin alike.
void CUPTIAPI on_call(void*, CUpti_CallbackDomain, CUpti_CallbackId, const void* data) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  const std::string_view name = call.functionName;
  if (name.starts_with("cuMemAlloc")) {
    const auto& asked = *static_cast<const cuMemAlloc_v2_params*>(call.functionParams);
    if (call.callbackSite != CUPTI_API_EXIT ||
        *static_cast<CUresult*>(call.functionReturnValue) != CUDA_SUCCESS)
      return;
    return write({.kind = Kind::allocation,
                  .id = path_id(nullptr),
                  .start = now_ns(),
                  .address = *asked.dptr,
                  .amount = asked.bytesize});
  }
  if (call.callbackSite != CUPTI_API_ENTER) return;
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
  write({.kind = Kind::call,
         .id = path_id(key),
         .correlation = call.correlationId,
         .thread = this_thread(),
         .start = now_ns()});
}

void enable_calls(CUpti_SubscriberHandle subscriber) {
  for (CUpti_CallbackId id = 1; id < CUPTI_DRIVER_TRACE_CBID_SIZE; ++id) {
    const char* text = nullptr;
    if (CUPTI(cuptiGetCallbackName)(CUPTI_CB_DOMAIN_DRIVER_API, id, &text) != CUPTI_SUCCESS ||
        text == nullptr)
      continue;
    const std::string_view name = text;
    const bool allocates = name == "cuMemAlloc_v2" || name == "cuMemAllocManaged" ||
                           name.starts_with("cuMemAllocAsync");
    if (allocates || name.starts_with("cuLaunchKernel") ||
        name.starts_with("cuLaunchCooperativeKernel") || name.starts_with("cuGraphLaunch") ||
        name.starts_with("cuMemcpy") || name.starts_with("cuMemset")) {
      CUPTI(cuptiEnableCallback)(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
  }
}

// A crash loses only what came since the last flush.
void* keep_flushing(void*) {
  for (;; usleep(flush_period_us)) {
    CUPTI(cuptiActivityFlushAll)(0);
    flush();
  }
}

// The reason if it cannot.
const char* start() {
  if (cupti() == nullptr)
    return "libcupti.so was not found; set CUDA_HOME, or add its folder to LD_LIBRARY_PATH";
  CUpti_SubscriberHandle subscriber = nullptr;
  if (CUPTI(cuptiSubscribe)(&subscriber, on_call, nullptr) != CUPTI_SUCCESS)
    return "CUPTI refused; turn off any other profiler in the program";
  enable_calls(subscriber);
  CUPTI(cuptiSetThreadIdType)(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  CUPTI(cuptiActivityRegisterTimestampCallback)(now_ns);
  CUPTI(cuptiActivityRegisterCallbacks)(give_buffer, take_buffer);
  for (const CUpti_ActivityKind kind : {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_MEMCPY,
                                        CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MARKER})
    CUPTI(cuptiActivityEnable)(kind);
  if (CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) != CUPTI_SUCCESS)
    return "CUPTI does not know this GPU or driver; use a newer CUDA toolkit";
  static const pid_t process = getpid();
  std::atexit([] {
    if (getpid() == process) CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    flush();
  });
  // The thread must take none of the program's signals.
  sigset_t all;
  sigset_t own;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &own);
  if (pthread_t thread = 0; pthread_create(&thread, nullptr, keep_flushing, nullptr) == 0)
    pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &own, nullptr);
  return nullptr;
}

bool is_started() {
  static const bool started = [] {
    if (std::getenv(wire::gpu_folder_variable) == nullptr) return false;
    const char* failure = start();
    if (failure != nullptr) write({Kind::failure}, failure);
    flush();
    return failure == nullptr;
  }();
  return started;
}

}  // namespace
}  // namespace rafter::gpu_inject

// NOLINTBEGIN(*-identifier-naming): the driver and NVTX look for these names
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  rafter::gpu_inject::is_started();
  return 1;
}

// A range may open before the program first calls CUDA.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(void* table) {
  if (!rafter::gpu_inject::is_started()) return 0;
  auto* const own = reinterpret_cast<int (*)(void*)>(
      dlsym(rafter::gpu_inject::cupti(), "InitializeInjectionNvtx2"));
  return own != nullptr ? own(table) : 0;
}
// NOLINTEND(*-identifier-naming)
