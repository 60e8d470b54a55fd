// Tight loops, whose trips are counted ahead or in groups, under timers and cut short by faults.
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "hazard.h"

// Each trip adds one to `sum`.
#define LOOP(first, bound, text)                                              \
  do {                                                                        \
    uint64_t index = (first);                                                 \
    __asm__ volatile("1: addsd %[one], %[sum]\n" text " 1b"                   \
                     : [sum] "+x"(sum), [i] "+r"(index), "=@ccz"(ended_equal) \
                     : [one] "x"(1.0), [n] "r"((uint64_t)(bound))             \
                     : "memory");                                             \
    all_equal &= ended_equal;                                                 \
  } while (0)

enum { forms = 9, room = 1 << 20 };

__attribute__((noipa)) static double tight_loops(uint64_t trips) {
  double sum = 0;
  int ended_equal = 0;
  int all_equal = 1;
  LOOP(0, 8 * trips, "add $8, %[i]\n cmp %[n], %[i]\n jne");
  LOOP(INT64_MAX - 5, INT64_MAX - 5 + trips, "inc %[i]\n cmp %[i], %[n]\n jne");
  LOOP(32 * trips, 0, "lea -32(%[i]), %[i]\n nop\n cmp %[n], %[i]\n jne");
  LOOP(UINT32_MAX - 7, 4 * trips - 8, "add $4, %k[i]\n cmp %k[n], %k[i]\n jne");
  LOOP(trips - 3, 0, "dec %k[i]\n cmp $-3, %k[i]\n jne");
  LOOP(1000 - 2 * trips, 0, "add $2, %[i]\n cmp $1000, %[i]\n jne");
  LOOP(0, 24 * trips, "add $24, %[i]\n cmp %[n], %[i]\n jne");
  LOOP(0, trips, "inc %[i]\n cmp %[n], %[i]\n jb");
  LOOP(trips, 0, "sub $1, %[i]\n jne");
  return all_equal ? sum : 0;
}

// The bound is never reached.
__attribute__((noipa)) static void into_the_guard(const char* first, const char* bound) {
  double sum = 0;
  __asm__ volatile("1: cmpb $0, (%[i])\n addsd %[one], %[sum]\n inc %[i]\n cmp %[n], %[i]\n jne 1b"
                   : [sum] "+x"(sum), [i] "+r"(first)
                   : [one] "x"(1.0), [n] "r"(bound)
                   : "memory");
}

static sigjmp_buf after_fault;
static void on_fault(int number) { siglongjmp(after_fault, number); }
static void on_timer(int number) { (void)number; }

// It prints the trips of each function.
HAZARD(tight_loops) {
  signal(SIGALRM, on_timer);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  uint64_t all = 0;
  for (uint64_t round = 0; round < 600; ++round) {
    const uint64_t trips = round % 3 == 0 ? 60001 + round : 1 + round % 41;
    REQUIRE(tight_loops(trips) == (double)(forms * trips));
    all += forms * trips;
  }
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);

  char* guard = mmap(NULL, room + 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(guard += room, 4096, PROT_NONE);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, NULL);
  static volatile long read_bytes;
  for (volatile long round = 1; round <= 90; ++round) {
    const char* first = guard - (round % 2 == 0 ? round : 10007 * round);
    if (sigsetjmp(after_fault, 1) == 0)
      into_the_guard(first, round % 3 == 0 ? NULL : guard + round);
    read_bytes += guard - first;
  }
  printf("%lu %ld\n", all, read_bytes);
  work();
}
