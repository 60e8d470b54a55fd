// A matrix product. The naive order walks down the columns of `b`.
#include "example.h"

enum { n = 904 };

KERNEL void kernel(double* restrict c, const double* restrict a, const double* restrict b,
                   long size) {
  for (long i = 0; i < size; ++i) {
#if MENDED
    for (long k = 0; k < size; ++k) {
      for (long j = 0; j < size; ++j) c[i * size + j] += a[i * size + k] * b[k * size + j];
    }
#else
    for (long j = 0; j < size; ++j) {
      double sum = 0;
      for (long k = 0; k < size; ++k) sum += a[i * size + k] * b[k * size + j];
      c[i * size + j] = sum;
    }
#endif
  }
}

int main(void) {
  double* a = filled((long)n * n, 1);
  double* b = filled((long)n * n, 2);
  double* c = filled((long)n * n, 0);
  kernel(c, a, b, n);
  return finish(c[7]);
}
