#include "example.h"

KERNEL void kernel(double* restrict y, const double* restrict x, double scale, long n) {
  const double inverse = 1 / scale;
  for (long i = 0; i < n; ++i) y[i] = MENDED ? x[i] * inverse : x[i] / scale;
}

int main(void) {
  double* x = filled(1024, 0.5);
  double* y = filled(1024, 0);
  for (int round = 0; round < 1000000; ++round) kernel(y, x, 3, 1024);
  return finish(y[7]);
}
