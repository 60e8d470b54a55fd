// The work of a trip grows with its number.
#include "example.h"

enum { count = 1000 };

KERNEL void kernel(double* out, long n) {
#pragma omp parallel for num_threads(2) schedule(static, MENDED ? 1 : count / 2)
  for (long i = 0; i < n; ++i) {
    double x = out[i];
    for (long step = 0; step < i * i; ++step) x = x * 0.999 + 0.5;
    out[i] = x;
  }
}

int main(void) {
  double* out = filled(count, 1);
  kernel(out, count);
  return finish(out[7]);
}
