// usage: sized ELEMENTS [MILLIONS]   A triad that does about so many elements in all, at any size.
#include <stdio.h>
#include <stdlib.h>

__attribute__((noipa)) void triad(double* restrict a, const double* restrict b,
                                  const double* restrict c, long n) {
  for (long i = 0; i < n; ++i) a[i] = b[i] + 3 * c[i];
}

int main(int words, char** word) {
  const long n = words > 1 ? strtol(word[1], NULL, 10) : 0;
  if (n <= 0) return puts("no such size"), 3;
  const long all = 1000000 * (words > 2 ? strtol(word[2], NULL, 10) : 1000);
  double* a = malloc(3 * n * sizeof *a);
  for (long i = 0; i < 3 * n; ++i) a[i] = 1;
  for (long done = 0; done < all; done += n) triad(a, a + n, a + 2 * n, n);
  free(a);
  return 0;
}
