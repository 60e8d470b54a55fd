#include "attach/start/bootstrap.h"

#include <sys/syscall.h>

#include <array>

#include "attach/tracing/memory.h"

// The loader runs in a child that shares the memory, so that a failure of the dynamic linker's ends
// nothing else.
__asm__(R"(
.pushsection .rodata
.balign 16
rafter_bootstrap:
  mov $56, %eax  # clone a thread
  mov $0x50f00, %edi
  mov $0, %esi
  syscall
  mov %rax, %rcx
  jrcxz 1f
  mov $14, %eax  # rt_sigprocmask
  mov $2, %edi
  lea 9f + 64(%rip), %rsi
  mov $0, %edx
  mov $8, %r10d
  syscall
  lea 9f(%rip), %r11
  mov (%r11), %rax
  mov 8(%r11), %rcx
  mov 16(%r11), %rdx
  mov 24(%r11), %rsi
  mov 32(%r11), %rdi
  mov 40(%r11), %r10
  mov 48(%r11), %r11
  jmp *9f + 56(%rip)
1:
  lea 9f(%rip), %rbx
  mov $14, %eax  # rt_sigprocmask
  mov $2, %edi
  lea 72(%rbx), %rsi
  xor %edx, %edx
  mov $8, %r10d
  syscall
  mov $436, %eax  # close_range, in a table of its own
  xor %edi, %edi
  mov $-1, %esi
  mov $2, %edx
  syscall
  mov $2, %eax  # open
  lea 112(%rbx), %rdi
  mov $0x80000, %esi
  syscall
  mov %rax, %r8
  mov $9, %eax  # mmap
  mov 80(%rbx), %rdi
  mov 88(%rbx), %rsi
  mov $7, %edx
  mov $2, %r10d
  xor %r9d, %r9d
  syscall
  mov %rax, %rbp
  mov $3, %eax  # close
  mov %r8, %rdi
  syscall
  cmp 80(%rbx), %rbp
  jne 3f
  mov 96(%rbx), %rsp
  pushq $0
  popfq
  pushq $0x1f80
  ldmxcsr (%rsp)
  pop %rax
  mov $56, %eax  # clone a child, and wait until it ends
  mov $0x4100, %edi
  xor %esi, %esi
  syscall
  xor %edx, %edx
  test %eax, %eax
  js 3f
  jnz 2f
  jmp *104(%rbx)
2:
  mov %eax, %edi
  mov $61, %eax  # wait4
  mov $0x40000000, %edx
  xor %r10d, %r10d
  syscall
  cmpq $0, (%rbp)
  je 3f
  call *(%rbp)
3:
  mov $11, %eax  # munmap
  mov %rbp, %rdi
  mov 88(%rbx), %rsi
  syscall
  mov $60, %eax  # exit
  xor %edi, %edi
  syscall
.balign 16
9:
rafter_bootstrap_end:
.popsection
)");

namespace rafter::attach {

extern const char bootstrap_code[] __asm__("rafter_bootstrap");
extern const char bootstrap_code_end[] __asm__("rafter_bootstrap_end");

const char* const dynamic_linker = "/lib64/ld-linux-x86-64.so.2";

namespace {

// It follows the code.
struct BootstrapData {
  std::array<std::uint64_t, 7> changed;  // rax, rcx, rdx, rsi, rdi, r10, r11
  std::uint64_t address;
  std::uint64_t mask;
  std::uint64_t all_signals;
  std::uint64_t image;
  std::uint64_t image_bytes;
  std::uint64_t stack_pointer;
  std::uint64_t entry;
  std::array<char, 32> path{};
};

}  // namespace

std::size_t bootstrap_bytes() {
  return bootstrap_code_end - bootstrap_code + sizeof(BootstrapData);
}

std::string bootstrap(const wire::StoppedThread& borrowed, const Image& image,
                      const std::string& image_path) {
  const auto& own = borrowed.registers;
  const bool is_continued = borrowed.restart == wire::Restart::continued;
  BootstrapData data{{is_continued ? SYS_restart_syscall : own[0], own[1], own[2], own[6], own[7],
                      own[10], own[11]},
                     borrowed.address - (borrowed.restart != wire::Restart::none ? 2 : 0),
                     borrowed.signal_mask,
                     UINT64_MAX,
                     image.address,
                     image.bytes.size(),
                     image.stack_pointer,
                     image.entry};
  image_path.copy(data.path.data(), data.path.size() - 1);
  return std::string(bootstrap_code, bootstrap_code_end).append(bytes_of(data));
}

}  // namespace rafter::attach
