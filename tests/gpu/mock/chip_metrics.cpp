// usage: chip-metrics CHIP METRIC...   Prints those that CUPTI's host interface does not know.
#include <cupti_profiler_host.h>
#include <dlfcn.h>

#include <cstdio>

#define CUPTI(name) (reinterpret_cast<decltype(&(name))>(dlsym(library, #name)))

int main(int count, char** words) {
  void* library = dlopen(TOOLKIT "/lib64/libcupti.so", RTLD_LAZY);
  CUpti_Profiler_Host_Initialize_Params host{.structSize = sizeof host,
                                             .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER,
                                             .pChipName = words[1]};
  if (library == nullptr || CUPTI(cuptiProfilerHostInitialize)(&host) != CUPTI_SUCCESS) return 1;
  for (int index = 2; index < count; ++index) {
    CUpti_Profiler_Host_GetMetricProperties_Params metric{
        .structSize = CUpti_Profiler_Host_GetMetricProperties_Params_STRUCT_SIZE,
        .pHostObject = host.pHostObject,
        .pMetricName = words[index]};
    if (CUPTI(cuptiProfilerHostGetMetricProperties)(&metric) != CUPTI_SUCCESS)
      std::puts(words[index]);
  }
  return 0;
}
