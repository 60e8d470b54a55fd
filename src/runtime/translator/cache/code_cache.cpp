#include "runtime/translator/cache/code_cache.h"

#include <map>

#include "runtime/translator/traffic/access.h"
#include "runtime/translator/x86/lookup.h"
#include "runtime/translator/x86/plan.h"
#include "runtime/translator/x86/regions.h"
#include "runtime/translator/x86/translate.h"

namespace rafter::runtime::code_cache {
namespace {

constexpr std::uint64_t least_waste = std::uint64_t{8} << 20;

using Traces = std::map<std::uint64_t, Trace*>;
std::array<Traces, modes> by_mode;
std::uint64_t live_bytes = 0;
std::uint64_t dropped_bytes = 0;

Traces& traces_of(Mode mode) { return by_mode[static_cast<std::size_t>(mode)]; }

std::uint64_t bytes_of(const Trace& trace) {
  return sizeof trace + trace.code_end - trace.entry + trace.sites.size() * sizeof(Site);
}

Trace& add(std::uint64_t address, Mode mode, Region& region,
           std::span<const std::uint64_t> counts = {}) {
  lookup::prepare(mode);
  const std::uint32_t first_exit = exits.size();
  Trace& trace = *region.traces.emplace_back(translate(address, mode, region, counts));
  traces_of(mode)[address] = &trace;
  live_bytes += bytes_of(trace);
  wire::Schedule& schedule = arena::head().schedule;
  if (mode == Mode::following) {
    this_thread().pacing.following.translated += trace.sites.size();
  } else {
    (mode == Mode::tracing ? schedule.translated : schedule.new_code) += trace.sites.size();
  }
  for (std::uint32_t exit = first_exit; exit < exits.size(); ++exit) {
    if (exits[exit].kind == Exit::Kind::branch) link(exit);
  }
  return trace;
}

void remove_entries(Trace& trace) {
  for (const Lookup table : {Lookup::jump, Lookup::call}) {
    if (const std::uint64_t entry =
            std::exchange(trace.lookup_entries[static_cast<int>(table)], 0)) {
      lookup::remove(table, trace.mode, trace.start, entry);
    }
  }
}

void unhook(Trace& trace) {
  for (const std::uint32_t exit : trace.incoming)
    Assembler::redirect(exits[exit].code, exits[exit].stub);
  trace.incoming = {};
  remove_entries(trace);
}

}  // namespace

Trace& trace_at(std::uint64_t address, Mode mode) {
  const Traces& traces = traces_of(mode);
  const auto known = traces.find(address);
  return known != traces.end() ? *known->second
                               : add(address, mode, regions::near(address, mode != Mode::counting));
}

Trace& look_up(std::uint64_t address, Mode mode, Lookup table) {
  const Traces& traces = traces_of(mode);
  const auto known = traces.find(address);
  Trace* trace = known != traces.end() ? known->second : nullptr;
  if (trace != nullptr && trace->lookup_entries[static_cast<int>(table)] != 0) return *trace;
  Region& region = regions::near(address, mode != Mode::counting);
  // A new trace follows its entry directly.
  const std::uint64_t entry =
      lookup::emit_entry(trace == nullptr ? region.hot : region.side, address, table);
  if (trace == nullptr) {
    trace = &add(address, mode, region);
  } else if (region.side.reaches(trace->entry)) {
    region.side.jump(trace->entry);
  } else {
    region.side.jump_far(trace->entry);
  }
  trace->lookup_entries[static_cast<int>(table)] = entry;
  lookup::insert(table, mode, address, entry);
  if (table == Lookup::call && trace->module != 0) {
    hooks::note_indirect_target(address);
    arena::log(
        {.kind = wire::EntryKind::call_target, .module = trace->module, .offset = trace->offset},
        {}, {});
  }
  return *trace;
}

void tune(Trace& hot, const wire::Bank& bank) {
  const auto live = traces_of(Mode::counting).find(hot.start);
  std::vector<std::uint64_t> counts(std::exchange(hot.tunable_blocks, 0));
  if (counts.empty() || live == traces_of(Mode::counting).end() || live->second != &hot) return;
  for (wire::CounterId id = hot.first_counter; std::uint64_t& count : counts)
    count = bank.count(id++);
  const Lookup table =
      hot.lookup_entries[static_cast<int>(Lookup::call)] != 0 ? Lookup::call : Lookup::jump;
  const bool is_looked_up = hot.lookup_entries[static_cast<int>(table)] != 0;
  const std::vector<std::uint32_t> incoming = hot.incoming;
  unhook(hot);

  Region& region = regions::near(hot.start);
  region.hot.align(16);
  const std::uint64_t entry = is_looked_up ? lookup::emit_entry(region.hot, hot.start, table) : 0;
  Trace& trace = add(hot.start, Mode::counting, region, counts);
  trace.lookup_entries[static_cast<int>(table)] = entry;
  if (is_looked_up) lookup::insert(table, Mode::counting, hot.start, entry);
  for (const std::uint32_t exit : incoming) link(exit);
}

void link(std::uint32_t exit) {
  const Exit& branch = exits[exit];
  const Traces& traces = traces_of(branch.mode);
  const auto known = traces.find(branch.target);
  if (known == traces.end() || arena::settings().no_linking) return;
  Trace& trace = *known->second;
  const std::uint64_t target = Assembler(branch.code).reaches(trace.entry)
                                   ? trace.entry
                                   : regions::bridge(*regions::holding(branch.code), trace.entry);
  if (target == 0) return;
  Assembler::redirect(branch.code, target);
  trace.incoming.push_back(exit);
}

void drop(std::uint64_t begin, std::uint64_t end) {
  const std::uint64_t before = dropped_bytes;
  for (Traces& traces : by_mode) {
    for (auto each = traces.lower_bound(begin - std::min(begin, longest_trace_bytes));
         each != traces.end() && each->first < end;) {
      if (each->second->end <= begin) {
        ++each;
        continue;
      }
      unhook(*each->second);
      live_bytes -= bytes_of(*each->second);
      dropped_bytes += bytes_of(*each->second);
      each = traces.erase(each);
    }
  }
  if (dropped_bytes == before) return;
  forget_return_pads();
  if (dropped_bytes < live_bytes + least_waste) return;
  errands::wanted |= errands::renew;
  dropped_bytes = 0;
}

void clear() {
  by_mode = {};
  live_bytes = dropped_bytes = 0;
  regions::clear();
  exits.clear();
  paces.clear();
  accesses.clear();
  lookup::clear();
}

void forget_lookups() {
  for (const Traces& traces : by_mode) {
    for (const auto& [address, trace] : traces) remove_entries(*trace);
  }
}

Place place_of(std::uint64_t translated) {
  const Region* region = regions::holding(translated);
  if (region == nullptr) return {};
  const auto after = std::ranges::upper_bound(region->traces, translated, {}, &Trace::entry);
  if (after == region->traces.begin() || translated >= after[-1]->code_end) return {};
  const Trace& trace = *after[-1];
  const std::uint64_t offset = translated - trace.entry;
  const auto next = std::ranges::lower_bound(trace.sites, offset, {}, &Site::code_offset);
  const Site& site = next != trace.sites.end() ? *next : trace.sites.back();
  return {&trace, &site, site.code_offset == offset, offset < trace.hook_bytes,
          site.code_offset < offset + site.own_bytes};
}

}  // namespace rafter::runtime::code_cache
