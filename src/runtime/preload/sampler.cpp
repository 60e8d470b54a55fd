#include "runtime/preload/sampler.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <threads.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "runtime/common/python_frames.h"
#include "runtime/common/region_stack.h"
#include "runtime/common/sample_sender.h"
#include "runtime/common/system_call.h"
#include "wire/preload.h"

extern "C" void rafter_return_from_signal();

// Of this library, from the linker. Its code lies between that and its variables.
[[gnu::visibility("hidden")]] extern const char first_byte[] __asm__("__ehdr_start");

namespace rafter::runtime::preload {
namespace {

// glibc keeps this signal for cancelling threads, and so stops programs from blocking it, catching
// it or waiting for it. Its own handler ignores what a timer sends.
constexpr int tick_signal = 32;

HostPaths paths;
SampleSender sender;
KernelAction glibc_action;
pthread_key_t timer_key;
[[gnu::tls_model("initial-exec")]] thread_local void* family;
[[gnu::tls_model("initial-exec")]] thread_local RegionStack* regions;
[[gnu::tls_model("initial-exec")]] thread_local bool has_ended;
[[gnu::tls_model("initial-exec")]] thread_local volatile bool is_marking;
RegionStack* first_regions;  // which adopted threads follow

void on_tick(int signal, siginfo_t* info, void* context) {
  if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &sender) {
    if (glibc_action.handler <= 1) return;
    reinterpret_cast<decltype(&on_tick)>(glibc_action.handler)(signal, info, context);
    return;
  }
  const mcontext_t& interrupted = static_cast<ucontext_t*>(context)->uc_mcontext;
  const auto* at = reinterpret_cast<const char*>(program_counter(interrupted));
  const bool is_own =
      is_marking || (at >= first_byte && at < reinterpret_cast<const char*>(&sender));
  wire::Slot* slot = is_own ? sender.begin(wire::MessageKind::own_time)
                            : sender.begin_sample(wire::MessageKind::time_sample, interrupted);
  if (slot == nullptr) return;
  slot->header.family = reinterpret_cast<std::uint64_t>(family);
  slot->header.whereabouts = (regions != nullptr ? regions : first_regions)->whereabouts();
  SampleSender::finish(*slot);
}

void install_handler() {
  const KernelAction own{.handler = reinterpret_cast<std::uint64_t>(on_tick),
                         .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | KernelAction::has_restorer,
                         .restorer = reinterpret_cast<std::uint64_t>(rafter_return_from_signal),
                         .mask = ~std::uint64_t{0}};
  KernelAction current;
  system_call(SYS_rt_sigaction, tick_signal, nullptr, &current, sizeof own.mask);
  if (current.handler == own.handler) return;
  glibc_action = current;
  system_call(SYS_rt_sigaction, tick_signal, &own, nullptr, sizeof own.mask);
}

void begin_image() {
  sender.begin_image();
  sender.send_mappings();
}

void sample_this_thread() {
  const long timer = start_cpu_timer(this_thread_id(), tick_signal, &sender);
  pthread_setspecific(timer_key, reinterpret_cast<void*>(timer + 1));
}

// The last thread to end also runs the destructors, if the first has left by `pthread_exit`.
void end_thread(void* timer_plus_one) {
  if (std::exchange(has_ended, true)) return;
  if (regions != nullptr && regions != first_regions)
    std::exchange(regions, nullptr)->release(sender.regions());
  if (timer_plus_one != nullptr) {
    system_call(SYS_timer_delete, reinterpret_cast<long>(timer_plus_one) - 1);
  }
  if (wire::Slot* slot = sender.begin(wire::MessageKind::thread_end)) {
    slot->header.family = reinterpret_cast<std::uint64_t>(family);
    SampleSender::finish(*slot);
  }
}

void sample_running_threads() {
  sample_this_thread();
  DIR* threads = opendir("/proc/self/task");
  if (threads == nullptr) return;
  while (const dirent* entry = readdir(threads)) {
    const auto thread = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
    if (thread > 0 && thread != this_thread_id()) start_cpu_timer(thread, tick_signal, &sender);
  }
  closedir(threads);
}

// Copies what Rafter put at the head of a variable, and leaves the variable as the user had it.
void take_from_environment(std::string_view prefix, std::array<char, 64>& value) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(prefix)) continue;
    char* ours = *entry + prefix.size();
    const std::size_t length = std::strcspn(ours, ":");
    if (length >= value.size()) return;
    std::memcpy(value.data(), ours, length);
    if (ours[length] == ':') {
      std::memmove(ours, ours + length + 1, std::strlen(ours + length));
    } else {
      for (; *entry != nullptr; ++entry) entry[0] = entry[1];
    }
    return;
  }
}

bool open_mailbox() {
  const int file = open(paths.mailbox.data(), O_RDWR | O_CLOEXEC);
  if (file < 0) return false;
  void* memory =
      mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (memory != MAP_FAILED) sender.attach(static_cast<wire::Mailbox*>(memory));
  return sender.attached();
}

void find_python() {
  for (const char* name : python_symbols) {
    note_python_symbol(name, reinterpret_cast<std::uint64_t>(dlsym(RTLD_DEFAULT, name)));
  }
  dlerror();
}

[[gnu::constructor]] void on_load() { start(); }

[[gnu::destructor]] void on_exit() {
  if (!sender.attached()) return;
  sender.send_mappings();
  end_thread(nullptr);
  if (regions != nullptr) regions->release(sender.regions());
}

struct ThreadStart {
  void* (*function)(void*);
  void* argument;
  RegionStack* creator = nullptr;
};

void* run_thread(void* block) {
  const ThreadStart thread = *static_cast<ThreadStart*>(block);
  munmap(block, sizeof thread);
  family = reinterpret_cast<void*>(thread.function);
  regions = &RegionStack::claim(thread.creator);
  sample_this_thread();
  return thread.function(thread.argument);
}

// Not from malloc: the thread's first `free` would give it an arena that it has no use for.
void* describe_thread(ThreadStart thread) {
  start();
  thread.creator = regions;
  if (!sender.attached()) return nullptr;
  void* block =
      mmap(nullptr, sizeof thread, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return block == MAP_FAILED ? nullptr : std::memcpy(block, &thread, sizeof thread);
}

}  // namespace

const HostPaths& start() {
  static bool started = false;
  if (started) return paths;
  started = true;
  const int saved_errno = errno;
  take_from_environment(wire::mailbox_prefix, paths.mailbox);
  if (paths.mailbox[0] != '\0') take_from_environment(wire::preload_prefix, paths.library);
  if (open_mailbox()) {
    begin_image();
    regions = first_regions = &RegionStack::claim(nullptr);
    find_python();
    pthread_key_create(&timer_key, end_thread);
    pthread_atfork(nullptr, nullptr, [] {
      begin_image();
      if (regions != nullptr) regions->inherit();
      sample_this_thread();
    });
    install_handler();
    sample_running_threads();
  } else {
    paths = {};
  }
  errno = saved_errno;
  return paths;
}

void mark(const char* name, long action) {
  start();
  if (!sender.attached() || name == nullptr) return;
  if (regions == nullptr) regions = &RegionStack::claim(first_regions);
  is_marking = true;
  if (action == wire::begin_marker) regions->begin(sender.regions(), name);
  if (action == wire::end_marker) regions->end(sender.regions(), name);
  is_marking = false;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved

RAFTER_INTERPOSE int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                    void* (*function)(void*), void* argument) {
  static auto* const create = next<decltype(pthread_create)>("pthread_create");
  void* block = describe_thread({function, argument});
  if (block == nullptr) return create(thread, attributes, function, argument);
  const int error = create(thread, attributes, run_thread, block);
  if (error != 0) munmap(block, sizeof(ThreadStart));
  return error;
}

// The two kinds of thread function differ only in how much of the result register counts.
RAFTER_INTERPOSE int thrd_create(thrd_t* thread, thrd_start_t function, void* argument) {
  static auto* const create = next<decltype(thrd_create)>("thrd_create");
  using Any = void (*)();
  void* block = describe_thread(
      {reinterpret_cast<void* (*)(void*)>(reinterpret_cast<Any>(function)), argument});
  if (block == nullptr) return create(thread, function, argument);
  const int result =
      create(thread, reinterpret_cast<thrd_start_t>(reinterpret_cast<Any>(run_thread)), block);
  if (result != thrd_success) munmap(block, sizeof(ThreadStart));
  return result;
}

// The first cancellation makes glibc install its handler over the sampler's.
RAFTER_INTERPOSE int pthread_cancel(pthread_t thread) {
  const int error = next<decltype(pthread_cancel)>("pthread_cancel")(thread);
  if (sender.attached()) install_handler();
  return error;
}

RAFTER_INTERPOSE int dlclose(void* library) noexcept {
  static auto* const unload = next<decltype(dlclose)>("dlclose");
  if (sender.attached()) sender.send_mappings();
  const int result = unload(library);
  if (sender.attached()) begin_image();
  return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// AddressSanitizer otherwise refuses to run behind a preloaded library.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
RAFTER_INTERPOSE const char* __asan_default_options() { return "verify_asan_link_order=0"; }

}  // namespace rafter::runtime::preload
