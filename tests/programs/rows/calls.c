// Routines and libraries that are called from several lines. The argument names the case.
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { N = 80000 };
double a[N], b[N];

__attribute__((noipa)) static void product(int rows) {
#pragma omp parallel for
  for (int i = 0; i < rows; ++i)
    for (int j = 0; j < 100; ++j) a[i * 100 + j] += b[j] * 0.5;
}

__attribute__((noipa)) static void sizes(void) {
  for (int round = 0; round < 200; ++round) {
    product(800);  // large
    product(200);  // small
    product(200);  // small again
  }
}

__attribute__((always_inline)) static inline void relax(int count) {
  for (int i = 0; i < count; ++i) a[i] = a[i] * 0.5 + 1;  // inlined loop
  __asm__ volatile("" ::: "memory");
}

__attribute__((noipa)) static void inlined(int count) {
  for (int round = 0; round < 100; ++round) {
    relax(count);      // whole
    relax(count / 2);  // half
  }
}

__attribute__((noipa)) static void powers(void) {
  for (int round = 0; round < 60; ++round) {
    for (int i = 0; i < N; ++i) {  // around a short loop
      double sum = 0;
      for (int k = 0; k < 4; ++k) sum += a[i] / (k + 3);
      b[i] = pow(sum + 1.5, 1.4);  // power
    }
    __asm__ volatile("" ::: "memory");
  }
}

__attribute__((noipa)) static void copies(size_t bytes) {
  for (int round = 0; round < 12000; ++round) {
    memcpy(a, b, bytes);  // copy
    __asm__ volatile("" ::: "memory");
  }
}

__attribute__((noipa)) static void churn(void) {
  mallopt(M_MMAP_THRESHOLD, 4096);
  for (int round = 0; round < 25000; ++round) {
    char* volatile block = malloc(1 << 19);
    free(block);  // release
  }
}

__attribute__((noipa)) static void spin(void) {
  for (int round = 0; round < 7500; ++round) relax(N);
}

__attribute__((noipa)) static void big_frame(void) {
  char scratch[100000];
  __asm__ volatile("" ::"r"(scratch) : "memory");
  spin();
  __asm__ volatile("");
}

int main(int count, char** words) {
  const char* name = words[count - 1];
  if (strcmp(name, "sizes") == 0) sizes();
  if (strcmp(name, "inlined") == 0) inlined(N);
  if (strcmp(name, "powers") == 0) powers();
  if (strcmp(name, "copies") == 0) copies(sizeof a);
  if (strcmp(name, "churn") == 0) churn();
  if (strcmp(name, "frame") == 0) big_frame();
  return 0;
}
