// One thread's sums for each pair of an access and an object. It needs no lock.
#pragma once

#include "runtime/translator/objects/owners.h"
#include "wire/arena.h"

namespace rafter::runtime {

class ObjectLedger {
 public:
  // A touch that moves no line is looked up only so often. It is prime, as few loops' lengths are.
  static constexpr std::uint64_t touches_per_note = 23;

  void use(wire::Bank& bank);

  bool is_due() {
    if (--until_note_ != 0) return false;
    until_note_ = touches_per_note;
    return true;
  }
  [[gnu::always_inline]] wire::Cell& cell(std::uint32_t access, std::uint64_t address) {
    return cell_of(access, owners::of(address));
  }
  bool wants_vote(const wire::Cell& cell) { return cell.votes < 16 || ++votes_wanted_ % 7 == 0; }

  // Only on a machine with several NUMA nodes: asks where the page lies, now and then.
  void locate_if_due(wire::Cell& cell, std::uint64_t address) {
    if (has_nodes_ && (cell.located < 4 || ++misses_ % 251 == 0)) locate(cell, address);
  }
  // Watches for false sharing. It is meant for a few whole buffers, not for sampled sets.
  void note_write(std::uint32_t access, std::uint64_t address, std::uint64_t size);

  void note_block(std::uint64_t address, std::uint64_t size, wire::ObjectId object);
  void note_small_block(std::uint64_t address, std::uint64_t size, std::uint64_t caller);
  void note_release(std::uint64_t address);

 private:
  [[gnu::always_inline]] wire::Cell& cell_of(std::uint32_t access, wire::ObjectId object) {
    std::uint32_t& chain = table_->chains[(access + 61 * object) % table_->chains.size()];
    for (std::uint32_t link = chain; link != 0; link = table_->cells[link - 1].next) {
      wire::Cell& cell = table_->cells[link - 1];
      if (cell.access == access && cell.object == object) return cell;
    }
    return add_cell(chain, access, object);
  }
  wire::Cell& add_cell(std::uint32_t& chain, std::uint32_t access, wire::ObjectId object);
  void count_block(std::uint64_t size, wire::ObjectId object);
  void locate(wire::Cell& cell, std::uint64_t address);

  wire::CellTable* table_ = nullptr;
  std::uint32_t thread_ = 0;
  bool has_nodes_ = false;
  std::uint64_t now_ = 0;
  std::uint32_t until_note_ = 1;
  std::uint32_t votes_wanted_ = 0;
  std::uint32_t misses_ = 0;
  std::array<std::pair<std::uint64_t, wire::ObjectId>, 127>
      callers_{};  // the last few that were seen
};

}  // namespace rafter::runtime
