// Threads, children, and what a process sees of itself.
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hazard.h"

static void* worker(void* result) {
  work();
  return result;
}

static void run_threads(int rounds, int at_once) {
  pthread_t threads[256];
  for (int round = 0; round < rounds; ++round) {
    for (int index = 0; index < at_once; ++index)
      REQUIRE(pthread_create(&threads[index], NULL, worker, threads) == 0);
    for (int index = 0; index < at_once; ++index) {
      void* result = NULL;
      REQUIRE(pthread_join(threads[index], &result) == 0 && result == threads);
    }
  }
}

HAZARD(threads) { run_threads(20, 10); }
HAZARD(wide_threads) { run_threads(1, 256); }
HAZARD(many_threads) { run_threads(1000, 10); }

static int cloned(void* unused) { return worker(unused) != NULL; }

HAZARD(raw_clone) {
  static char stack[1 << 16] __attribute__((aligned(16)));
  volatile int running = 1;
  const int flags =
      CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_CHILD_CLEARTID;
  REQUIRE(clone(cloned, stack + sizeof stack, flags, NULL, NULL, NULL, &running) > 0);
  while (running) syscall(SYS_futex, &running, FUTEX_WAIT, 1, NULL);
  REQUIRE(status_of(clone(cloned, stack + sizeof stack, SIGCHLD, NULL)) == 0);
}

HAZARD(one) { work(); }

static void fork_workers(int count) {
  for (int round = 0; round < count; ++round) {
    const int child = fork();
    if (child == 0) _exit(worker(NULL) == NULL ? 7 : 0);
    REQUIRE(status_of(child) == 7);
  }
}

HAZARD(fork) {
  work();
  fork_workers(30);
  const int child = fork();
  if (child == 0) {
    fork_workers(2);
    raise(SIGKILL);
  }
  REQUIRE(status_of(child) == 128 + SIGKILL);
}

HAZARD(many_processes) { fork_workers(10000); }

HAZARD(exec) {
  char* words[] = {program_arguments[0], "one", NULL};
  char* nothing[] = {NULL};
  REQUIRE(execv("/no/such/program", words) == -1 && errno == ENOENT);
  REQUIRE(execv("/etc/passwd", words) == -1 && errno == EACCES);
  int child = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) _exit(execve("/proc/self/exe", words, nothing));
  REQUIRE(status_of(child) == 0);
  REQUIRE(posix_spawn(&child, words[0], NULL, NULL, words, environ) == 0 && status_of(child) == 0);
  REQUIRE(posix_spawn(&child, "/no/such/program", NULL, NULL, words, environ) == ENOENT);

  FILE* script = fopen("script", "we");
  fprintf(script, "#!/bin/sh -e\necho \"$0 $1\"\nexec '%s' one\n", words[0]);
  fclose(script);
  // NOLINTNEXTLINE(bugprone-command-processor)
  REQUIRE(system("chmod +x script && ./script 'an argument'") == 0);
  work();
  execv(words[0], words);
}

static void print_file(const char* path) {
  char bytes[4096];
  const int file = open(path, O_RDONLY);
  fwrite(bytes, 1, read(file, bytes, sizeof bytes), stdout);
  close(file);
}

HAZARD(self) {
  char path[4096] = {0};
  REQUIRE(readlink("/proc/self/exe", path, sizeof path) > 0);
  printf("%s %s\n", path, (const char*)getauxval(AT_EXECFN));
  print_file("/proc/self/cmdline");
  print_file("/proc/self/comm");
  for (char** entry = environ; *entry != NULL; ++entry) puts(*entry);
  extern char _start;  // NOLINT(readability-identifier-naming)
  REQUIRE(getauxval(AT_ENTRY) == (unsigned long)&_start);
  const int file = open("/proc/self/auxv", O_RDONLY);
  Elf64_auxv_t entry = {0};
  while (read(file, &entry, sizeof entry) > 0 && entry.a_type != AT_ENTRY) continue;
  REQUIRE(entry.a_un.a_val == (unsigned long)&_start);
  char* heap = sbrk(1 << 24);
  heap[(1 << 24) - 1] = 1;
  REQUIRE(sbrk(-(1 << 24)) == heap + (1 << 24) && heap > &_start);
  struct stat by_link;
  struct stat by_name;
  REQUIRE(stat("/proc/self/exe", &by_link) == 0 && stat(path, &by_name) == 0);
  REQUIRE(by_link.st_ino == by_name.st_ino);
  REQUIRE(fstat(open("/proc/self/exe", O_RDONLY), &by_link) == 0);
  REQUIRE(by_link.st_ino == by_name.st_ino);
  cpu_set_t cpus;
  REQUIRE(sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_ISSET(sched_getcpu(), &cpus));
  printf("%d CPUs\n", CPU_COUNT(&cpus));
  work();
}

HAZARD(descriptors) {
  for (int descriptor = 3; descriptor < 64; ++descriptor) printf("%d ", fcntl(descriptor, F_GETFD));
  closefrom(3);
  run_threads(1, 2);
  fork_workers(1);
  REQUIRE(open("/dev/null", O_RDONLY) == 3);
}
