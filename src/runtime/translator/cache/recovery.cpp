#include "runtime/translator/cache/recovery.h"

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

greg_t& register_in(mcontext_t& context, Register name) {
  constexpr std::array first_eight{REG_RAX, REG_RCX, REG_RDX, REG_RBX,
                                   REG_RSP, REG_RBP, REG_RSI, REG_RDI};
  return context.gregs[name < r8 ? first_eight[name] : REG_R8 + (name - r8)];
}

mcontext_t context_of(const Thread& thread, std::uint64_t address) {
  mcontext_t context{};
  for (std::uint8_t name = 0; name < no_register; ++name) {
    register_in(context, static_cast<Register>(name)) = static_cast<greg_t>(thread.registers[name]);
  }
  context.gregs[REG_RIP] = static_cast<greg_t>(address);
  return context;
}

void recover_registers(const Thread& thread, const code_cache::Place& place, mcontext_t& context) {
  const Borrowed& borrowed = place.site->borrowed;
  const auto restore = [&](Register name, int offset) {
    if (name != no_register) register_in(context, name) = static_cast<greg_t>(thread.slot(offset));
  };
  restore(borrowed.far, GS_FAR);
  restore(borrowed.pointer, GS_POINTER);
  restore(borrowed.temporary, GS_TEMPORARY);
  restore(borrowed.counter, GS_COUNTER);
  if (borrowed.lookup) {
    restore(rcx, GS_RCX);
    restore(r11, GS_R11);
  }
  context.gregs[REG_RIP] = static_cast<greg_t>(place.trace->start) + place.site->offset;
}

void abandon_block(Thread& thread, const code_cache::Place& place, mcontext_t& context) {
  const Site& site = *place.site;
  const auto value_of = [&](Register name) -> std::uint64_t {
    return name == site.borrowed.far ? thread.slot(GS_FAR) : register_in(context, name);
  };
  auto& counters = thread.bank->counters;
  if (site.borrowed.pointer != no_register)
    thread.slot(GS_BUFFER) = value_of(site.borrowed.pointer);
  if (site.borrowed.counter != no_register) counters[site.block] = value_of(site.borrowed.counter);
  if (site.kind == Site::Kind::repeating) counters[site.units] -= value_of(rcx);
  if (!site.counted) ++counters[site.block];
  if (site.offset < site.block_end) ++counters[shortfall_counter(*place.trace, site)];
}

void forget_shortfalls() { shortfalls.clear(); }

}  // namespace rafter::runtime
