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

// Input and output of a loop in L1, half a page apart. Were a store and the next trip's load at one
// offset in their pages, some runs would take them for one address, and be three times as slow.
enum { SHORT = 1024 };
struct Pair {
  _Alignas(64) double x[SHORT + 256];
  double y[SHORT];
};

static inline struct Pair* filled_pair(double value) {
  return (struct Pair*)filled(sizeof(struct Pair) / sizeof(double), value);
}

static inline int finish(double result) { return printf("%g\n", result) < 0; }
