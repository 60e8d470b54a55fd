// Each example is built twice: as it is usually written, and with MENDED set to 1.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noipa))

static inline double* filled(long count, double value) {
  double* block = aligned_alloc(64, count * sizeof *block);
  for (long i = 0; i < count; ++i) block[i] = value + 1e-9 * (double)(i & 1023);
  return block;
}

static inline int finish(double result) { return printf("%g\n", result) < 0; }
