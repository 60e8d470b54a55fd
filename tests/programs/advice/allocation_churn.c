// usage: advice-allocation-churn [small]   A scratch array for each step, or a few bytes for each.
#include "example.h"

enum { count = 5 << 20 };

KERNEL double kernel(double* scratch, long n) {
  for (long i = 0; i < n; ++i) scratch[i] = 1;
  return scratch[n / 2];
}

int main(int words, char** word) {
  const int is_small = words > 1 && strcmp(word[1], "small") == 0;
  const long n = is_small ? 4 : count;
  double* kept = malloc(n * sizeof *kept);
  double sum = 0;
  for (long step = 0; step < (is_small ? 10000000 : 20); ++step) {
    double* scratch = MENDED ? kept : malloc(n * sizeof *scratch);
    sum += kernel(scratch, n);
    if (!MENDED) free(scratch);
  }
  free(kept);
  return finish(sum);
}
