#include "example.h"

enum { count = 12 << 20 };

KERNEL void kernel(double* restrict y, double* restrict squares, const double* restrict x, long n) {
#if MENDED
  (void)squares;
  for (long i = 0; i < n; ++i) y[i] += x[i] * x[i];
#else
  for (long i = 0; i < n; ++i) squares[i] = x[i] * x[i];
  for (long i = 0; i < n; ++i) y[i] += squares[i];
#endif
}

int main(void) {
  double* x = filled(count, 1);
  double* y = filled(count, 0);
  double* squares = filled(count, 0);
  for (int round = 0; round < 30; ++round) kernel(y, squares, x, count);
  return finish(y[7]);
}
