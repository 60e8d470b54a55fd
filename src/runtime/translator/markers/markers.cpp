#include "runtime/translator/markers/markers.h"

#include "runtime/translator/cache/changes.h"
#include "runtime/translator/cache/code_cache.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/python/tracking.h"
#include "runtime/translator/x86/hooking.h"
#include "runtime/translator/x86/lookup.h"

namespace rafter::runtime {
namespace {

// Only the outermost call counts. One that was left by an exception is over at the next.
void enter_function(Thread& thread) {
  const std::uint64_t stack_pointer = thread.registers.stack_pointer();
  if (stack_pointer < thread.function_frame) return;
  thread.function_frame = stack_pointer;
  thread.regions->set_in_function(true);
  const std::uint64_t return_address = thread.registers.return_address();
  if (std::exchange(thread.function_return, return_address) == return_address) return;
  const RuntimeLock lock;
  changes::add_hook(return_address, Hook::function_return);
}

void leave_function(Thread& thread, std::uint64_t address) {
  if (thread.registers.callee_stack_pointer() < thread.function_frame ||
      address != thread.function_return)
    return;
  thread.function_frame = 0;
  thread.regions->set_in_function(false);
}

// A program calls `swab` by way of a stub, which is no more its work than the marker is. Once the
// stub leads straight to `swab`, it becomes a marker itself.
void hook_stub(const Thread& thread, std::uint64_t swab) {
  const std::uint64_t stub = stub_called_before(thread.registers.return_address(), swab);
  if (stub == 0) return;
  const RuntimeLock lock;
  changes::add_hook(stub, Hook::swab);
}

}  // namespace

void follow_creator(Thread& thread) {
  const std::uint64_t seen = lookup::region_changes();
  const wire::Whereabouts wanted = thread.regions->whereabouts();
  if (wanted != thread.bank->region) switch_bank(thread, wanted, thread.bank->place);
  thread.slot(GS_CHANGES_SEEN) = -seen;
}

void on_hook(Thread& thread, Hook hook, std::uint64_t address) {
  if (is_about_python(hook)) return python::on_hook(thread, hook, address);
  wire::RegionTable& table = arena::sender().regions();
  const auto* name = pointer_to<char>(thread.registers.argument(0));
  const auto action = static_cast<long>(thread.registers.argument(2));
  bool entered = false;
  if (hook == Hook::starts_cuda) return errands::give_up(wire::Refusal::starts_cuda);
  if (hook == Hook::swab) {
    const std::uint64_t passed = thread.markers_passed++;
    if ((passed & (passed + 1)) == 0) hook_stub(thread, address);
  }
  if (hook == Hook::function_entry) {
    enter_function(thread);
  } else if (hook == Hook::function_return) {
    leave_function(thread, address);
  } else if (name == nullptr) {
    return;
  } else if (hook == Hook::likwid_start || (hook == Hook::swab && action == wire::begin_marker)) {
    entered = thread.regions->begin(table, name);
  } else if (hook == Hook::likwid_stop || action == wire::end_marker) {
    thread.regions->end(table, name);
  }
  if (thread.regions->has_followers()) {
    if (lookup::region_changes()++ == 0) {
      const RuntimeLock lock;
      code_cache::forget_lookups();
    }
  }
  // The hooked function returns in the new bank, and should find its pad there.
  const bool is_entry = hook != Hook::function_return;
  const int pad = GS_RETURNS +
                  (is_entry ? 8 * static_cast<std::uint8_t>(thread.registers.return_address()) : 0);
  const std::uint64_t landing = thread.slot(pad);
  follow_creator(thread);
  if (is_entry) thread.slot(pad) = landing;
  if (entered) ++thread.bank->counters[wire::entries_counter];
}

}  // namespace rafter::runtime
