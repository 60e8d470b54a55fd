#include "runtime/translator/attach/warden.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include <cstdlib>

#include "runtime/translator/attach/gate.h"
#include "runtime/translator/attach/survey.h"
#include "runtime/translator/attach/unloading.h"
#include "runtime/translator/code/code_map.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/x86/lookup.h"
#include "wire/ranks.h"

namespace rafter::runtime {
namespace {

using Phase = wire::Attachment::Phase;

pages::Range own_image;
const char* arena_path;

// It adds up its own pauses and reads no clock, so that a suspended machine is no silence.
class Listener {
 public:
  // Returns whether the host is still there.
  bool pause(long nanoseconds) {
    constexpr long longest_silence_ns = 2'000'000'000;
    const timespec length{.tv_nsec = nanoseconds};
    system_call(SYS_nanosleep, &length, nullptr);
    const std::uint32_t beat = arena::head().attachment.heartbeat;
    silence_ns_ = std::exchange(last_beat_, beat) == beat ? silence_ns_ + nanoseconds : 0;
    return silence_ns_ < longest_silence_ns;
  }

 private:
  std::uint32_t last_beat_ = 0;
  long silence_ns_ = 0;
};

// While the program runs on.
void prepare_to_attach() {
  const RuntimeLock lock;
  madvise(&arena::head(), arena::head().head_end, MADV_DONTFORK);
  pages::set_up(end_warden);
  arena::process().role = wire::no_rank;
  lookup::set_up();
  code_map::forget_described();
  survey_code(read_areas());
  gate::set_up(arena::head().attachment);
}

// While all its threads wait at the gate.
void take_over() {
  const RuntimeLock lock;
  pages::set_up(pages::end_program);
  const std::vector<Area> areas = read_areas();
  survey_code(areas);
  std::vector<std::uint64_t> stack_pointers(gate::arrivals());
  for (std::uint32_t index = 0; std::uint64_t& pointer : stack_pointers)
    pointer = Registers{gate::arrived(index++).registers}.stack_pointer();
  if (arena::settings().objects) survey_data(areas, stack_pointers);
  gate::admit_all();
}

[[noreturn]] void ward() {
  system_call(SYS_prctl, PR_SET_NAME, wire::warden_name);
  bool has_arena = false;
  {
    const RuntimeLock lock;
    has_arena = arena::open(open(arena_path, O_RDWR | O_CLOEXEC));
  }
  if (!has_arena) unload(own_image);
  prepare_to_attach();
  wire::Attachment& attachment = arena::head().attachment;
  attachment.phase = errands::is_wanted(errands::go_native) ? Phase::refused : Phase::ready;
  Listener host;
  while (gate::arrivals() != attachment.sent || (attachment.sent == 0 && !arena::head().lets_go)) {
    if (host.pause(200'000)) continue;
    // It may only be suspended, and yet send threads. The gate must then be there to send them
    // back.
    gate::open();
    end_warden();
  }
  if (attachment.sent != 0) take_over();
  attachment.began_ns = monotonic_ns();
  attachment.phase = errands::is_wanted(errands::go_native) ? Phase::refused : Phase::running;
  gate::open();
  while (gate::has_threads_inside()) {
    if (!host.pause(10'000'000)) errands::give_up(wire::Refusal::host_is_silent);
  }
  unload(own_image);
}

}  // namespace

bool is_to_attach(char** environment) {
  return *environment != nullptr && environment[1] == nullptr &&
         std::string_view(*environment).starts_with(wire::attach_prefix);
}

void hand_over_to_warden(char** environment) {
  char* text = *environment + wire::attach_prefix.size();
  own_image.start = std::strtoul(text, &text, 10);
  own_image.size = std::strtoul(text, &text, 10);
  arena_path = text + 1;
  errands::is_attached = true;
  *pointer_to<std::uint64_t>(own_image.start) = address_of(ward);
  _exit(0);
}

}  // namespace rafter::runtime
