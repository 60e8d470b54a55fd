// One thread's sums for each pair of an access and an object. It needs no lock.
#pragma once

#include <algorithm>

#include "runtime/translator/traffic/owners.h"
#include "wire/arena.h"

namespace rafter::runtime {

class ObjectLedger {
 public:
  // A touch that moves no line is looked up only so often. It is prime, as few loops' lengths are.
  static constexpr std::uint64_t touches_per_note = 23;

  // The object of the small blocks that a caller of an allocator gets.
  static inline wire::ObjectId (*object_of_caller)(std::uint64_t caller) = nullptr;

  void use(wire::Bank& bank, const wire::Settings& settings);
  // Moves the cells that count blocks. A new stretch gets only the blocks that are live, as if they
  // had just been allocated, and the last one keeps its own.
  static void carry_blocks(wire::CellTable& past, wire::CellTable& next, bool ends_stretch);

  // Multiplies what each access's cell has gained since `before`, which is then brought up to date.
  using Weighed = std::array<std::uint64_t, 4>;
  static constexpr std::size_t weighed_bytes = sizeof(Weighed) * wire::CellTable::capacity;
  static void weigh_gains(wire::CellTable& table, Weighed* before, double weight);

  bool is_due() {
    if (--until_note_ != 0) return false;
    until_note_ = touches_per_note;
    return true;
  }
  [[gnu::always_inline]] wire::Cell& cell(std::uint32_t access, std::uint64_t address) {
    wire::Cell& found = cell_of(access, owners::of(address));
    const auto index = static_cast<std::size_t>(&found - table_->cells.data());
    table_->gained[index / 64] |= std::uint64_t{1} << index % 64;
    return found;
  }
  bool wants_vote(const wire::Cell& cell) { return cell.votes < 16 || ++votes_wanted_ % 7 == 0; }

  // Only on a machine with several NUMA nodes: asks where the page lies, now and then.
  void locate_if_due(wire::Cell& cell, std::uint64_t address) {
    if (has_nodes_ && (cell.located < 4 || ++misses_ % 251 == 0)) locate(cell, address);
  }
  // Watches for false sharing. It is meant for a few whole buffers, not for sampled sets.
  void note_write(std::uint32_t access, std::uint64_t address, std::uint64_t size);

  void note_block(std::uint64_t address, std::uint64_t size, wire::ObjectId object);
  [[gnu::always_inline]] void note_small_block(std::uint64_t address, std::uint64_t size,
                                               std::uint64_t caller) {
    if (address == 0 || size - 1 >= wire::largest_small_block) return;
    auto& [known, object] = callers_[(caller ^ caller >> 7) % callers_.size()];
    if (known != caller) object = object_of_caller(known = caller);
    if (object == wire::unknown_object) return;
    cursor_.paint(address, size, object);
    count_block(size, object);
  }
  [[gnu::always_inline]] void note_release(std::uint64_t address) {
    const wire::ObjectId object = cursor_.of(address);
    if (object < wire::first_object) return;
    std::int64_t& live = blocks_of(object).stride;
    if (live > 0) --live;
  }

 private:
  [[gnu::always_inline]] static wire::Cell& cell_in(wire::CellTable& table, std::uint32_t access,
                                                    wire::ObjectId object) {
    std::uint32_t& chain = table.chains[(access + 61 * object) % table.chains.size()];
    for (std::uint32_t link = chain; link != 0; link = table.cells[link - 1].next) {
      wire::Cell& cell = table.cells[link - 1];
      if (cell.access == access && cell.object == object) return cell;
    }
    return add_cell(table, chain, access, object);
  }
  [[gnu::always_inline]] wire::Cell& cell_of(std::uint32_t access, wire::ObjectId object) {
    return cell_in(*table_, access, object);
  }
  static wire::Cell& add_cell(wire::CellTable& table, std::uint32_t& chain, std::uint32_t access,
                              wire::ObjectId object);
  [[gnu::always_inline]] wire::Cell& blocks_of(wire::ObjectId object) {
    if (last_blocks_ == nullptr || last_blocks_->object != object)
      last_blocks_ = &cell_in(*block_table_, wire::Cell::blocks, object);
    return *last_blocks_;
  }
  [[gnu::always_inline]] void count_block(std::uint64_t size, wire::ObjectId object) {
    wire::Cell& blocks = blocks_of(object);
    ++blocks.touches;
    blocks.moved[0] += size;
    blocks.moved[1] = std::max(blocks.moved[1], size);
    blocks.moved[2] = std::max<std::uint64_t>(blocks.moved[2], ++blocks.stride);
  }
  void locate(wire::Cell& cell, std::uint64_t address);

  const wire::Settings* settings_ = nullptr;
  wire::CellTable* table_ = nullptr;
  wire::CellTable* block_table_ = nullptr;  // one line of Python frees what another allocated
  std::uint32_t thread_ = 0;
  bool has_nodes_ = false;
  std::uint64_t now_ = 0;
  std::uint32_t until_note_ = 1;
  std::uint32_t votes_wanted_ = 0;
  std::uint32_t misses_ = 0;
  // The last few callers of allocators, and where the last block was noted.
  std::array<std::pair<std::uint64_t, wire::ObjectId>, 128> callers_{};
  wire::Cell* last_blocks_ = nullptr;
  owners::Cursor cursor_;
};

}  // namespace rafter::runtime
