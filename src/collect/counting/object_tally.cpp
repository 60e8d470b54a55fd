#include "collect/counting/object_tally.h"

#include "cachesim/set.h"
#include "symbols/catalog.h"

namespace rafter::collect {
namespace {

constexpr std::size_t most_threads = 4096;

Touches touches_of(const wire::Cell& cell, bool with_lines) {
  Touches touches{.count = static_cast<double>(cell.touches),
                  .stride = cell.stride,
                  .votes = static_cast<double>(cell.votes),
                  .lead = static_cast<double>(cell.lead),
                  .size = static_cast<double>(cell.size),
                  .writes = static_cast<double>(cell.writes),
                  .contended = static_cast<double>(cell.contended),
                  .located = static_cast<double>(cell.located),
                  .remote = static_cast<double>(cell.remote),
                  .access = cell.access};
  for (std::size_t level = 0; with_lines && level < cell.moved.size(); ++level)
    touches.moved_bytes[level] = cachesim::line_bytes * static_cast<double>(cell.moved[level]);
  return touches;
}

}  // namespace

Touches& operator+=(Touches& sum, const Touches& part) {
  for (std::size_t level = 0; level < part.moved_bytes.size(); ++level)
    sum.moved_bytes[level] += part.moved_bytes[level];
  // The lead in a vote carries on from one part to the next.
  const double lead = part.stride == sum.stride ? sum.lead + part.lead : sum.lead - part.lead;
  if (lead < 0 || sum.votes == 0) {
    sum.stride = part.stride;
    sum.size = part.size;
    sum.access = part.access;
  }
  sum.lead = std::abs(lead);
  for (const auto figure : {&Touches::count, &Touches::votes, &Touches::writes, &Touches::contended,
                            &Touches::located, &Touches::remote})
    sum.*figure += part.*figure;
  return sum;
}

void ObjectTally::add_bank(const wire::Bank& bank) {
  if (bank.place != 0 && facts_.by_place.empty()) facts_.by_place[0] = facts_.by_address;
  const std::uint32_t used = std::min(bank.cells.used, wire::CellTable::capacity - 1);
  facts_.overflowed = facts_.overflowed || used == wire::CellTable::capacity - 1;
  for (const wire::Cell& cell : std::span(bank.cells.cells).first(used)) {
    cells_[cell.access].emplace_back(&cell, bank.place);
    indices_.try_emplace(cell.object, -1);
    if (cell.access == wire::Cell::blocks) continue;
    ThreadTraffic& thread = threads_[bank.thread];
    const double bytes = cachesim::line_bytes * static_cast<double>(cell.moved[2]);
    thread.dram_bytes += bytes;
    if (cell.located > 0)
      thread.remote_bytes = thread.remote_bytes.value_or(0) + bytes * cell.remote / cell.located;
  }
}

void ObjectTally::add_entry(const LoggedBlock& block) {
  const wire::LogEntry& entry = block.entry;
  const bool is_global = entry.kind == wire::EntryKind::global;
  if (is_global || entry.kind == wire::EntryKind::small_blocks) {
    const auto index = indices_.find(entry.counter);
    if (index == indices_.end()) return;
    const symbols::CodeAddress place =
        symbols::Catalog::address(block.module, is_global ? 0 : entry.offset - 1);
    const std::string symbol(block.text.begin(), block.text.end());
    const auto [known, added] = described_.try_emplace({place, symbol}, facts_.objects.size());
    if (added) {
      facts_.objects.push_back(is_global
                                   ? FoundObject{ObjectKind::global,
                                                 {},
                                                 block.module,
                                                 symbol,
                                                 0,
                                                 static_cast<double>(entry.offset)}
                                   : FoundObject{ObjectKind::heap, {place}, {}, "", entry.counter});
    }
    index->second = known->second;
    return;
  }
  for (const wire::Note& note : block.notes) {
    if (note.kind == wire::Note::Kind::units || !cells_.contains(note.counter)) continue;
    sites_.push_back({symbols::Catalog::address(block.module, entry.offset + note.at), note.counter,
                      note.kind != wire::Note::Kind::joins});
  }
}

int ObjectTally::index_of(wire::ObjectId object) {
  if (object < wire::first_object)
    return object == wire::stack_object ? ObjectFacts::stack : ObjectFacts::unknown;
  if (const int index = indices_[object]; index >= 0) return index;
  const auto [known, added] = by_message_.try_emplace(object, facts_.objects.size());
  if (added) facts_.objects.push_back({.kind = ObjectKind::heap, .number = object});
  return known->second;
}

void ObjectTally::add_blocks(const wire::Cell& cell) {
  FoundObject& object = facts_.objects[index_of(cell.object)];
  if (cell.access != wire::Cell::blocks) {
    object.misses_by_node[static_cast<int>(cell.access - wire::Cell::first_node)] +=
        static_cast<double>(cell.touches);
  } else if (object.kind == ObjectKind::heap && cell.touches > 0) {
    const auto count = static_cast<double>(cell.touches);
    const auto bytes = static_cast<double>(cell.moved[0]);
    object.allocations += count;
    object.allocated_bytes += bytes;
    object.size_bytes += std::max(static_cast<double>(cell.moved[1]),
                                  bytes / count * static_cast<double>(cell.moved[2]));
  }
}

void ObjectTally::end_process() {
  for (const auto& [address, access, leads] : sites_) {
    for (const auto& [cell, place] : cells_[access]) {
      const int object = index_of(cell->object);
      const Touches touches = touches_of(*cell, leads);
      facts_.by_address[address][object] += touches;
      if (!facts_.by_place.empty()) facts_.by_place[place][address][object] += touches;
    }
  }
  for (const auto& [access, cells] : cells_) {
    if (access != wire::Cell::blocks && access < wire::Cell::first_node) continue;
    for (const auto& [cell, place] : cells) add_blocks(*cell);
  }
  for (const auto& [number, thread] : threads_) {
    if (facts_.threads.size() < most_threads) facts_.threads.push_back(thread);
  }
  cells_.clear();
  indices_.clear();
  sites_.clear();
  threads_.clear();
}

ObjectFacts ObjectTally::finish(std::map<wire::ObjectId, std::vector<symbols::CodeAddress>> paths) {
  for (const auto& [number, index] : by_message_)
    facts_.objects[index].path = std::move(paths[number]);
  return std::move(facts_);
}

}  // namespace rafter::collect
