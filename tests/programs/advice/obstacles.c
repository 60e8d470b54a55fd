// Scalar loops, each for a reason of its own.
#include "example.h"

KERNEL double reduction(const double* x, long n) {
  double sum = 0;
  for (long i = 0; i < n; ++i) sum += x[i] * x[i];
  return sum;
}

KERNEL void dependence(double* x, long n) {
  for (long i = 1; i < n; ++i) x[i] = 0.5 * x[i - 1] + 0.25 * x[i];
}

__attribute__((optimize("O1"))) KERNEL void brief(double* restrict y, const double* restrict x,
                                                  long n, long length) {
  for (long i = 0; i < n; i += 4) {
    for (long k = 0; k < length; ++k)
      y[i + k] = ((x[i + k] + 0.5) * x[i + k] + 0.25) * x[i + k] + 1;
  }
}

enum { rows = 400000, row_length = 27 };

KERNEL void sparse(double* y, const double* values, const int* columns, const double* x) {
  for (long row = 0; row < rows; ++row) {
    double sum = 0;
#pragma GCC unroll 1
    for (long at = row * row_length; columns[at] >= 0; ++at) sum += values[at] * x[columns[at]];
    y[row] = sum;
  }
}

static double sparse_products(void) {
  const long entries = (long)rows * row_length;
  int* columns = malloc(entries * sizeof *columns);
  for (long at = 0; at < entries; ++at)
    columns[at] =
        at % row_length == row_length - 1 ? -1 : (int)((at / row_length + at * at % 97) % rows);
  const double* values = filled(entries, 0.5);
  const double* x = filled(rows, 0.5);
  double* y = filled(rows, 0);
  for (int round = 0; round < 12; ++round) sparse(y, values, columns, x);
  free(columns);
  return y[7];
}

int main(void) {
  double* x = filled(1024, 0.5);
  double* y = filled(1024, 0.5);
  double sum = 0;
  for (int round = 0; round < 100000; ++round) {
    sum += reduction(x, 1024);
    dependence(y, 1024);
    brief(y, x, 1024, 3);
  }
  return finish(sum + y[7] + sparse_products());
}
