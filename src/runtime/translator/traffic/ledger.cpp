#include "runtime/translator/traffic/ledger.h"

#include <bit>
#include <span>
#include <utility>

#include "runtime/common/system_call.h"
#include "runtime/translator/traffic/processor.h"

namespace rafter::runtime {
namespace {

// The last write that was watched of some lines. Threads share it, and a race costs one verdict.
struct LastWrite {
  std::uint64_t line;
  std::uint64_t bytes;  // one bit each
  std::uint64_t time;
  std::uint32_t thread;
  std::uint32_t handovers;  // in a row, between threads that wrote different bytes
};
std::array<LastWrite, 4093> last_writes;
std::atomic<bool> has_threads;

constexpr std::uint64_t lately = 60'000'000;  // in ticks of the time stamp counter: some 20 ms
constexpr std::uint32_t fewest_handovers = 4;

}  // namespace

void ObjectLedger::use(wire::Bank& bank, const wire::Settings& settings) {
  settings_ = &settings;
  table_ = &bank.cells;
  block_table_ = bank.placeless != nullptr ? &bank.placeless->cells : table_;
  thread_ = bank.thread;
  has_nodes_ = settings_->has_nodes;
  now_ = 0;
  last_blocks_ = nullptr;
  if (thread_ != 0 && !has_threads) has_threads = true;
}

void ObjectLedger::carry_blocks(wire::CellTable& past, wire::CellTable& next, bool ends_stretch) {
  ObjectLedger ledger;
  ledger.table_ = &next;
  for (wire::Cell& cell : std::span(past.cells).first(past.used)) {
    if (cell.access != wire::Cell::blocks || (ends_stretch && cell.stride == 0)) continue;
    wire::Cell& kept = ledger.cell_of(cell.access, cell.object);
    kept.next = std::exchange(kept, cell).next;
    if (ends_stretch) {
      kept.moved[0] = cell.moved[0] / cell.touches * cell.stride;
      kept.touches = kept.moved[2] = cell.stride;
    } else {
      cell.touches = 0;
    }
  }
}

void ObjectLedger::weigh_gains(wire::CellTable& table, Weighed* before, double weight) {
  const auto weigh = [&](std::uint64_t& now, std::uint64_t& earlier) {
    now = earlier += static_cast<std::uint64_t>(weight * static_cast<double>(now - earlier));
  };
  for (std::uint32_t first = 0; first < table.used; first += 64) {
    for (std::uint64_t& gained = table.gained[first / 64]; gained != 0; gained &= gained - 1) {
      const std::uint32_t index = first + std::countr_zero(gained);
      wire::Cell& cell = table.cells[index];
      weigh(cell.touches, before[index].back());
      for (std::size_t level = 0; level < cell.moved.size(); ++level)
        weigh(cell.moved[level], before[index][level]);
    }
  }
}

wire::Cell& ObjectLedger::add_cell(wire::CellTable& table, std::uint32_t& chain,
                                   std::uint32_t access, wire::ObjectId object) {
  if (table.used == wire::CellTable::capacity - 1) return table.cells.back();
  wire::Cell& cell = table.cells[table.used] = {.access = access, .object = object, .next = chain};
  chain = ++table.used;
  return cell;
}

void ObjectLedger::note_write(std::uint32_t access, std::uint64_t address, std::uint64_t size) {
  if (!has_threads) return;
  if (now_ == 0) now_ = cycle_count();
  const std::uint64_t line = address / 64;
  const std::uint64_t bytes = ((std::uint64_t{1} << size) - 1) << address % 64;
  LastWrite& last = last_writes[line % last_writes.size()];
  const LastWrite seen = last;
  const bool is_recent = seen.line == line && now_ + lately - seen.time < 2 * lately;
  std::uint32_t handovers = is_recent ? seen.handovers : 0;
  if (is_recent && seen.thread != thread_)
    handovers = (seen.bytes & bytes) == 0 ? handovers + 1 : 0;
  const bool is_own = is_recent && seen.thread == thread_;
  last = {line, is_own ? seen.bytes | bytes : bytes, is_own && handovers != 0 ? seen.time : now_,
          thread_, handovers};
  wire::Cell& sums = cell(access, address);
  ++sums.writes;
  if (handovers >= fewest_handovers) ++sums.contended;
}

void ObjectLedger::locate(wire::Cell& cell, std::uint64_t address) {
  const std::uint64_t page = address / 4096 * 4096;
  int node = -1;
  unsigned cpu = 0;
  const auto& node_of_cpu = settings_->node_of_cpu;
  if (failed(system_call(SYS_move_pages, 0, 1, &page, nullptr, &node, 0)) ||
      failed(system_call(SYS_getcpu, &cpu, nullptr, nullptr)) || cpu >= node_of_cpu.size()) {
    has_nodes_ = false;
  } else if (node >= 0) {
    ++cell.located;
    if (node != node_of_cpu[cpu]) ++cell.remote;
    ++cell_of(wire::Cell::first_node + node, cell.object).touches;
  }
}

void ObjectLedger::note_block(std::uint64_t address, std::uint64_t size, wire::ObjectId object) {
  owners::paint(address, size, object);
  count_block(size, object);
}

}  // namespace rafter::runtime
