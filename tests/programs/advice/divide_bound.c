#include "example.h"

KERNEL void kernel(double* restrict y, const double* restrict x, double scale, long n) {
  const double inverse = 1 / scale;
  for (long i = 0; i < n; ++i) y[i] = MENDED ? x[i] * inverse : x[i] / scale;
}

int main(void) {
  struct Pair* pair = filled_pair(0.5);
  for (int round = 0; round < 1000000; ++round) kernel(pair->y, pair->x, 3, SHORT);
  return finish(pair->y[7]);
}
