// usage: times CASE   Programs whose time is spent in known ways.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static double seconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline __attribute__((always_inline)) void add(long count) {
  double sum = 0;
  for (long i = 0; i < count; ++i) __asm__ volatile("addsd %0, %0" : "+x"(sum));
}

// By the thread's own clock, so that a noisy machine does not change the shares.
static inline __attribute__((always_inline)) void add_for(double length) {
  for (const double end = seconds(CLOCK_THREAD_CPUTIME_ID) + length;
       seconds(CLOCK_THREAD_CPUTIME_ID) < end;)
    add(300000);
}

APART void sixty(void) { add_for(0.6); }
APART void thirty(void) { add_for(0.3); }
APART void ten(void) { add_for(0.1); }

APART void* in_thread(void* unused) {
  add_for(0.3);
  return unused;
}

APART void in_child(void) { add_for(0.2); }

APART void fault_pages(void) {
  enum { size = 20000 * 4096 };
  for (int round = 0; round < 10; ++round) {
    char* memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (long at = 0; at < size; at += 4096) memory[at] = 1;
    munmap(memory, size);
  }
}

double table[2048];

APART double sweep(long stride) {
  double sum = 0;
  for (long i = 0; i < 2048; ++i) sum += table[(i * stride) & 2047] * table[(i * 7) & 2047];
  return sum;
}

APART void add_in_routine(long flops) { add(flops); }

APART void three_quarters(void) {
  add_in_routine(150000000);
  __asm__ volatile("");
}

APART void one_quarter(void) {
  add_in_routine(50000000);
  __asm__ volatile("");
}

APART void uneven_team(void) {
#ifndef STATIC
#pragma omp parallel for num_threads(2) schedule(static, 1)
#endif
  for (int member = 0; member < 2; ++member) add_for(member == 0 ? 0.5 : 0.1);
}

enum { crowd = 256 };
static pthread_barrier_t all_there;

APART void* in_crowd(void* unused) {
  pthread_barrier_wait(&all_there);
  add(2000000);
  pthread_barrier_wait(&all_there);
  return unused;
}

static void run_crowd(void) {
  pthread_t threads[crowd];
  pthread_barrier_init(&all_there, NULL, crowd);
  for (int index = 0; index < crowd; ++index) pthread_create(&threads[index], NULL, in_crowd, NULL);
  for (int index = 0; index < crowd; ++index) pthread_join(threads[index], NULL);
}

static void* in_shares(void* unused) {
  sixty();
  thirty();
  ten();
  return unused;
}

int main(int count, char** words) {
  const char* name = count > 1 ? words[1] : "";
  if (strcmp(name, "shares") == 0) {
    in_shares(NULL);
  } else if (strcmp(name, "orphan") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, in_shares, NULL);
    pthread_exit(NULL);
  } else if (strcmp(name, "crowd") == 0) {
    run_crowd();
  } else if (strcmp(name, "family") == 0) {
    pthread_t threads[2];
    for (int index = 0; index < 2; ++index) pthread_create(&threads[index], NULL, in_thread, NULL);
    for (int index = 0; index < 2; ++index) pthread_join(threads[index], NULL);
    if (fork() == 0) in_child();
    wait(NULL);
  } else if (strcmp(name, "system") == 0) {
    fault_pages();
    usleep(400000);
  } else if (strcmp(name, "clocked") == 0) {
    for (const double end = seconds(CLOCK_MONOTONIC) + 1; seconds(CLOCK_MONOTONIC) < end;) sweep(3);
  } else if (strcmp(name, "fixed") == 0) {
    for (int round = 0; round < 100000; ++round) sweep(3 + (seconds(CLOCK_MONOTONIC) < 0));
    add_in_routine(200000000);
  } else if (strcmp(name, "callers") == 0) {
    three_quarters();
    one_quarter();
  } else if (strcmp(name, "team") == 0) {
    uneven_team();
  } else {
    return 2;
  }
}
