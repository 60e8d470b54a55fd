// usage: advice-false-sharing [fields]   Two threads count, in an array or in a record's fields.
#include "example.h"

int omp_get_thread_num(void);

enum { gap = MENDED ? 16 : 1, steps = 20000000 };

_Alignas(128) long counts[2 * gap];
_Alignas(128) struct {
  long left[gap];
  long right[gap];
} pair;

KERNEL void kernel(long* count) {
  for (long step = 0; step < steps; ++step) __atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
}

KERNEL void count_left(void) {
  for (long step = 0; step < steps; ++step) __atomic_fetch_add(pair.left, 1, __ATOMIC_RELAXED);
}

KERNEL void count_right(void) {
  for (long step = 0; step < steps; ++step) __atomic_fetch_add(pair.right, 1, __ATOMIC_RELAXED);
}

int main(int words, char** word) {
  const int in_fields = words > 1 && strcmp(word[1], "fields") == 0;
#pragma omp parallel num_threads(2)
  {
    const long thread = omp_get_thread_num();
    if (in_fields) {
      (thread == 0 ? count_left : count_right)();
    } else {
      kernel(counts + gap * thread);
    }
  }
  return finish((double)(counts[0] + pair.left[0]));
}
