#include "runtime/translator/traffic/owners.h"

#include <algorithm>

#include "runtime/translator/core/pages.h"
#include "runtime/translator/core/stubs.h"

namespace rafter::runtime::owners {
namespace {

// Nodes are never freed, so that readers need no lock.
std::uint64_t new_node(std::size_t bytes) {
  constexpr std::uint64_t chunk_bytes = 1 << 20;
  static std::atomic<std::uint64_t> next;  // a multiple of `chunk_bytes` when there is no room
  for (std::uint64_t at = next;;) {
    const bool fits = at % chunk_bytes != 0 && at % chunk_bytes + bytes <= chunk_bytes;
    const std::uint64_t node =
        fits ? at
             : (address_of(pages::allocate(2 * chunk_bytes)) + chunk_bytes - 1) / chunk_bytes *
                   chunk_bytes;
    if (next.compare_exchange_strong(at, node + bytes) || !fits) return node;
  }
}

// Makes the entry a node whose parts all have its owner, unless another thread is first.
std::uint64_t split(Entry& entry, bool into_leaf) {
  std::uint64_t found = entry;
  if ((found & node_mark) != 0) return found - node_mark;
  const std::uint64_t node = new_node(into_leaf ? sizeof(Leaf) : fan * sizeof(Entry));
  do {
    if ((found & node_mark) != 0) return found - node_mark;
    into_leaf ? pointer_to<Leaf>(node)->fill(static_cast<wire::ObjectId>(found))
              : static_cast<void>(std::fill_n(pointer_to<std::uint64_t>(node), fan, found));
  } while (!entry.compare_exchange_strong(found, node + node_mark));
  return node;
}

// `first` and `last` lie within what `entries` cover.
void paint_in(Entry* entries, unsigned shift, std::uint64_t first, std::uint64_t last,
              wire::ObjectId owner) {
  const std::uint64_t span = std::uint64_t{1} << shift;
  for (std::uint64_t start = first / span * span; start <= last; start += span) {
    Entry& entry = entries[start >> shift & (fan - 1)];
    const std::uint64_t from = std::max(first, start);
    const std::uint64_t to = std::min(last, start + span - 1);
    std::uint64_t found = entry;
    if (found == owner || ((found & node_mark) == 0 && to - from == span - 1 &&
                           entry.compare_exchange_strong(found, owner))) {
      continue;
    }
    const bool above_leaf = shift == leaf_shift + fan_bits;
    const std::uint64_t node = split(entry, above_leaf);
    if (above_leaf) {
      wire::ObjectId* leaf = pointer_to<Leaf>(node)->data();
      std::fill(leaf + (from >> leaf_shift) % fan, leaf + (to >> leaf_shift) % fan + 1, owner);
    } else {
      paint_in(pointer_to<Entry>(node), shift - fan_bits, from, to, owner);
    }
  }
}

}  // namespace

void paint(std::uint64_t begin, std::uint64_t size, wire::ObjectId owner) {
  constexpr std::uint64_t limit = std::uint64_t{1} << (top_shift + fan_bits);
  if (size != 0 && begin < limit && size <= limit - begin)
    paint_in(root.data(), top_shift, begin, begin + size - 1, owner);
}

}  // namespace rafter::runtime::owners
