// Sixteen weighted sums, each of which goes through all the samples.
#include "example.h"

enum { count = 24 << 20, outputs = 16, block = MENDED ? 2048 : count };

KERNEL void kernel(double* restrict sums, const double* restrict samples, long n) {
  for (long start = 0; start < n; start += block) {
    for (long k = 0; k < outputs; ++k) {
      double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
      for (long i = start; i < start + block; ++i) sum += samples[i] * (double)k;
      sums[k] += sum;
    }
  }
}

int main(void) {
  double* samples = filled(count, 1);
  double sums[outputs] = {0};
  for (int round = 0; round < 3; ++round) kernel(sums, samples, count);
  return finish(sums[7]);
}
