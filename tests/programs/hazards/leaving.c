// What the translator cannot follow, and the states in which a process may be when it meets that.
#include <asm/prctl.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <rafter.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "hazard.h"

void take_gs(void) {
  static long word = 5;
  long read = 0;
  REQUIRE(syscall(SYS_arch_prctl, ARCH_SET_GS, &word) == 0);
  __asm__ volatile("mov %%gs:0, %0" : "=r"(read));
  REQUIRE(read == 5);
}

#define BUSY(name)                                           \
  __attribute__((noinline)) void* name(void* result) {       \
    for (volatile long left = 100000000; left > 0; --left) { \
      __asm__ volatile("# " #name);                          \
    }                                                        \
    return result;                                           \
  }

BUSY(before_leaving)
BUSY(in_first_thread)
BUSY(in_new_thread)
BUSY(in_forked_child)

HAZARD(uses_gs) {
  before_leaving(NULL);
  take_gs();
  rafter_begin("afterwards");
  in_first_thread(NULL);
  rafter_end("afterwards");
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, in_new_thread, NULL) == 0);
  REQUIRE(pthread_join(thread, NULL) == 0);
  const int child = fork();
  if (child == 0) _exit(in_forked_child(NULL) != NULL);
  REQUIRE(status_of(child) == 0);
}

// The carry, a vector and the red zone cross the point where the process leaves.
HAZARD(far_return) {
  long result = 0;
  __asm__ volatile(
      "sub $256, %%rsp\n mov $40, %%eax\n movq %%rax, %%xmm7\n movq $1, -64(%%rsp)\n"
      "mov %%cs, %%eax\n push %%rax\n lea 1f(%%rip), %%rax\n push %%rax\n stc\n lretq\n"
      "1: movq %%xmm7, %%rax\n adc -64(%%rsp), %%rax\n add $256, %%rsp"
      : "=a"(result)
      :
      : "xmm7", "memory");
  REQUIRE(result == 42);
}

static atomic_int ready;
static atomic_int released;
static int ends[2];

static void* compute(void* result) {
  ++ready;
  unsigned long sum = 0;
  unsigned long count = 0;
  while (!released) sum += ++count;
  return sum == count * (count + 1) / 2 ? result : NULL;
}

static void* read_pipe(void* result) {
  char byte = 0;
  ++ready;
  return read(ends[0], &byte, 1) == 1 && byte == 'x' ? result : NULL;
}

// A signal would end this wait early, whatever its action says.
static void* poll_nothing(void* result) {
  ++ready;
  return poll(NULL, 0, 150) == 0 ? result : NULL;
}

static void* start_threads(void* result) {
  ++ready;
  for (pthread_t thread; !released;) {
    if (pthread_create(&thread, NULL, (void* (*)(void*))(long)labs, NULL) != 0) return NULL;
    pthread_join(thread, NULL);
  }
  return result;
}

HAZARD(leaves_among_threads) {
  void* (*const tasks[])(void*) = {compute, compute, read_pipe, poll_nothing, start_threads};
  enum { count = sizeof tasks / sizeof *tasks };
  pthread_t threads[count];
  REQUIRE(pipe(ends) == 0);
  for (int index = 0; index < count; ++index)
    REQUIRE(pthread_create(&threads[index], NULL, tasks[index], threads) == 0);
  while (ready < count) usleep(1000);
  usleep(20000);
  take_gs();
  released = 1;
  REQUIRE(write(ends[1], "x", 1) == 1);
  for (int index = 0; index < count; ++index) {
    void* result = NULL;
    REQUIRE(pthread_join(threads[index], &result) == 0 && result == threads);
  }
}

static char alternate[1 << 16];
static volatile int handled[NSIG];

static void handle(int signal) {
  const char here = 0;
  REQUIRE(&here > alternate && &here < alternate + sizeof alternate);
  if (++handled[signal] == 1 && signal == SIGUSR1) take_gs();
}

HAZARD(leaves_in_handler) {
  const stack_t stack = {.ss_sp = alternate, .ss_size = sizeof alternate};
  const struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK};
  sigset_t held;
  sigemptyset(&held);
  sigaddset(&held, SIGTRAP);
  sigaddset(&held, SIGUSR2);
  REQUIRE(sigaltstack(&stack, NULL) == 0 && sigprocmask(SIG_BLOCK, &held, NULL) == 0);
  const int signals[] = {SIGTRAP, SIGUSR2, SIGUSR1, SIGUSR1};
  for (int index = 0; index < 4; ++index)
    REQUIRE(sigaction(signals[index], &action, NULL) == 0 && raise(signals[index]) == 0);
  REQUIRE(handled[SIGUSR1] == 2 && handled[SIGTRAP] == 0 && handled[SIGUSR2] == 0);
  REQUIRE(sigprocmask(SIG_UNBLOCK, &held, NULL) == 0);
  REQUIRE(handled[SIGTRAP] == 1 && handled[SIGUSR2] == 1);
  struct sigaction seen;
  REQUIRE(sigaction(SIGUSR1, NULL, &seen) == 0 && seen.sa_handler == handle);
}

static void* nothing(void* result) { return result; }

static unsigned long mapped_pages(void) {
  FILE* sizes = fopen("/proc/self/statm", "re");
  char text[100] = {0};
  REQUIRE(fgets(text, sizeof text, sizes) != NULL);
  fclose(sizes);
  return strtoul(text, NULL, 10);
}

// There is room for a thread and a child, but not for their counters.
HAZARD(little_memory) {
  // The translator may map more while the limit is being worked out.
  for (unsigned long pages = 0; pages != mapped_pages();) {
    pages = mapped_pages();
    const struct rlimit limit = {4096 * pages + (24 << 20), RLIM_INFINITY};
    REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
  }
  const int child = fork();
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
  if (child == 0) _exit(7);
  REQUIRE(status_of(child) == 7);
}
