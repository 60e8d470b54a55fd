// Arithmetic on data in L1, whose speed only the compiler's flags decide.
#include "example.h"

#ifndef ROUNDS
#define ROUNDS 400000
#endif

KERNEL void kernel(double* restrict y, const double* restrict x, long n) {
  for (long i = 0; i < n; ++i) {
    const double t = x[i];
    y[i] = (((((((0.1 * t + 0.2) * t + 0.3) * t + 0.4) * t + 0.5) * t + 0.6) * t + 0.7) * t + 0.8) *
               t +
           0.9;
  }
}

int main(void) {
  struct Pair* pair = filled_pair(0.5);
  for (int round = 0; round < ROUNDS; ++round) kernel(pair->y, pair->x, SHORT);
  return finish(pair->y[7]);
}
