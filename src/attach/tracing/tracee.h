// A thread that is stopped with ptrace for a moment. At whatever point Rafter is killed, it goes
// on.
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <cstdint>
#include <future>
#include <optional>

#include "wire/attach.h"

namespace rafter::attach {

// Tracees belong in here. One that never stopped is let go only when its tracer ends.
auto as_tracer(const auto& work) { return std::async(std::launch::async, work).get(); }

class Tracee {
 public:
  // Asks it to stop. Throws Obstacle if the system forbids that.
  explicit Tracee(pid_t id);
  Tracee(const Tracee&) = delete;
  ~Tracee();

  pid_t id() const { return id_; }

  enum class Outcome { stopped, gone, is_held };  // the last by the kernel, as during `vfork`
  // The rest need it stopped. A call that the stop has ended with EINTR will be restarted.
  Outcome await_stop();

  wire::StoppedThread state() const;
  // Throws Obstacle if it has anything that the translator cannot keep.
  void check_translatable() const;

  // It will go on as if it had called that function, with all signals blocked, and on another
  // stack unless `stack` is 0.
  void send_to(std::uint64_t function, std::uint64_t stack, std::uint64_t first = 0,
               std::uint64_t second = 0);
  // Runs the code at `address` to the end of its first system call, and returns the call's result.
  // The thread is then as it was.
  long run_until_call(std::uint64_t address);

 private:
  // Nothing unless it is to be looked at again.
  std::optional<Outcome> on_status(int status);
  void note_stop();

  pid_t id_;
  bool is_gone_ = false;
  user_regs_struct registers_{};
  std::uint64_t mask_ = 0;
  bool has_sequences_ = false;
};

}  // namespace rafter::attach
