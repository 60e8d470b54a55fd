#include <unistd.h>

#include "runtime/preload/sampler.h"

namespace rafter::runtime::preload {

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)

RAFTER_INTERPOSE void swab(const void* from, void* to, ssize_t size) noexcept {
  if (size == wire::begin_marker || size == wire::end_marker)
    return mark(static_cast<const char*>(from), size);
  static auto* const original = next<decltype(swab)>("swab");
  original(from, to, size);
}

RAFTER_INTERPOSE int likwid_markerStartRegion(const char* name) {
  static auto* const original = next<int(const char*)>("likwid_markerStartRegion");
  mark(name, wire::begin_marker);
  return original != nullptr ? original(name) : 0;
}

RAFTER_INTERPOSE int likwid_markerStopRegion(const char* name) {
  static auto* const original = next<int(const char*)>("likwid_markerStopRegion");
  mark(name, wire::end_marker);
  return original != nullptr ? original(name) : 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)

}  // namespace rafter::runtime::preload
