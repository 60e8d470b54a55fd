#include "runtime/translator/native/farewell.h"

#include <sys/mman.h>

#include "runtime/translator/code/code_map.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/core/pages.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/x86/assembler.h"

namespace rafter::runtime::farewell {
namespace {

constexpr std::uint64_t longest_piece = 192;
std::uint64_t next_piece = 0;

std::uint64_t write(const auto& emit) {
  const RuntimeLock lock;
  if (page_ceiling(next_piece) - next_piece < longest_piece) {
    constexpr int protection = PROT_READ | PROT_WRITE | PROT_EXEC;
    void* page = mmap(nullptr, page_bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) pages::run_out();
    next_piece = address_of(page);
    code_map::map(next_piece, {.end = next_piece + page_bytes, .protection = protection});
  }
  Assembler code(next_piece);
  emit(code);
  code.align(8);
  return std::exchange(next_piece, code.here());
}

}  // namespace

std::uint64_t keep(std::span<const std::byte> bytes) {
  return write([&](Assembler& code) {
    code.copy({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
  });
}

void leave(ThreadState& thread, SignalSet mask, std::uint64_t address) {
  const std::uint64_t mask_at = keep(std::as_bytes(std::span(&mask, 1)));
  rafter_leave(&thread, write([&](Assembler& code) {
    code.load_constant(rax, SYS_rt_sigprocmask);
    code.load_constant(rdi, SIG_SETMASK);
    code.load_constant(rsi, mask_at);
    code.load_constant(rdx, 0);
    code.load_constant(r10, sizeof mask);
    code.bytes({0x0f, 0x05});  // syscall
    for (const Register used : {rax, rdi, rsi, rdx, r10, rcx, r11})
      code.load_constant(used, thread.registers[used]);
    code.jump_far(address);
  }));
}

std::uint64_t call_with(Registers& registers, int argument, std::uint64_t value,
                        std::uint64_t next) {
  const Register changed = std::array{rdi, rsi, rdx, r10, r8, r9}[argument];
  return write([&](Assembler& code) {
    code.bytes({0x0f, 0x05});  // syscall
    code.load_constant(changed, std::exchange(registers[changed], value));
    code.jump_far(next);
  });
}

}  // namespace rafter::runtime::farewell
