#pragma once

#include <asm/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <array>
#include <cstdint>
#include <type_traits>

namespace rafter::runtime {

// By the processor's numbers.
enum Register : std::uint8_t {
  rax,
  rcx,
  rdx,
  rbx,
  rsp,
  rbp,
  rsi,
  rdi,
  r8,
  r9,
  r10,
  r11,
  no_register = 16
};

inline constexpr std::uint64_t system_call_length = 2;
inline constexpr std::uint64_t trap_flag = 0x100;

// The program's general registers, while the runtime runs.
struct Registers {
  std::array<std::uint64_t, no_register> general{};
  std::uint64_t flags = 0x202;

  std::uint64_t& operator[](Register name) { return general[name]; }
  std::uint64_t& stack_pointer() { return general[rsp]; }
  std::uint64_t stack_pointer() const { return general[rsp]; }
  std::uint64_t frame_pointer() const { return general[rbp]; }
  void stop_stepping() { flags &= ~trap_flag; }

  // At a function's entry.
  std::uint64_t argument(int index) const { return general[std::array{rdi, rsi, rdx}[index]]; }
  std::uint64_t return_address() const { return *reinterpret_cast<std::uint64_t*>(general[rsp]); }
  // After its return: the stack pointer that it was entered with, and what it gave.
  std::uint64_t callee_stack_pointer() const { return general[rsp] - 8; }
  std::uint64_t result() const { return general[rax]; }

  int system_call_number() const { return static_cast<int>(general[rax]); }
  void set_system_call_number(int number) { general[rax] = number; }
  std::array<std::uint64_t, 6> system_call_arguments() const {
    return {general[rdi], general[rsi], general[rdx], general[r10], general[r8], general[r9]};
  }
  // As the kernel leaves them. `next` is the address after the call.
  void end_system_call(std::uint64_t result, std::uint64_t next) {
    general[rax] = result;
    general[rcx] = next;
    general[r11] = flags;
  }
};

using ContextWord = std::make_unsigned_t<greg_t>;

inline ContextWord& word_in(mcontext_t& context, int index) {
  return reinterpret_cast<ContextWord&>(context.gregs[index]);
}
inline ContextWord& register_in(mcontext_t& context, Register name) {
  constexpr std::array first_eight{REG_RAX, REG_RCX, REG_RDX, REG_RBX,
                                   REG_RSP, REG_RBP, REG_RSI, REG_RDI};
  return word_in(context, name < r8 ? first_eight[name] : REG_R8 + (name - r8));
}
inline ContextWord& program_counter(mcontext_t& context) { return word_in(context, REG_RIP); }
inline std::uint64_t program_counter(const mcontext_t& context) { return context.gregs[REG_RIP]; }
inline std::uint64_t stack_pointer(const mcontext_t& context) { return context.gregs[REG_RSP]; }
inline long system_call_result(const mcontext_t& context) { return context.gregs[REG_RAX]; }

// Whether the thread is to raise SIGTRAP after each instruction.
inline void set_stepping(mcontext_t& context, bool steps) {
  ContextWord& flags = word_in(context, REG_EFL);
  flags = (flags & ~trap_flag) | (steps ? trap_flag : 0);
}

inline void describe_failed_fetch(mcontext_t& context, std::uint64_t address, bool is_mapped) {
  constexpr greg_t page_fault = 14;
  constexpr greg_t user_fetch = 0x14;
  context.gregs[REG_TRAPNO] = page_fault;
  context.gregs[REG_ERR] = user_fetch | (is_mapped ? 1 : 0);
  word_in(context, REG_CR2) = address;
}

inline std::array<std::uint64_t, 17> by_dwarf_number(const mcontext_t& context) {
  std::array<std::uint64_t, 17> values{};
  for (std::size_t number = 0;
       const int name :
       {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8, REG_R9,
        REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP}) {
    values[number++] = context.gregs[name];
  }
  return values;
}

inline long enter_kernel(long number, const std::array<long, 6>& words) {
  register long fourth asm("r10") = words[3];
  register long fifth asm("r8") = words[4];
  register long sixth asm("r9") = words[5];
  asm volatile("syscall"
               : "+a"(number)
               : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(fourth), "r"(fifth), "r"(sixth)
               : "rcx", "r11", "memory");
  return number;
}

// It works on any kernel, and for a thread that has no C library.
inline std::uint64_t ask_for_thread_pointer() {
  std::uint64_t base = 0;
  enter_kernel(SYS_arch_prctl, {ARCH_GET_FS, reinterpret_cast<long>(&base)});
  return base;
}

}  // namespace rafter::runtime
