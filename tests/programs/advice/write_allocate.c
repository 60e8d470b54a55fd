#include <emmintrin.h>

#include "example.h"

enum { count = 24 << 20 };

KERNEL void kernel(double* out, double value, long n) {
#if MENDED
  for (long i = 0; i < n; i += 2) _mm_stream_pd(out + i, _mm_set1_pd(value));
#else
  for (long i = 0; i < n; ++i) out[i] = value;
#endif
}

int main(void) {
  double* out = filled(count, 1);
  for (int round = 0; round < 30; ++round) kernel(out, round, count);
  return finish(out[7]);
}
