// A column is few enough lines for L1, unless they all fall in one set.
#include "example.h"

enum { rows = 128, columns = 512, pitch = columns + 8 * MENDED };

KERNEL void kernel(double* grid, long height, long step) {
  for (long column = 0; column < columns; ++column) {
    for (long row = 0; row < height; ++row) grid[row * step + column] += 1;
  }
}

int main(void) {
  double* grid = filled((long)rows * pitch, 1);
  for (int round = 0; round < 2000; ++round) kernel(grid, rows, pitch);
  return finish(grid[7]);
}
