#include "example.h"

KERNEL unsigned kernel(unsigned* restrict cells, unsigned width) {
  for (unsigned i = 0; i < SHORT; ++i) cells[i] = (i + 0x70000000) / (MENDED ? 100 : width);
  return cells[SHORT - 1];
}

int main(void) {
  static unsigned cells[SHORT];
  unsigned sum = 0;
  for (int round = 0; round < 100000; ++round) sum += kernel(cells, 100);
  return finish(sum);
}
