#include "runtime/translator/native/resumption.h"

#include <algorithm>
#include <cerrno>

#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/native/farewell.h"
#include "runtime/translator/signals/signals.h"

namespace rafter::runtime {
namespace {

using wire::Restart;

// The calls whose timeout the kernel neither counts down in place nor remembers.
struct Timeout {
  long number;
  int argument;
  bool is_in_milliseconds = false;  // else it points to a timespec
};
constexpr std::array timeouts{Timeout{SYS_epoll_wait, 3, true}, Timeout{SYS_epoll_pwait, 3, true},
                              Timeout{SYS_epoll_pwait2, 3},     Timeout{SYS_rt_sigtimedwait, 2},
                              Timeout{SYS_semtimedop, 3},       Timeout{SYS_io_getevents, 4},
                              Timeout{SYS_io_pgetevents, 4}};

// Makes such a signal this thread's own, if one is pending, so that no other handles it instead.
bool claim_ending_signal(const StoppedCall& call, const SignalActions* actions) {
  SignalSet pending = 0;
  system_call(SYS_rt_sigpending, &pending, sizeof pending);
  SignalSet ending = 0;
  for (int signal = 1; signal < NSIG; ++signal) {
    if ((pending & ~call.mask & only(signal)) == 0) continue;
    KernelAction action = actions != nullptr ? (*actions)[signal] : KernelAction();
    if (actions == nullptr) system_call(SYS_rt_sigaction, signal, nullptr, &action, sizeof ending);
    if (action.handler > 1 &&
        (call.restart != Restart::if_asked || (action.flags & SA_RESTART) == 0))
      ending |= only(signal);
  }
  siginfo_t info{};
  const timespec at_once{};
  if (ending == 0 || system_call(SYS_rt_sigtimedwait, &ending, &info, &at_once, sizeof ending) < 0)
    return false;
  send_again(info);
  return true;
}

// What the timeout's argument is to be, after `waited_ns`. Nothing if there is no timeout.
std::optional<std::uint64_t> shortened(const Timeout& timeout, std::uint64_t argument,
                                       std::int64_t waited_ns) {
  constexpr std::int64_t second = 1'000'000'000;
  if (timeout.is_in_milliseconds) {
    const auto milliseconds = static_cast<std::int32_t>(argument);
    if (milliseconds <= 0) return std::nullopt;
    return std::max<std::int64_t>(0, milliseconds - waited_ns / 1'000'000);
  }
  timespec left{};
  if (argument == 0 || !copy_in(left, argument)) return std::nullopt;
  const std::int64_t nanoseconds = left.tv_nsec - waited_ns % second + second;
  left = {left.tv_sec - waited_ns / second - 1 + nanoseconds / second, nanoseconds % second};
  if (left.tv_sec < 0) left = {};
  return farewell::keep(std::as_bytes(std::span(&left, 1)));
}

}  // namespace

std::uint64_t resume(const StoppedCall& call, const SignalActions* actions, Registers& registers) {
  if (call.restart == Restart::none) return call.next;
  if (call.restart != Restart::always && claim_ending_signal(call, actions)) {
    registers.end_system_call(-EINTR, call.next);
    return call.next;
  }
  if (call.restart == Restart::continued) registers.set_system_call_number(SYS_restart_syscall);
  const auto* timeout =
      std::ranges::find(timeouts, registers.system_call_number(), &Timeout::number);
  if (timeout != timeouts.end() && call.since_ns != 0) {
    if (const auto value = shortened(*timeout, registers.system_call_arguments()[timeout->argument],
                                     static_cast<std::int64_t>(monotonic_ns() - call.since_ns)))
      return farewell::call_with(registers, timeout->argument, *value, call.next);
  }
  return call.next - system_call_length;
}

}  // namespace rafter::runtime
