#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "hazard.h"

static volatile int arrivals;
static sigjmp_buf escape;
static siginfo_t last;

static void handle(int signal, void (*handler)(int, siginfo_t*, void*), int flags) {
  const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
  REQUIRE(sigaction(signal, &action, NULL) == 0);
}

static void set_timer(int which, long microseconds, long interval) {
  const struct itimerval timer = {{0, interval}, {0, microseconds}};
  REQUIRE(setitimer(which, &timer, NULL) == 0);
}

static void count(int signal, siginfo_t* info, void* context) {
  REQUIRE(info->si_signo == signal && context != NULL && fegetround() == FE_TONEAREST);
  ++arrivals;
}

static void leave(int signal, siginfo_t* info, void* context) {
  last = *info;
  REQUIRE(context != NULL);
  siglongjmp(escape, signal);
}

extern char faulting_load[];
extern char after_load[];

static void emulate_load(int signal, siginfo_t* info, void* context) {
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  REQUIRE(signal == SIGSEGV && info->si_addr == (void*)24 &&
          registers[REG_RIP] == (greg_t)faulting_load);
  REQUIRE(registers[REG_R11] == 11 && registers[REG_R10] == 10);
  registers[REG_RAX] = 42;
  registers[REG_RIP] = (greg_t)after_load;
}

long load_from(long address, long* words);
__asm__(
    "load_from:\n mov $11, %r11d\n mov $10, %r10d\n jmp 1f\n"
    "1:\nfaulting_load: mov (%rdi), %rax\nafter_load: add 8(%rsi), %rdi\n ret\n");

HAZARD(faults) {
  handle(SIGSEGV, emulate_load, 0);
  long words[2] = {0};
  for (int round = 0; round < 100; ++round) REQUIRE(load_from(24, words) == 42);

  for (int signal = SIGILL; signal <= SIGSEGV; ++signal) {
    if (signal != SIGKILL) handle(signal, leave, 0);
  }
  volatile int zero = 0;
  if (sigsetjmp(escape, 1) == 0) REQUIRE(100 / zero < 0);
  REQUIRE(last.si_signo == SIGFPE && (char*)last.si_addr - (char*)hazard_faults < 4096);
  if (sigsetjmp(escape, 1) == 0) __asm__ volatile("ud2");
  REQUIRE(last.si_signo == SIGILL);
  if (sigsetjmp(escape, 1) == 0) __asm__ volatile("int3");
  REQUIRE(last.si_signo == SIGTRAP);
  if (sigsetjmp(escape, 1) == 0) ((void (*)(void))(long)&last)();
  REQUIRE(last.si_signo == SIGSEGV && last.si_addr == &last && last.si_code == SEGV_ACCERR);
  work();
}

__attribute__((noinline)) static int overflow(int depth) {
  volatile char frame[1000];
  frame[0] = (char)depth;
  return depth < 0 ? 0 : overflow(depth + 1) + frame[0];
}

HAZARD(stack_overflow) {
  const stack_t stack = {.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
  REQUIRE(sigaltstack(&stack, NULL) == 0);
  handle(SIGSEGV, leave, SA_ONSTACK);
  if (sigsetjmp(escape, 1) == 0) REQUIRE(overflow(0) < 0);
  stack_t now;
  REQUIRE(sigaltstack(NULL, &now) == 0 && now.ss_sp == stack.ss_sp && now.ss_flags == 0);
  work();
}

// Signals land all over a counted loop, a call and a string copy, and every FLOP still counts once.
HAZARD(timers) {
  handle(SIGALRM, count, SA_RESTART);
  handle(SIGPROF, count, SA_RESTART);
  fesetround(FE_UPWARD);
  set_timer(ITIMER_REAL, 500, 500);
  set_timer(ITIMER_PROF, 1000, 1000);
  static char bytes[2][1 << 14];
  for (int round = 0; round < 50000; ++round) {
    work();
    memset(bytes[0], round, sizeof bytes[0]);
    REQUIRE(*(volatile char*)&bytes[0][round % 1000] == (char)round);
  }
  while (arrivals < 20) continue;
  REQUIRE(fegetround() == FE_UPWARD);
}

HAZARD(endless_loop) {
  handle(SIGALRM, leave, 0);
  if (sigsetjmp(escape, 1) == 0) {
    set_timer(ITIMER_REAL, 20000, 0);
    __asm__ volatile("1: jmp 1b");
  }
  work();
}

static int ends[2];

static void feed(int signal, siginfo_t* info, void* context) {
  count(signal, info, context);
  if (arrivals == 3) REQUIRE(write(ends[1], "x", 1) == 1);
}

HAZARD(blocking_calls) {
  char byte = 0;
  REQUIRE(pipe(ends) == 0);
  handle(SIGALRM, feed, SA_RESTART);
  set_timer(ITIMER_REAL, 5000, 5000);
  REQUIRE(read(ends[0], &byte, 1) == 1 && byte == 'x');
  handle(SIGALRM, count, 0);
  REQUIRE(read(ends[0], &byte, 1) == -1 && errno == EINTR);
  set_timer(ITIMER_REAL, 0, 0);
  for (int round = 0; round < 20; ++round) {
    add_many(1000000);
    REQUIRE(usleep(1000) == 0);
  }
}

static void check_mask(int signal, siginfo_t* info, void* context) {
  sigset_t mask;
  sigprocmask(SIG_BLOCK, NULL, &mask);
  REQUIRE(sigismember(&mask, signal) && !sigismember(&mask, SIGUSR2));
  REQUIRE(sigismember(&((ucontext_t*)context)->uc_sigmask, SIGUSR2));
  count(signal, info, context);
}

HAZARD(masks) {
  sigset_t all;
  sigset_t none;
  sigset_t seen;
  sigfillset(&all);
  sigemptyset(&none);
  handle(SIGUSR1, check_mask, SA_RESETHAND);
  handle(SIGRTMIN, count, 0);
  sigprocmask(SIG_SETMASK, &all, NULL);
  add_many(20000000);
  REQUIRE(sigpending(&seen) == 0 && sigisemptyset(&seen));
  raise(SIGUSR1);
  REQUIRE(arrivals == 0 && sigsuspend(&none) == -1 && arrivals == 1);
  REQUIRE(signal(SIGUSR1, SIG_IGN) == SIG_DFL);
  for (int round = 0; round < 5; ++round) raise(SIGRTMIN);
  sigprocmask(SIG_SETMASK, &none, &seen);
  REQUIRE(arrivals == 6 && sigismember(&seen, SIGTRAP));
}

static void clean_up(void* unused) {
  REQUIRE(unused == NULL);
  work();
}

static void* wait_forever(void* spins) {
  pthread_cleanup_push(clean_up, NULL);
  // NOLINTNEXTLINE(bugprone-*): that is what is being tested
  if (spins != NULL) pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  arrivals = 1;
  while (spins != NULL && arrivals) continue;
  pause();
  pthread_cleanup_pop(0);
  return NULL;
}

HAZARD(cancellation) {
  for (long spins = 0; spins < 2; ++spins) {
    pthread_t thread;
    void* result = NULL;
    arrivals = 0;
    REQUIRE(pthread_create(&thread, NULL, wait_forever, (void*)spins) == 0);
    while (!arrivals) usleep(10000);
    REQUIRE(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 &&
            result == PTHREAD_CANCELED);
  }
}

HAZARD(crash) {
  add_many(100000000);
  *(volatile int*)(long)arrivals = 1;
}
