// A small solver on three threads, with what makes a profile hard to show: nested loops, inlined
// functions, arrays of one name, scratch memory for each step, and a loop that does no arithmetic.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "rafter.h"

enum { side = 2200, count = side * side, steps = 6 };

static inline __attribute__((always_inline)) double pressure(double density) {
  return sqrt(density) / (1 + density * density);
}

__attribute__((noipa)) void smooth(double* field) {
  double* scratch = malloc(count * sizeof *scratch);
#pragma omp parallel for num_threads(3)
  for (long row = 0; row < side; ++row) {
    for (long at = row * side; at < (row + 1) * side; ++at) scratch[at] = pressure(field[at]);
    for (long at = row * side + 1; at < (row + 1) * side; ++at) field[at] += scratch[at - 1];
  }
  free(scratch);
}

__attribute__((noipa)) double probe(const double* field, unsigned long at) {
  unsigned long* scratch = malloc(side * sizeof *scratch);
  for (long index = 0; index < side; ++index) {
    for (int round = 0; round < 2000; ++round) at = at * 2862933555777941757UL + (at >> 40);
    scratch[index] = at % count;
  }
  double sum = 0;
  for (long index = 0; index < 200L * side; ++index)
    sum += field[(scratch[index % side] + 977 * index) % count];
  free(scratch);
  return sum;
}

int main(void) {
  double* field = calloc(count, sizeof *field);
  for (long at = 0; at < count; ++at) field[at] = 1;
  double sum = 0;
  for (int step = 0; step < steps; ++step) {
    rafter_begin("step");
    smooth(field);
    rafter_begin("probing");
    sum += probe(field, step);
    rafter_end("probing");
    rafter_end("step");
  }
  free(field);
  return printf("%g\n", sum) < 0;
}
