#include "runtime/common/sample_sender.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>

#include "runtime/common/python_frames.h"
#include "runtime/common/system_call.h"

namespace rafter::runtime {
namespace {

// Moves the whole lines of text[from, end) that describe code to text[from, ...), and the
// unfinished line after them. Updates both bounds.
void keep_code_lines(char* text, std::size_t& from, std::size_t& end) {
  std::size_t line = from;
  for (std::size_t at = from; at < end; ++at) {
    if (text[at] != '\n') continue;
    std::size_t gap = line;
    while (gap < at && text[gap] != ' ') ++gap;
    const bool is_code = text[gap + 3] == 'x';
    for (; line <= at; ++line) {
      if (is_code) text[from++] = text[line];
    }
  }
  std::size_t kept = from;
  while (line < end) text[kept++] = text[line++];
  end = kept;
}

}  // namespace

void SampleSender::begin_image() { image_ = ++mailbox_->images; }

void SampleSender::send_mappings() {
  wire::Slot* slot = begin(wire::MessageKind::mappings);
  if (slot == nullptr) return;
  const long file = system_call(SYS_open, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
  char* text = slot->data.data();
  std::size_t whole = 0;
  std::size_t end = 0;
  for (long size = 0;
       (size = system_call(SYS_read, file, text + end, slot->data.size() - end)) > 0;) {
    end += size;
    keep_code_lines(text, whole, end);
  }
  system_call(SYS_close, file);
  slot->header.size = whole;
  finish(*slot);
}

wire::Slot* SampleSender::begin(wire::MessageKind kind) {
  // The lowest free slot, so that few pages are ever touched.
  for (std::uint32_t index = 0; index < mailbox_->slot_count; ++index) {
    wire::Slot& slot = mailbox_->slots()[index];
    auto expected = wire::SlotState::free;
    if (slot.state != expected ||
        !slot.state.compare_exchange_strong(expected, wire::SlotState::filling)) {
      continue;
    }
    // Reading the thread's clock brings its resource usage up to date.
    const std::uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    rusage usage{};
    system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    slot.header = {
        .kind = kind,
        .image = image_,
        .process = static_cast<int>(system_call(SYS_getpid)),
        .thread = this_thread_id(),
        .time_ns = clock_ns(CLOCK_MONOTONIC),
        .cpu_ns = cpu_ns,
        .system_ns = (usage.ru_stime.tv_sec * 1'000'000UL + usage.ru_stime.tv_usec) * 1000,
        .page_faults = static_cast<std::uint64_t>(usage.ru_minflt + usage.ru_majflt),
        .sleeps = static_cast<std::uint64_t>(usage.ru_nvcsw)};
    return &slot;
  }
  ++mailbox_->dropped;
  return nullptr;
}

void SampleSender::finish(wire::Slot& slot) { slot.state = wire::SlotState::full; }

wire::Slot* SampleSender::begin_sample(wire::MessageKind kind, const mcontext_t& context,
                                       std::size_t stack_bytes) {
  wire::Slot* slot = begin(kind);
  if (slot == nullptr) return nullptr;
  slot->header.registers = by_dwarf_number(context);
  slot->header.size = read_memory(stack_pointer(context), slot->data.data(), stack_bytes);
  if (stack_bytes == wire::most_stack_bytes) append_python_frames(*slot);
  return slot;
}

int start_cpu_timer(int thread, int signal, void* cookie) {
  // How the kernel names the scheduler's clock of one thread.
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | 6U);
  sigevent event{};
  event.sigev_value.sival_ptr = cookie;
  event.sigev_signo = signal;
  event.sigev_notify = SIGEV_THREAD_ID;
  event._sigev_un._tid = thread;
  int timer = -1;
  if (failed(system_call(SYS_timer_create, clock, &event, &timer))) return -1;
  const itimerspec period{.it_interval = {0, 500'000}, .it_value = {0, 1000}};
  system_call(SYS_timer_settime, timer, 0, &period, nullptr);
  return timer;
}

}  // namespace rafter::runtime
