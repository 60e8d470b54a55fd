// A process that runs until a file called `stop` exists. One thread does a known number of FLOPs in
// each step, while others sleep in every kind of call and check that nothing disturbs them.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition)

enum { length = 1 << 17, wait_ms = 600 };
double weights[length];
static double* field;
static int ends[2];

static void check(int holds, const char* text) {
  if (holds) return;
  printf("broken: %s, with %s\n", text, strerror(errno));
  exit(1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// 2 FLOPs for each element.
__attribute__((noinline)) void relax(double* values) {
  for (int index = 0; index < length; ++index) values[index] = 0.5 * values[index] + weights[index];
}

static long wait_once(long kind, int poller) {
  struct timespec time = {0, wait_ms * 1000000L};
  struct timeval short_time = {0, wait_ms * 1000L};
  struct epoll_event event;
  sigset_t none;
  sigemptyset(&none);
  switch (kind) {
    case 0:
      return nanosleep(&time, NULL);
    case 1:
      return poll(NULL, 0, wait_ms);
    case 2:
      return select(0, NULL, NULL, NULL, &short_time);
    case 3:
      return epoll_wait(poller, &event, 1, wait_ms);
    default:
      return sigtimedwait(&none, NULL, &time) == -1 && errno == EAGAIN ? 0 : -1;
  }
}

static void* sleeper(void* kind) {
  for (const int poller = epoll_create1(EPOLL_CLOEXEC);;) {
    const double start = now();
    CHECK(wait_once((long)kind, poller) == 0);
    const double seconds = now() - start;
    CHECK(seconds > 0.98e-3 * wait_ms);
    if (getenv("SHOW_WAITS") != NULL) printf("wait %ld %.3f\n", (long)kind, seconds);
  }
}

static void* reader(void* unused) {
  char byte = 0;
  CHECK(read(ends[0], &byte, 1) == 1 && byte == 'x');
  return unused;
}

static void ignore(int signal) { (void)signal; }

struct State {
  struct sigaction actions[NSIG];
  sigset_t mask;
  stack_t stack;
  char timers[512];
  unsigned long segment;
  int next_descriptor;
};

static void read_state(struct State* state) {
  for (int signal = 1; signal < NSIG; ++signal)
    syscall(SYS_rt_sigaction, signal, NULL, &state->actions[signal], 8);
  sigprocmask(SIG_BLOCK, NULL, &state->mask);
  sigaltstack(NULL, &state->stack);
  syscall(SYS_arch_prctl, 0x1004, &state->segment);
  state->next_descriptor = open("/proc/self/timers", O_RDONLY);
  (void)!read(state->next_descriptor, state->timers, sizeof state->timers);
  close(state->next_descriptor);
}

int main(int count, char** words) {
  static char stack[1 << 16];
  static struct State before;
  static struct State after;
  setvbuf(stdout, NULL, _IOLBF, 0);
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  signal(SIGUSR1, ignore);
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGTRAP);
  sigprocmask(SIG_BLOCK, &blocked, NULL);
  field = calloc(length, sizeof *field);
  CHECK(pipe(ends) == 0);
  pthread_t thread;
  for (long kind = 0; kind < 5; ++kind) pthread_create(&thread, NULL, sleeper, (void*)kind);
  pthread_create(&thread, NULL, reader, NULL);
  while (fcntl(ends[1] + 5, F_GETFD) < 0) usleep(1000);
  read_state(&before);
  close(creat("ready", 0644));

  // With a number, it takes so many steps a second.
  const double rate = count > 1 ? strtod(words[1], NULL) : 1e9;
  long steps = 0;
  for (const double start = now(); access("stop", F_OK) != 0; ++steps) {
    relax(field);
    while ((double)steps > rate * (now() - start)) usleep(500);
  }
  read_state(&after);
  CHECK(getenv("STAYS_TRANSLATED") != NULL ||
        memcmp((char*)&before, (char*)&after, sizeof before) == 0);
  CHECK(write(ends[1], "x", 1) == 1 && pthread_join(thread, NULL) == 0);
  printf("undisturbed after %ld steps\n", steps);
  return 0;
}
