// usage: memory KERNEL ELEMENTS ROUNDS   Loops whose traffic is known, over arrays of doubles.
#include <emmintrin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL(name)                                                                              \
  __attribute__((noinline)) void name(double* restrict a, double* restrict b, double* restrict c, \
                                      long n)

KERNEL(triad) {
  for (long i = 0; i < n; ++i) a[i] = b[i] + 3 * c[i];
}

KERNEL(streaming) {
  for (long i = 0; i < n; i += 2) _mm_stream_pd(a + i, _mm_load_pd(b + i) + 3 * _mm_load_pd(c + i));
}

// One page apart: all of it falls in one set of L1.
KERNEL(strided) {
  for (long i = 0; i < n; i += 512) a[i] += b[i] + c[i];
}

KERNEL(columns) {
  for (long column = 0; column < 1024; ++column) {
    for (long i = column; i < n; i += 1024) a[0] += b[i] * c[0];
  }
}

KERNEL(scattered) {
  unsigned long state = 1;
  for (long i = 0; i < n; ++i) {
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    a[(state >> 24) % n] += b[i] * c[0];
  }
}

// Twelve of the sixteen lines of each record, so that some sets are never used.
KERNEL(records) {
  double sum = c[0];
  for (long record = 0; record < n; record += 128) {
    for (long i = 8; i < 104; i += 8) sum += b[record + i];
  }
  a[0] = sum;
}

KERNEL(flushed) {
  double sum = c[0];
  for (long i = 0; i < n; i += 8) _mm_clflush(b + i);
  _mm_mfence();
  for (long i = 0; i < n; ++i) sum += b[i];
  a[0] = sum;
}

int main(int count, char** words) {
  if (count != 4) return 2;
  const long n = strtol(words[2], NULL, 10);
  double* arrays[3];
  for (int index = 0; index < 3; ++index) {
    arrays[index] = aligned_alloc(4096, 8 * n);
    for (long i = 0; i < n; ++i) arrays[index][i] = 1;
  }
  const char* names[] = {"triad",     "streaming", "strided", "columns",
                         "scattered", "records",   "flushed"};
  __typeof__(triad)* kernels[] = {triad, streaming, strided, columns, scattered, records, flushed};
  for (int index = 0; index < 7; ++index) {
    for (long round = strtol(words[3], NULL, 10); round > 0 && strcmp(names[index], words[1]) == 0;
         --round) {
      kernels[index](arrays[0], arrays[1], arrays[2], n);
    }
  }
  printf("%g\n", arrays[0][0]);
}
