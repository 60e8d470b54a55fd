// usage: advice-latency-bound [MEBIBYTES]   Follows links in a random cycle, one chain or sixteen.
#include "example.h"

enum { steps = 4 << 20, chains = MENDED ? 16 : 1 };

struct Node {
  struct Node* next;
  char rest[56];
};

KERNEL long kernel(struct Node* nodes, long count) {
  struct Node* at[chains];
  for (long chain = 0; chain < chains; ++chain) at[chain] = nodes + chain * (count / chains - 77);
  for (long step = 0; step < steps / chains; ++step) {
    for (long chain = 0; chain < chains; ++chain) at[chain] = at[chain]->next;
  }
  long sum = 0;
  for (long chain = 0; chain < chains; ++chain) sum += at[chain] - nodes;
  return sum;
}

int main(int words, char** word) {
  const long count = (words > 1 ? strtol(word[1], NULL, 10) : 256) << 14;
  struct Node* nodes = aligned_alloc(64, count * sizeof *nodes);
  // A congruential generator of full period visits every node, if their number is a power of two.
  for (long i = 0; i < count; ++i)
    nodes[i].next = nodes + ((i * 1664525 + 1013904223) & (count - 1));
  return finish((double)kernel(nodes, count));
}
