// usage: known-work KERNEL THREADS   Each thread calls the kernel 10 times, for 1000 trips each.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef void Kernel(void* buffer, long trips);
Kernel legacy, strings, avx2, avx512, tiles;
static Kernel* chosen;

static void* run(void* unused) {
  _Alignas(64) char buffer[4096] = {0};
  for (int call = 0; call < 10; ++call) chosen(buffer, 1000);
  return unused;
}

int main(int count, char** words) {
  const char* names[] = {"legacy", "strings", "avx2", "avx512", "tiles"};
  Kernel* kernels[] = {legacy, strings, avx2, avx512, tiles};
  for (int index = 0; index < 5 && count == 3; ++index) {
    if (strcmp(names[index], words[1]) == 0) chosen = kernels[index];
  }
  // Linux hands out the tile registers on request.
  if (chosen == NULL || (chosen == tiles && syscall(SYS_arch_prctl, 0x1023, 18) != 0)) return 2;
  pthread_t threads[8];
  const long thread_count = strtol(words[2], NULL, 10);
  for (long index = 0; index < thread_count; ++index)
    pthread_create(&threads[index], NULL, run, NULL);
  for (long index = 0; index < thread_count; ++index) pthread_join(threads[index], NULL);
}
