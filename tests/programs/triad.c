#include <stdlib.h>

enum { count = 24000000 };

__attribute__((noipa)) void triad(double* restrict a, const double* restrict b,
                                  const double* restrict c, double s) {
  for (long i = 0; i < count; ++i) a[i] = b[i] + s * c[i];
}

int main(void) {
  double* a = malloc(count * sizeof *a);
  double* b = malloc(count * sizeof *b);
  double* c = malloc(count * sizeof *c);
  for (long i = 0; i < count; ++i) a[i] = b[i] = c[i] = 1;
  for (int round = 0; round < 4; ++round) triad(a, b, c, round);
  free(a);
  free(b);
  free(c);
  return 0;
}
