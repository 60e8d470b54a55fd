#include "driver.h"

#include <cupti.h>
#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <vector>

namespace {

// Every record takes the same room.
constexpr std::size_t record_bytes = 512;

CUpti_CallbackFunc on_call;
CUpti_BuffersCallbackRequestFunc give_buffer;
CUpti_BuffersCallbackCompleteFunc take_buffer;
std::mutex mutex;
auto& pending = *new std::vector<std::uint8_t>();
std::uint32_t correlation;
bool is_capturing;
auto& graph = *new std::vector<CUpti_ActivityKernel9>();

std::uint64_t now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

void add(const auto& record) {
  const std::scoped_lock lock(mutex);
  pending.resize(pending.size() + record_bytes);
  std::memcpy(&*(pending.end() - record_bytes), &record, sizeof record);
}

void start() {
  static bool started = false;
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (started || path == nullptr) return;
  started = true;
  reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  add(CUpti_ActivityDevice5{
      .kind = CUPTI_ACTIVITY_KIND_DEVICE, .name = "NVIDIA RTX A2000", .isCudaVisible = 1});
}

// A node's handle is its id.
void tell_of_node(CUpti_CallbackId event, std::uint64_t node, std::uint64_t original) {
  CUpti_GraphData nodes{.node = reinterpret_cast<CUgraphNode>(node),
                        .originalNode = reinterpret_cast<CUgraphNode>(original)};
  const CUpti_ResourceData data{.resourceDescriptor = &nodes};
  if (on_call != nullptr) on_call(nullptr, CUPTI_CB_DOMAIN_RESOURCE, event, &data);
}

void call(const char* name, const void* parameters) {
  start();
  CUresult result = CUDA_SUCCESS;
  ++correlation;
  for (const auto site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    const CUpti_CallbackData data{.callbackSite = site,
                                  .functionName = name,
                                  .functionParams = parameters,
                                  .functionReturnValue = &result,
                                  .correlationId = correlation};
    if (on_call != nullptr) on_call(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, 1, &data);
    if (site != CUPTI_API_ENTER) continue;
    if (is_capturing) tell_of_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, correlation, 0);
    if (std::strstr(name, "Synchronize") != nullptr) usleep(1000);
  }
}

}  // namespace

void mock_allocate(void** block, std::size_t bytes) {
  static CUdeviceptr next = 1UL << 40;
  const cuMemAlloc_v2_params parameters{&next, bytes};
  call("cuMemAlloc_v2", &parameters);
  *block = reinterpret_cast<void*>(next);
  next += bytes;
}

void mock_launch(const char* name, int blocks, void** parameters) {
  const cuLaunchKernel_params launch{.f = reinterpret_cast<CUfunction>(const_cast<char*>(name)),
                                     .kernelParams = parameters};
  call("cuLaunchKernel", &launch);
  const std::uint64_t time = now();
  const CUpti_ActivityKernel9 kernel{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                     .start = time,
                                     .end = time + 100'000,
                                     .gridX = blocks,
                                     .gridY = 1,
                                     .gridZ = 1,
                                     .blockX = 256,
                                     .blockY = 1,
                                     .blockZ = 1,
                                     .correlationId = correlation,
                                     .name = strdup(name)};
  is_capturing ? graph.push_back(kernel) : add(kernel);
}

void mock_capture(bool starts) {
  is_capturing = starts;
  for (CUpti_ActivityKernel9& kernel : graph) {
    kernel.graphId = 1;
    kernel.graphNodeId = 1UL << 32 | kernel.correlationId;
    tell_of_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, kernel.graphNodeId, kernel.correlationId);
  }
}

void mock_replay() {
  call("cuGraphLaunch", nullptr);
  for (CUpti_ActivityKernel9 kernel : graph) {
    kernel.start = now();
    kernel.end = kernel.start + 100'000;
    kernel.correlationId = correlation;
    add(kernel);
  }
}

void mock_synchronise() { call("cuStreamSynchronize", nullptr); }

void mock_peer_copy(std::size_t bytes) {
  call("cuMemcpyPeerAsync", nullptr);
  const std::uint64_t time = now();
  add(CUpti_ActivityMemcpyPtoP4{.kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
                                .bytes = bytes,
                                .start = time,
                                .end = time + 100'000,
                                .correlationId = correlation});
}

void mock_add_device(int kind) {
  start();
  add(CUpti_ActivityDevice5{.kind = CUPTI_ACTIVITY_KIND_DEVICE,
                            .uuid = {{kind == 2 ? 'h' : '\0'}},
                            .name = "NVIDIA H100 80GB HBM3",
                            .isCudaVisible = kind == 1,
                            .isMigEnabled = kind == 1,
                            .migUuid = {{'m'}}});
}

void mock_copy(std::size_t bytes, double seconds) {
  call("cuMemcpyHtoD_v2", nullptr);
  const std::uint64_t time = now();
  add(CUpti_ActivityMemcpy5{.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                            .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                            .bytes = bytes,
                            .start = time,
                            .end = time + static_cast<std::uint64_t>(1e9 * seconds),
                            .correlationId = correlation});
}

void mock_range(const char* name) {
  static std::vector<std::uint32_t> open;
  start();
  if (name != nullptr) open.push_back(++correlation);
  CUpti_ActivityMarker2 marker{
      .kind = CUPTI_ACTIVITY_KIND_MARKER,
      .flags = name != nullptr ? CUPTI_ACTIVITY_FLAG_MARKER_START : CUPTI_ACTIVITY_FLAG_MARKER_END,
      .timestamp = now(),
      .id = open.back(),
      .name = name};
  marker.objectId.pt.threadId = gettid();
  add(marker);
  if (name == nullptr) open.pop_back();
}

// NOLINTBEGIN(*-identifier-naming,*-parameter-name): the names are NVIDIA's
extern "C" {

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  if (on_call != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  on_call = callback;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) { return on_call = nullptr, CUPTI_SUCCESS; }
CUptiResult cuptiActivityDisable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* id) {
  return *id = reinterpret_cast<std::uint64_t>(node), CUPTI_SUCCESS;
}
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc give,
                                           CUpti_BuffersCallbackCompleteFunc take) {
  give_buffer = give;
  take_buffer = take;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityFlushAll(std::uint32_t) {
  const std::scoped_lock lock(mutex);
  for (std::size_t at = 0, size = 0, most = 0; at < pending.size(); at += size) {
    std::uint8_t* buffer = nullptr;
    give_buffer(&buffer, &size, &most);
    size = std::min(size, pending.size() - at);
    std::memcpy(buffer, pending.data() + at, size);
    take_buffer(nullptr, 0, buffer, size, size);
  }
  pending.clear();
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t used,
                                       CUpti_Activity** record) {
  std::uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + record_bytes;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain, std::uint32_t, const char**) {
  return CUPTI_ERROR_INVALID_PARAMETER;
}
CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, std::uint32_t, std::size_t*) {
  return CUPTI_SUCCESS;
}

CUresult cuInit(unsigned) { return CUDA_ERROR_NO_DEVICE; }
// Of (int, double3*, double, double3*).
CUresult cuFuncGetParamInfo(CUfunction, std::size_t index, std::size_t* offset, std::size_t* size) {
  *offset = 8 * index;
  *size = index == 0 ? 4 : 8;
  return index < 4 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

// A board that takes 200 W.
int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { return *count = 1, 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned, void**) { return 0; }
int nvmlDeviceGetUUID(void*, char* text, unsigned size) {
  return std::strncpy(text, "GPU-00000000-0000-0000-0000-000000000000", size), 0;
}
int nvmlDeviceGetTotalEnergyConsumption(void*, unsigned long long* millijoules) {
  return *millijoules = now() / 5000, 0;
}
int nvmlDeviceGetClockInfo(void*, int, unsigned* megahertz) { return *megahertz = 1200, 0; }
}
// NOLINTEND(*-identifier-naming,*-parameter-name)
