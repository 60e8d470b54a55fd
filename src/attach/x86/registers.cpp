// The part of a Tracee that knows its registers.
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>

#include "attach/tracing/obstacle.h"
#include "attach/tracing/tracee.h"

namespace rafter::attach {
namespace {

using wire::Restart;

constexpr std::uint64_t no_call = -1;
constexpr std::uint64_t every_signal = -1;
constexpr auto get_sequence_area = static_cast<__ptrace_request>(0x420f);  // of Linux 5.13

std::uint64_t word_of(pid_t thread, std::uint64_t address) {
  errno = 0;
  const long word = ptrace(PTRACE_PEEKDATA, thread, address, 0);
  return errno == 0 ? word : 0;
}

Restart restart_of(const user_regs_struct& registers) {
  for (const Restart each :
       {Restart::if_asked, Restart::always, Restart::unless_handled, Restart::continued}) {
    if (registers.orig_rax != no_call && static_cast<Restart>(registers.rax) == each) return each;
  }
  return Restart::none;
}

}  // namespace

void Tracee::note_stop() {
  ptrace(PTRACE_GETREGS, id_, 0, &registers_);
  ptrace(PTRACE_GETSIGMASK, id_, sizeof mask_, &mask_);
  if (registers_.orig_rax != no_call && registers_.orig_rax != SYS_close &&
      static_cast<long>(registers_.rax) == -EINTR)
    registers_.rax = static_cast<std::uint64_t>(Restart::unless_handled);
  struct {
    std::uint64_t address;
    std::uint32_t size, signature, flags, padding;
  } area{};
  ptrace(get_sequence_area, id_, sizeof area, &area);
  const std::uint64_t sequence = area.address != 0 ? word_of(id_, area.address + 8) : 0;
  has_sequences_ =
      sequence != 0 || (area.address != 0 && area.signature != wire::sequence_signature);
  // The kernel would abort a restartable sequence only if the thread went on within it.
  if (sequence != 0 && registers_.rip - word_of(id_, sequence + 8) < word_of(id_, sequence + 16))
    registers_.rip = word_of(id_, sequence + 24);
  ptrace(PTRACE_SETREGS, id_, 0, &registers_);
}

wire::StoppedThread Tracee::state() const {
  const user_regs_struct& all = registers_;
  const Restart restart = restart_of(all);
  return {.id = id_,
          .registers = {restart != Restart::none ? all.orig_rax : all.rax, all.rcx, all.rdx,
                        all.rbx, all.rsp, all.rbp, all.rsi, all.rdi, all.r8, all.r9, all.r10,
                        all.r11, all.r12, all.r13, all.r14, all.r15},
          .flags = all.eflags,
          .address = all.rip,
          .signal_mask = mask_,
          .restart = restart};
}

void Tracee::check_translatable() const {
  constexpr std::uint64_t long_mode = 0x33;
  if (registers_.cs != long_mode)
    throw Obstacle("it is 32-bit, and the translator runs only x86-64");
  if (registers_.gs_base != 0)
    throw Obstacle("it uses the %gs register, as it does when 'rafter record' has started it");
  if (has_sequences_)
    throw Obstacle("it uses restartable sequences, which would not be atomic in the translator");
}

void Tracee::send_to(std::uint64_t function, std::uint64_t stack, std::uint64_t first,
                     std::uint64_t second) {
  constexpr std::uint64_t direction_and_alignment = 0x40400;
  user_regs_struct changed = registers_;
  changed.orig_rax = no_call;
  changed.rip = function;
  changed.rsp = stack != 0 ? stack : changed.rsp;
  changed.rdi = first;
  changed.rsi = second;
  changed.eflags &= ~direction_and_alignment;
  // In this order: the function knows the mask to restore, and the program's own code does not.
  ptrace(PTRACE_SETREGS, id_, 0, &changed);
  ptrace(PTRACE_SETSIGMASK, id_, sizeof every_signal, &every_signal);
}

long Tracee::run_until_call(std::uint64_t address) {
  user_regs_struct changed = registers_;
  changed.orig_rax = no_call;
  changed.rip = address;
  ptrace(PTRACE_SETREGS, id_, 0, &changed);
  ptrace(PTRACE_SETSIGMASK, id_, sizeof every_signal, &every_signal);
  for (int stops = 0, status = 0, signal = 0; stops < 2;) {
    ptrace(PTRACE_SYSCALL, id_, 0, signal);
    is_gone_ = waitpid(id_, &status, __WALL) < 0 || !WIFSTOPPED(status);
    if (is_gone_) return -ESRCH;
    const bool is_at_call = WSTOPSIG(status) == (SIGTRAP | 0x80);
    signal = is_at_call || status >> 16 != 0 ? 0 : WSTOPSIG(status);
    if (is_at_call) ++stops;
  }
  ptrace(PTRACE_GETREGS, id_, 0, &changed);
  ptrace(PTRACE_SETSIGMASK, id_, sizeof mask_, &mask_);
  ptrace(PTRACE_SETREGS, id_, 0, &registers_);
  // It restarts an interrupted call only on its way out of a stop like the first.
  ptrace(PTRACE_INTERRUPT, id_, 0, 0);
  ptrace(PTRACE_CONT, id_, 0, 0);
  await_stop();
  return static_cast<long>(changed.rax);
}

}  // namespace rafter::attach
