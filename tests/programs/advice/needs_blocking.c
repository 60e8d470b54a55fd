// Sixteen steps, each of which goes through the whole state.
#include "example.h"

enum { count = 24 << 20, steps = 16, block = MENDED ? 2048 : count };

KERNEL void kernel(double* state, long n, long length) {
  for (long start = 0; start < n; start += length) {
    for (long step = 0; step < steps; ++step) {
      for (long i = start; i < start + length; ++i) state[i] = 0.5 * state[i] + (double)step;
      __asm__ volatile("" ::: "memory");
    }
  }
}

int main(void) {
  double* state = filled(count, 1);
  for (int round = 0; round < 3; ++round) kernel(state, count, block);
  return finish(state[7]);
}
