// Each rank does 1e8 FLOPs in `even`, and rank r does (1 + 2r) times as many in `uneven`.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { rounds = 10, trips = 5000000 };

__attribute__((noinline)) static double even(double x) {
  for (long trip = 0; trip < trips; ++trip) x = x * 0.999 + 1;
  return x;
}

__attribute__((noinline)) static double uneven(double x, long count) {
  for (long trip = 0; trip < count; ++trip) x = x * 0.998 + 2;
  return x;
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double x = rank;
  for (int round = 0; round < rounds; ++round) {
    x = uneven(even(x), (1 + 2L * rank) * trips);
    MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("%.0f\n", x);
  MPI_Finalize();
  return EXIT_SUCCESS;
}
