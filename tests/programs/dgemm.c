#include <cblas.h>
#include <stdio.h>

enum { n = 1500 };
static double a[n * n];
static double c[n * n];

int main(void) {
  for (int i = 0; i < n * n; ++i) a[i] = i % 3;
  for (int round = 0; round < 3; ++round) {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, a, n, 0, c, n);
  }
  printf("%g\n", c[1]);
}
