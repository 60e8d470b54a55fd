// The timer sampler: a library preloaded into the native run where perf events are not allowed.
#pragma once

#include <dlfcn.h>

#include <array>

#include "wire/regions.h"

#define RAFTER_INTERPOSE extern "C" [[gnu::visibility("default")]]

namespace rafter::runtime::preload {

// What a child needs in its environment; both are empty if the host cannot be reached.
struct HostPaths {
  std::array<char, 64> library;
  std::array<char, 64> mailbox;
};

// Starts the sampler, if the first call; another library's constructor may run before its own.
const HostPaths& start();

// `action` is wire::begin_marker or wire::end_marker.
void mark(const char* name, long action);

// The definition that an interposed function hides.
template <class Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace rafter::runtime::preload
