// The program's end of the mailbox. Everything here is safe in a signal handler.
#pragma once

#include <ucontext.h>

#include <cstdint>

#include "wire/samples.h"

namespace rafter::runtime {

class SampleSender {
 public:
  void attach(wire::Mailbox* mailbox) { mailbox_ = mailbox; }
  bool attached() const { return mailbox_ != nullptr; }
  wire::RegionTable& regions() const { return mailbox_->regions; }
  const wire::Parts& parts() const { return mailbox_->parts; }

  // Starts a new address space.
  void begin_image();
  // Tells the host what code is mapped now, in case the process is gone before it looks.
  void send_mappings();

  // A slot whose header is filled in for the calling thread, or null if the host has fallen behind.
  wire::Slot* begin(wire::MessageKind kind);
  static void finish(wire::Slot& slot);

  // As `begin`, with the registers and the stack above them and any Python frames. A stack that is
  // cut short comes without those.
  wire::Slot* begin_sample(wire::MessageKind kind, const mcontext_t& context,
                           std::size_t stack_bytes = wire::most_stack_bytes);

 private:
  wire::Mailbox* mailbox_ = nullptr;
  std::uint32_t image_ = 0;
};

// Sends `signal` to `thread` at each of the kernel's ticks that finds it running, with `cookie` as
// its value. Returns the timer's id, or a negative number.
int start_cpu_timer(int thread, int signal, void* cookie);

}  // namespace rafter::runtime
