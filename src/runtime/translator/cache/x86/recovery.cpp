#include "runtime/translator/cache/recovery.h"

#include <algorithm>
#include <map>

#include "runtime/translator/x86/shortfalls.h"

namespace rafter::runtime {
namespace {

std::map<const Site*, wire::CounterId> shortfalls;

wire::CounterId shortfall_counter(const Trace& trace, const Site& site) {
  const auto [entry, added] = shortfalls.try_emplace(&site);
  if (added) {
    entry->second = arena::new_counters(1);
    log_shortfall(trace, site.offset, site.block_end, entry->second);
  }
  return entry->second;
}

}  // namespace

mcontext_t context_of(const Thread& thread, std::uint64_t address) {
  mcontext_t context{};
  for (std::uint8_t name = 0; name < no_register; ++name) {
    register_in(context, static_cast<Register>(name)) = thread.registers.general[name];
  }
  program_counter(context) = address;
  return context;
}

void recover_registers(const Thread& thread, const code_cache::Place& place, mcontext_t& context) {
  const Borrowed& borrowed = place.site->borrowed;
  const auto restore = [&](Register name, int offset) {
    if (name != no_register) register_in(context, name) = thread.slot(offset);
  };
  restore(borrowed.far, GS_FAR);
  restore(borrowed.pointer, GS_POINTER);
  restore(borrowed.temporary, GS_TEMPORARY);
  restore(borrowed.counter, GS_COUNTER);
  restore(borrowed.limit, GS_COUNTER);
  if (borrowed.lookup) {
    restore(rcx, GS_RCX);
    restore(r11, GS_R11);
  }
  program_counter(context) = place.trace->start + place.site->offset;
}

void abandon_block(Thread& thread, const code_cache::Place& place, mcontext_t& context) {
  const Site& site = *place.site;
  const auto value_of = [&](Register name) -> std::uint64_t {
    return name == site.borrowed.far ? thread.slot(GS_FAR) : register_in(context, name);
  };
  auto& counters = thread.bank->counters;
  if (site.borrowed.pointer != no_register)
    thread.slot(GS_BUFFER) = value_of(site.borrowed.pointer);
  if (site.borrowed.counter != no_register)
    counters[site.block] = value_of(site.borrowed.counter) + site.uncounted_trips;
  if (site.borrowed.limit != no_register) {
    const LoopIndex& index =
        *std::ranges::find(place.trace->indices, site.block, &LoopIndex::block);
    counters[site.block] -=
        index.trips_left(value_of(index.name), value_of(site.borrowed.limit), site.offset);
  }
  if (site.kind == Site::Kind::repeating) counters[site.units] -= value_of(rcx);
  if (!site.counted) ++counters[site.block];
  if (site.offset < site.block_end) ++counters[shortfall_counter(*place.trace, site)];
}

std::uint64_t abandon_lookup(Thread& thread) {
  thread.registers[rcx] = thread.slot(GS_RCX);
  return std::exchange(thread.registers[r11], thread.slot(GS_R11));
}

void forget_shortfalls() { shortfalls.clear(); }

}  // namespace rafter::runtime
