// A library whose constructor starts a thread, as OpenBLAS's does.
#include <pthread.h>

static int from_thread;

static void* start(void* unused) {
  from_thread = ANSWER;
  return unused;
}

__attribute__((constructor)) static void on_load(void) {
  pthread_t thread;
  pthread_create(&thread, 0, start, 0);
  pthread_join(thread, 0);
}

int answer(void) { return 10 * ANSWER + from_thread; }
