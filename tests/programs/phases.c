// Two threads stream and compute in turn, four times each.
#include <stdio.h>
#include <stdlib.h>

enum { count = 8 << 20, sweeps = 36, steps = 60000000 };

__attribute__((noipa)) void stream(double* restrict a, const double* restrict b) {
#pragma omp parallel for num_threads(2)
  for (long i = 0; i < count; ++i) a[i] += b[i];
}

__attribute__((noipa)) double compute(double start) {
  double sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
  {
    double x = start;
    for (long step = 0; step < steps; ++step) x = x * 0.999 + 0.5;
    sum += x;
  }
  return sum;
}

int main(void) {
  double* a = malloc(count * sizeof *a);
  double* b = malloc(count * sizeof *b);
  for (long i = 0; i < count; ++i) a[i] = b[i] = 1;
  double sum = 0;
  for (int round = 0; round < 4; ++round) {
    for (int sweep = 0; sweep < sweeps; ++sweep) stream(a, b);
    sum += compute(round);
  }
  printf("%g\n", sum + a[7]);
  free(a);
  free(b);
  return 0;
}
