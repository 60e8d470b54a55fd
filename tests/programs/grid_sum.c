// Goes through a grid by rows, or with BY_COLUMNS by columns, on the threads that OpenMP is given.
#include <stdlib.h>

enum { side = 3000 };

#ifdef BY_COLUMNS
#define AT(outer, inner) ((inner) * side + (outer))
static inline
#else
#define AT(outer, inner) ((outer) * side + (inner))
__attribute__((noinline))
#endif
    void smooth(double* grid) {
#pragma omp parallel for
  for (long outer = 0; outer < side; ++outer) {
    for (long inner = 0; inner < side; ++inner)
      grid[AT(outer, inner)] = 0.5 * grid[AT(outer, inner)] + 1;
  }
}

int main(void) {
  double* grid = calloc((size_t)side * side, sizeof *grid);
  for (int round = 0; round < 5; ++round) smooth(grid);
  const int is_wrong = grid[7] < 1;
  free(grid);
  return is_wrong;
}
