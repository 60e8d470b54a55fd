// State that the translator must leave as it finds it.
#include <errno.h>
#include <fenv.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "hazard.h"

HAZARD(c_library) {
  for (int round = 1; round < 300; ++round) {
    errno = round;
    char* text = malloc(100L * round);
    snprintf(text, 100, "%d %.3f %s", round, round / 7.0, "x");
    REQUIRE(strtol(text, NULL, 10) == round && errno == round);
    free(text);
  }
  work();
}

// The red zone, the carry and the direction flag cross a jump, a call, a return and a system call.
long cross_transfers(void);
__asm__(
    "cross_transfers:\n  movq $77, -128(%rsp)\n  lea 1f(%rip), %rdx\n  std\n  stc\n  jmp *%rdx\n"
    "1: call 3f\n  mov $39, %eax\n  syscall\n  pushfq\n  pop %rax\n  cld\n  and $0x401, %eax\n"
    "  add -128(%rsp), %rax\n"
    "3: ret");

HAZARD(flags) {
  for (int round = 0; round < 3; ++round) REQUIRE(cross_transfers() == 0x401 + 77);
  work();
}

HAZARD(vectors) {
  if (__builtin_cpu_supports("avx")) {
    const long in[4] = {1, 2, 3, 4};
    long out[4] = {0};
    long number = SYS_getpid;
    __asm__ volatile("vmovdqu %2, %%ymm15\n syscall\n jmp 1f\n1: vmovdqu %%ymm15, %0\n vzeroupper"
                     : "=m"(out), "+a"(number)
                     : "m"(in)
                     : "rcx", "r11", "xmm15");
    REQUIRE(memcmp(in, out, sizeof in) == 0);
  }
  work();
}

HAZARD(rounding) {
  volatile double one = 1;
  volatile double third[2];
  feenableexcept(FE_INVALID | FE_DIVBYZERO);
  for (int up = 0; up < 2; ++up) {
    fesetround(up ? FE_UPWARD : FE_DOWNWARD);
    printf("%d\n", fegetround());
    third[up] = one / 3;
  }
  REQUIRE(third[0] < third[1] && fegetexcept() == (FE_INVALID | FE_DIVBYZERO));
  work();
}

// No instruction of this loop leaves the flags free.
HAZARD(live_flags) {
  long count = 30000000;
  __asm__ volatile("1: lea -1(%%rcx), %%rcx\n jrcxz 2f\n jmp 1b\n2:" : "+c"(count));
  work();
}

static jmp_buf bottom;

__attribute__((noinline)) static long descend(long depth, int jumps) {
  volatile long kept = depth;
  if (depth == 0 && jumps) longjmp(bottom, 1);
  return depth == 0 ? 0 : descend(depth - 1, jumps) + kept;
}

HAZARD(recursion) {
  REQUIRE(descend(100000, 0) == 100000L * 100001 / 2);
  if (setjmp(bottom) == 0) REQUIRE(descend(50000, 1) < 0);
  work();
}

static ucontext_t contexts[2];

static void coroutine(void) {
  for (;;) {
    work();
    swapcontext(&contexts[1], &contexts[0]);
  }
}

HAZARD(swapcontext) {
  static char stack[1 << 16];
  getcontext(&contexts[1]);
  contexts[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&contexts[1], coroutine, 0);
  for (int round = 0; round < 100; ++round) swapcontext(&contexts[0], &contexts[1]);
}

HAZARD(vdso) {
  struct timespec fast;
  struct timespec slow;
  REQUIRE(clock_gettime(CLOCK_REALTIME, &fast) == 0);
  REQUIRE(syscall(SYS_clock_gettime, CLOCK_REALTIME, &slow) == 0 &&
          labs(slow.tv_sec - fast.tv_sec) < 60);
  work();
}
