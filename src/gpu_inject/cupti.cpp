// The library that CUDA's driver loads into the program. It asks CUPTI for what needs no
// permission.
#include <cupti.h>
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <string>

#include "gpu_inject/calls.h"
#include "gpu_inject/imports.h"
#include "gpu_inject/journal.h"
#include "gpu_inject/operators.h"

#define CUPTI(name) (reinterpret_cast<decltype(&(name))>(dlsym(cupti(), #name)))

namespace rafter::gpu_inject {
namespace {

using Kind = wire::GpuRecordKind;

constexpr std::size_t buffer_bytes = 1 << 20;
constexpr std::array activity_kinds{
    CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
    CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MARKER, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};

CUpti_SubscriberHandle subscriber = nullptr;
std::mutex owner_mutex;  // held while CUPTI's buffers are flushed, or it is handed over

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
          .address = activity.graphNodeId,
          .stream = activity.streamId,
          .graph = activity.graphId};
}

// Later versions of these records only add fields at their ends.
void note(const CUpti_Activity* activity) {
  const auto copy = [](wire::GpuCopy kind, const auto& done, bool is_pageable = false) {
    wire::GpuRecord record = timed(Kind::copy, static_cast<std::uint32_t>(kind), done);
    record.amount = done.bytes;
    record.is_pageable = is_pageable;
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
    copy(copy_of(done.copyKind), done,
         done.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
             done.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
  } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
    copy(wire::GpuCopy::between_devices,
         *reinterpret_cast<const CUpti_ActivityMemcpyPtoP4*>(activity));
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
    // A slice is a device of its own, with neither the board's peaks nor its energy.
    const CUuuid uuid = device.isMigEnabled != 0 ? device.migUuid : device.uuid;
    std::string name = device.name != nullptr ? device.name : "";
    if (device.isMigEnabled != 0 && name.find("MIG") == name.npos) name += " MIG";
    write({.kind = Kind::device, .device = device.id, .amount = device.isCudaVisible},
          std::string(uuid.bytes, sizeof uuid.bytes) + name);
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

std::uint64_t node_id(CUgraphNode node) {
  static auto* const get = CUPTI(cuptiGetGraphNodeId);
  std::uint64_t id = 0;
  get(node, &id);
  return id;
}

void CUPTIAPI on_event(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain != CUPTI_CB_DOMAIN_RESOURCE)
    return on_call(*static_cast<const CUpti_CallbackData*>(data));
  const auto& graph = *static_cast<const CUpti_GraphData*>(
      static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
    write({.kind = Kind::copied_node,
           .address = node_id(graph.node),
           .amount = node_id(graph.originalNode)});
  } else if (const auto launch = current_launch()) {
    write({.kind = Kind::captured_node, .correlation = *launch, .address = node_id(graph.node)});
  }
}

void enable_events() {
  for (CUpti_CallbackId id = 1; id < CUPTI_DRIVER_TRACE_CBID_SIZE; ++id) {
    const char* name = nullptr;
    if (CUPTI(cuptiGetCallbackName)(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS &&
        name != nullptr && is_noted(name))
      CUPTI(cuptiEnableCallback)(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
  auto* const enable = CUPTI(cuptiEnableCallback);
  for (const auto id :
       {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED}) {
    if (enable != nullptr) enable(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
}

void flush_activities(std::uint32_t flags) {
  if (!is_watching()) return;
  const std::scoped_lock lock(owner_mutex);
  if (is_watching()) CUPTI(cuptiActivityFlushAll)(flags);
}

// Returns whether it was watching.
bool stop_watching() {
  if (!is_watching()) return false;
  const std::scoped_lock lock(owner_mutex);
  if (!is_watching()) return false;
  for (const CUpti_ActivityKind kind : activity_kinds) CUPTI(cuptiActivityDisable)(kind);
  CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  CUPTI(cuptiUnsubscribe)(subscriber);
  CUPTI(cuptiSetThreadIdType)(CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT);
  set_watching(false);
  return true;
}

// A crash loses only what came since the last flush.
void* keep_flushing(void*) {
  for (; is_watching(); usleep(wire::gpu_flush_period_us)) {
    flush_activities(0);
    flush();
    if (!has_reader()) stop_watching();
  }
  return nullptr;
}

// A clock cannot be taken back from CUPTI, so this one becomes the one that it has by default.
std::uint64_t CUPTIAPI timestamp() {
  timespec time{};
  clock_gettime(is_watching() ? CLOCK_MONOTONIC : CLOCK_REALTIME, &time);
  return time.tv_sec * 1'000'000'000UL + time.tv_nsec;
}

// CUPTI has room for one profiler, and the program's own comes first.
int yield_to(const Intercepted& call) {
  if (stop_watching()) {
    write({Kind::yielded});
    flush();
  }
  return call.forward();
}

void watch_the_program() {
  for (const char* name :
       {"cuptiSubscribe", "cuptiSubscribe_v2", "cuptiActivityRegisterCallbacks",
        "cuptiActivityRegisterTimestampCallback", "cuptiActivityEnable", "cuptiSetThreadIdType"})
    intercept(name, yield_to);
  intercept_cublas();
  intercept_cufft();
  intercept_nccl();
  look_for_libraries();
}

// The reason if it cannot.
const char* start() {
  if (cupti() == nullptr)
    return "libcupti.so was not found; set CUDA_HOME, or add its folder to LD_LIBRARY_PATH";
  if (CUPTI(cuptiSubscribe)(&subscriber, on_event, nullptr) != CUPTI_SUCCESS)
    return "CUPTI is taken by another profiler. If it is PyTorch's, 'rafter import' reads its "
           "trace";
  set_watching(true);
  pthread_atfork(nullptr, nullptr, [] { set_watching(false); });
  enable_events();
  CUPTI(cuptiSetThreadIdType)(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  CUPTI(cuptiActivityRegisterTimestampCallback)(timestamp);
  CUPTI(cuptiActivityRegisterCallbacks)(give_buffer, take_buffer);
  watch_the_program();
  for (const CUpti_ActivityKind kind : activity_kinds) {
    if (CUPTI(cuptiActivityEnable)(kind) != CUPTI_SUCCESS &&
        kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      return "CUPTI does not know this GPU or driver; use a newer CUDA toolkit";
  }
  std::atexit([] {
    flush_activities(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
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
