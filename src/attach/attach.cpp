#include "attach/attach.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <set>
#include <thread>

#include "attach/start/bootstrap.h"
#include "attach/suitability.h"
#include "attach/tracing/memory.h"
#include "attach/tracing/tracee.h"
#include "attach/tracing/waits.h"
#include "launch/family.h"
#include "launch/pipe.h"
#include "launch/shared_memory.h"

namespace rafter::attach {
namespace {

using Outcome = Tracee::Outcome;
using Phase = wire::Attachment::Phase;

constexpr int most_tries = 25;

void pause_for(int microseconds) {
  std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
}

// A thread that the kernel holds is tried again, and the others run meanwhile.
void try_until_none_is_held(const std::function<bool()>& attempt) {
  for (int tries = 0; !as_tracer(attempt); ++tries) {
    if (tries == most_tries)
      throw Obstacle("a thread stays in the kernel, where it cannot be stopped, as in slow I/O");
    pause_for(40'000);
  }
}

class Takeover {
 public:
  Takeover(pid_t process, wire::ArenaHead& head)
      : process_(process), head_(head), attachment_(head.attachment) {}

  bool run() {
    attachment_.most_threads = 2 * launch::threads_of(process_).size() + 256;
    try_until_none_is_held([&] { return start_warden(); });
    await_warden(Phase::loading);
    memory_->write(spare_code_, displaced_);
    if (attachment_.phase == Phase::refused) return false;
    try_until_none_is_held([&] { return send_threads(); });
    await_warden(Phase::ready);
    return attachment_.phase == Phase::running;
  }

 private:
  bool has_warden() const { return launch::status_number(warden_, "Tgid") == process_; }

  void await_warden(Phase over) {
    while (attachment_.phase == over) {
      if (!has_warden() && attachment_.phase == over) {
        if (over == Phase::loading) memory_->write(spare_code_, displaced_);
        throw Obstacle(
            "the translator could not be loaded into it: it has ended or run another program, or "
            "it "
            "may not read Rafter's files or map code");
      }
      pause_for(300);
    }
  }

  bool start_warden() {
    const std::vector<pid_t> threads = launch::threads_of(process_);
    if (threads.empty()) throw Obstacle("it has ended");
    const pid_t id = threads[turn_++ % threads.size()];
    memory_.emplace(id);
    const Image image =
        image_at(memory_->free_address(), dynamic_linker, head_.settings.loader.data(),
                 head_.settings.arena_path.data(), launch::read_process_file(id, "auxv"));
    image_file_ = Descriptor(
        launch::checked(memfd_create("rafter-image", MFD_CLOEXEC), "make shared memory"));
    launch::checked(
        static_cast<int>(write(image_file_.get(), image.bytes.data(), image.bytes.size())),
        "write shared memory");
    waits_.look_at(id);
    Tracee thread(id);
    if (thread.await_stop() != Outcome::stopped) return false;
    thread.check_translatable();
    const std::uint64_t since_ns = waits_.since_ns(id);
    spare_code_ = memory_->unused_code(bootstrap_bytes());
    displaced_ = memory_->read(spare_code_, bootstrap_bytes());
    if (!memory_->write(spare_code_, bootstrap(thread.state(), image,
                                               launch::path_of_descriptor(image_file_.get()))))
      throw Obstacle("its code cannot be written to");
    const long result = thread.run_until_call(spare_code_);
    waits_.note_return(id, since_ns);
    warden_ = static_cast<pid_t>(result);
    if (result > 0) return true;
    memory_->write(spare_code_, displaced_);
    // The kernel restarts a `clone` that finds a stop pending.
    if (static_cast<wire::Restart>(result) == wire::Restart::always) return false;
    throw Obstacle(fmt::format("it cannot start another thread: {}",
                               std::strerror(static_cast<int>(-result))));
  }

  // False if the kernel holds one of them.
  bool stop_all(std::list<Tracee>& stopped) {
    bool are_all_stopped = true;
    for (std::set<pid_t> seen{warden_}; are_all_stopped;) {
      std::vector<pid_t> more = launch::threads_of(process_);
      std::erase_if(more, [&](pid_t id) { return !seen.insert(id).second; });
      if (more.empty()) break;
      for (const pid_t id : more) waits_.look_at(id);
      std::list<Tracee> asked;
      for (const pid_t id : more) asked.emplace_back(id);
      asked.remove_if([&](Tracee& thread) {
        const Outcome outcome = thread.await_stop();
        if (outcome == Outcome::is_held) are_all_stopped = false;
        return outcome != Outcome::stopped;
      });
      stopped.splice(stopped.end(), asked);
    }
    return are_all_stopped;
  }

  bool send_threads() {
    std::list<Tracee> threads;
    if (!stop_all(threads)) {
      for (const Tracee& thread : threads)
        waits_.note_return(thread.id(), waits_.since_ns(thread.id()));
      return false;
    }
    // An `exec` has ended the warden before it has changed anything else.
    if (threads.empty() || !has_warden()) throw Obstacle("it has ended, or run another program");
    if (threads.size() > attachment_.most_threads) throw Obstacle("it starts threads too fast");
    const auto place = [&](std::size_t index) {
      return wire::StoppedThread::address_in(attachment_.stacks, index);
    };
    for (std::size_t index = 0; const Tracee& thread : threads) {
      thread.check_translatable();
      wire::StoppedThread state = thread.state();
      state.waiting_since_ns = waits_.since_ns(thread.id());
      if (!memory_->write(place(index++), bytes_of(state))) throw Obstacle("it has ended");
    }
    for (std::size_t index = 0; Tracee& thread : threads)
      thread.send_to(attachment_.gate, place(index++));
    attachment_.sent = threads.size();
    return true;
  }

  pid_t process_;
  wire::ArenaHead& head_;
  wire::Attachment& attachment_;
  Waits waits_;
  std::size_t turn_ = 0;
  std::optional<Memory> memory_;
  Descriptor image_file_;
  std::uint64_t spare_code_ = 0;
  std::string displaced_;
  pid_t warden_ = 0;
};

bool waits_at(pid_t thread, std::uint64_t address) {
  return launch::read_process_file(thread, "syscall").ends_with(fmt::format(" {:#x}\n", address));
}

}  // namespace

bool take_over(pid_t process, wire::ArenaHead& head) {
  check_suitable(process);
  return Takeover(process, head).run();
}

bool release_sleepers(pid_t process, wire::WayOut way_out) {
  return as_tracer([&] {
    bool has_found = false;
    for (const pid_t id : launch::threads_of(process)) {
      if (!waits_at(id, way_out.waits_at)) continue;
      try {
        Tracee thread(id);
        if (thread.await_stop() != Outcome::stopped) continue;
        has_found = true;
        const wire::StoppedThread state = thread.state();
        if (state.address == way_out.waits_at && state.restart != wire::Restart::none)
          thread.send_to(way_out.function, 0, static_cast<std::uint64_t>(state.restart),
                         state.signal_mask);
      } catch (const Obstacle&) {
        return false;
      }
    }
    return has_found;
  });
}

}  // namespace rafter::attach
