// Three functions that fault in 20,000, 60,000 and, in a second thread, 40,000 pages.
#include <pthread.h>
#include <rafter.h>
#include <stdio.h>
#include <sys/mman.h>

static inline __attribute__((always_inline)) void touch(size_t pages) {
  volatile char* memory =
      mmap(NULL, pages * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void*)memory, pages * 4096, MADV_NOHUGEPAGE);
  for (size_t page = 0; page < pages; ++page) memory[page * 4096] = 1;
  munmap((void*)memory, pages * 4096);
}

__attribute__((noinline)) void few(void) { touch(20000); }
__attribute__((noinline)) void many(void) { touch(60000); }

static void* worker(void* unused) {
  touch(40000);
  return unused;
}

int main(void) {
  few();
#ifdef MARKED
  rafter_begin("second");
#endif
  many();
#ifdef MARKED
  rafter_end("second");
#endif
  pthread_t thread;
  pthread_create(&thread, NULL, worker, NULL);
  pthread_join(thread, NULL);
  puts("done");
  return 3;
}
