// usage: lookups COUNT   Searches a hash table that has a second array for while it grows.
#include <stdlib.h>

enum { buckets = 1024, chain = 4 };

typedef struct Node {
  long key;
  struct Node* next;
} Node;

typedef struct {
  Node** arrays[2];
  long is_growing;
} Table;

__attribute__((noipa)) Node* find(const Table* table, long key) {
  for (int array = 0; array <= 1; ++array) {
    for (Node* node = table->arrays[array][key & (buckets - 1)]; node != NULL; node = node->next) {
      if (node->key == key) return node;
    }
    if (!table->is_growing) break;
  }
  return NULL;
}

int main(int count, char** words) {
  static Node nodes[buckets * chain];
  static Node* heads[buckets];
  for (long key = 0; key < (long)buckets * chain; ++key) {
    nodes[key] = (Node){key, heads[key % buckets]};
    heads[key % buckets] = &nodes[key];
  }
  const Table table = {{heads}};
  for (long left = count > 1 ? strtol(words[1], NULL, 10) : 0; left > 0; --left) {
    if (find(&table, -left) != NULL) return 1;
  }
}
