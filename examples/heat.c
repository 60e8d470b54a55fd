// Heat spreading through a plate. Each of its three loops meets a different limit.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { side = 3000, probes = 20000, steps = 40 };

// Streams two grids that are larger than most caches.
static void diffuse(const double* restrict from, double* restrict to) {
  for (long row = 1; row < side - 1; ++row) {
    for (long at = row * side + 1; at < (row + 1) * side - 1; ++at) {
      to[at] = 0.25 * (from[at - side] + from[at - 1] + from[at + 1] + from[at + side]);
    }
  }
}

// Waits for a square root and a division in every round.
static double radiate(const double* edge) {
  double loss = 0;
  for (int angle = 1; angle <= 600; ++angle) {
    for (long at = 0; at < side; ++at) loss += edge[at] / sqrt(angle + edge[at]);
  }
  return loss;
}

// Each reading decides where the next is taken, so the loads cannot overlap.
static double wander(const double* plate, unsigned long at) {
  double sum = 0;
  for (int probe = 0; probe < probes; ++probe) {
    sum += plate[at];
    at = (at * 2862933555777941757UL + (unsigned long)sum) % ((unsigned long)side * side);
  }
  return sum;
}

int main(void) {
  double* plates[2] = {malloc(sizeof(double) * side * side), malloc(sizeof(double) * side * side)};
  if (plates[0] == NULL || plates[1] == NULL) abort();
  for (long at = 0; at < (long)side * side; ++at) plates[0][at] = plates[1][at] = (double)(at % 97);
  double loss = 0;
  double readings = 0;
  for (int step = 0; step < steps; ++step) {
    double* next = plates[1 - step % 2];
    diffuse(plates[step % 2], next);
    loss += radiate(next + side);
    readings += wander(next, step + 1);
  }
  printf("loss %.6g, mean reading %.4f\n", loss, readings / (probes * steps));
  free(plates[0]);
  free(plates[1]);
}
