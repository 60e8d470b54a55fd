#pragma once

#include <array>
#include <cstdint>

#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/errands.h"
#include "runtime/translator/core/pages.h"

namespace rafter::runtime {

// A list whose items never move, so that they can be read without the lock.
template <class Item>
class StableTable {
 public:
  std::uint32_t add(const Item& item) {
    const std::uint32_t page = size_ / page_items;
    if (page == pages_.size() - 1) errands::give_up(wire::Refusal::too_much_code);
    if (pages_[page] == nullptr)
      pages_[page] = static_cast<Item*>(pages::allocate(page_items * sizeof(Item)));
    (*this)[size_] = item;
    return size_++;
  }

  Item& operator[](std::uint32_t index) const {
    return pages_[index / page_items][index % page_items];
  }
  // Makes sure that the next `count` items lie together in memory.
  void keep_together(std::uint32_t count) {
    while (size_ % page_items + count > page_items) add({});
  }
  std::uint32_t size() const { return size_; }
  // Only while no other thread runs.
  void clear() { size_ = 0; }

 private:
  static constexpr std::uint32_t page_items = 1U << 16;
  std::array<Item*, 2048> pages_{};
  std::uint32_t size_ = 0;
};

}  // namespace rafter::runtime
