// A loop of steps around a loop that threads share. It is built with OpenMP and without.
#include <stdio.h>

static double field[4096];

int main(void) {
#pragma omp parallel num_threads(2)
  for (int step = 0; step < 20000; ++step) {  // steps
#pragma omp for nowait
    for (int i = 0; i < 4096; ++i) {  // shared
      field[i] = 0.5 * field[i] + step;
    }
    __asm__ volatile("" ::: "memory");
  }
  return printf("%g\n", field[7]) < 0;
}
