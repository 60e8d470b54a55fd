// The test of a collapsed OpenMP loop may carry a line of the function before it.
#include <stdlib.h>

void unrelated(float* x, int count) {
  for (int i = 0; i < count; i++) x[i] = 1;
  for (int i = 0; i < count; i++) x[i] += (float)(i % 3);
}

__attribute__((noipa)) void back(float* out, const float* in, int rows, int columns, int size) {
#pragma omp parallel for collapse(2)
  for (int row = 0; row < rows; row++) {  // collapsed
    for (int column = 0; column < columns; column++) {
      float* own = out + (row * columns + column) * size;
      for (int other = 0; other < size; other++) {
        for (int i = 0; i < size; i++) own[i] += in[other * size + i] * in[other];
      }
    }
  }
}

int main(void) {
  enum { size = 256 };
  float* out = calloc(64 * size, sizeof(float));
  float* in = calloc(size * size, sizeof(float));
  unrelated(in, size * size);
  back(out, in, 8, 8, size);
  return 0;
}
