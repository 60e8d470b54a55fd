// The tables of a profile, and which members of the model their columns hold.
#pragma once

#include <cstdint>
#include <tuple>

#include "store/database.h"

namespace rafter::store {

inline constexpr std::uint32_t application_id = 0x52414654;  // "RAFT"

int current_version();

// Brings a database of `version` to the current one. An empty database has version 0.
void migrate(Database& database, int version);

// A table's rows are kept in the order written. Its `keys` say what a row belongs to, and its
// `columns` are the members that `fields` ties, for writer and reader alike.
template <class Fields>
struct Table {
  const char* name;
  const char* keys;
  const char* columns;
  Fields fields;
};
template <class Fields>
Table(const char*, const char*, const char*, Fields) -> Table<Fields>;

namespace tables {

inline constexpr Table run{
    "run", "work",
    "exit_status, signal, complete, threads, footprint_bytes, window_start, window_end",
    [](auto& r) {
      return std::tie(r.exit_status, r.signal, r.complete, r.threads, r.footprint_bytes,
                      r.window_start, r.window_end);
    }};
inline constexpr Table argument{"argument", "position", "text",
                                [](auto& text) { return std::tie(text); }};
inline constexpr Table pass{"pass", "position", "name, seconds",
                            [](auto& p) { return std::tie(p.kind, p.seconds); }};
inline constexpr Table warning{"warning", "position", "id, text",
                               [](auto& w) { return std::tie(w.id, w.text); }};

inline constexpr Table device{
    "device", "id",
    "name, kind, allowed_cpus, units, clock_hz, launch_seconds, issue_width, saturation_bytes, "
    "copies, crowding",
    [](auto& d) {
      return std::tie(d.name, d.kind, d.allowed_cpus, d.units, d.clock_hz, d.launch_seconds,
                      d.issue_width, d.saturation_bytes, d.copies, d.crowding);
    }};
inline constexpr Table cache{
    "cache", "device", "level, size_bytes, ways, line_bytes, victim",
    [](auto& c) { return std::tie(c.level, c.size_bytes, c.ways, c.line_bytes, c.victim); }};
inline constexpr Table roof{
    "roof", "device",
    "name, kind, precision, level, operation, bits, threads, value, origin, specified",
    [](auto& r) {
      return std::tie(r.name, r.kind, r.precision, r.level, r.operation, r.bits, r.threads, r.value,
                      r.origin, r.specified);
    }};
inline constexpr Table latency{"latency", "device", "level, seconds",
                               [](auto& l) { return std::tie(l.level, l.seconds); }};

inline constexpr Table work{
    "work", "id, flops_known",
    "seconds, thread_seconds, system_seconds, waiting_seconds, blocked_seconds, page_faults, "
    "samples, instructions, indirect_bytes, seconds_method, flops_method, cycles, "
    "lane_instructions, joules, only_rates, busiest_instructions, loads, l1_misses, "
    "l2_misses, l3_misses, sampled_loads, sampled_load_cycles, doubtful_seconds, "
    "branches, integer_operations",
    [](auto& w) {
      return std::tie(w.seconds, w.thread_seconds, w.system_seconds, w.waiting_seconds,
                      w.blocked_seconds, w.page_faults, w.samples, w.instructions, w.indirect_bytes,
                      w.method.seconds, w.method.flops, w.cycles, w.lane_instructions, w.joules,
                      w.only_rates, w.busiest_instructions, w.loads, w.l1_misses, w.l2_misses,
                      w.l3_misses, w.sampled_loads, w.sampled_load_cycles, w.doubtful_seconds,
                      w.branches, w.integer_operations);
    }};
inline constexpr auto key_and_value = [](auto& entry) {
  return std::tie(entry.first, entry.second);
};
inline constexpr Table work_flops{"work_flops", "work", "precision, flops", key_and_value};
inline constexpr Table work_bytes{"work_bytes", "work", "level, bytes", key_and_value};
inline constexpr Table work_estimate{
    "work_estimate", "work", "level, bytes, error",
    [](auto& entry) { return std::tie(entry.first, entry.second.bytes, entry.second.error); }};
inline constexpr auto each_of = [](auto& array) {
  return std::apply([](auto&... element) { return std::tie(element...); }, array);
};
inline constexpr Table work_model{
    "work_model", "work",
    "instructions, mispredictions, tlb_misses, misses, huge_misses, no_instructions, no_divider, "
    "no_chain, no_branches, no_l2, no_l3, no_dram, no_latency, no_tlb, no_core, no_memory, "
    "as_it_is, wasted_l2, wasted_l3, wasted_dram",
    [](auto& m) {
      return std::tuple_cat(
          std::tie(m.instructions, m.mispredictions, m.tlb_misses, m.misses, m.huge_misses),
          each_of(m.thread_seconds), each_of(m.wasted_bytes));
    }};
inline constexpr Table core{
    "core", "device",
    "misprediction_cycles, forwarding_cycles, vector_forwarding_cycles, conversion_cycles, "
    "memory_seconds, "
    "near_walk_seconds, far_walk_seconds, misses_in_flight, walks_in_flight, l2_read_rate, "
    "l3_read_rate, dram_read_rate",
    [](auto& c) {
      return std::tuple_cat(
          std::tie(c.misprediction_cycles, c.forwarding_cycles, c.vector_forwarding_cycles,
                   c.conversion_cycles, c.memory_seconds, c.near_walk_seconds, c.far_walk_seconds,
                   c.misses_in_flight, c.walks_in_flight),
          each_of(c.read_rates));
    }};
inline constexpr Table culprit{
    "culprit", "kernel", "cause, file, line, thread_seconds, executions, mispredictions",
    [](auto& c) {
      return std::tie(c.cause, c.file, c.line, c.thread_seconds, c.executions, c.mispredictions);
    }};
inline constexpr Table bytes_method{"work_bytes_method", "work", "level, method", key_and_value};
inline constexpr Table work_mix{
    "work_mix", "work", "operation, precision, bits, instructions, amount", [](auto& entry) {
      auto& [kind, done] = entry;
      return std::tie(kind.operation, kind.precision, kind.bits, done.instructions, done.amount);
    }};

inline constexpr Table kernel{
    "kernel", "work",
    "id, parent, kind, name, device, module, file, line, threads, calls, trips, joinable, "
    "compiler, is_users, unoptimised, sse_only, calls_functions, carry, carried_trips, "
    "stores_indirectly, busiest_unit, caller, loop_line, instance, statement",
    [](auto& k) {
      return std::tie(k.id, k.parent, k.kind, k.name, k.device, k.module, k.file, k.line, k.threads,
                      k.calls, k.trips, k.joinable, k.code.compiler, k.code.is_users,
                      k.code.unoptimised, k.code.sse_only, k.code.calls, k.code.carry,
                      k.code.carried_trips, k.code.stores_indirectly, k.code.busiest_unit, k.caller,
                      k.loop_line, k.instance, k.code.statement);
    }};
inline constexpr Table source_line{"source_line", "kernel",
                                   "file, line, text, seconds, fp64_instructions, idle_lanes, "
                                   "flops, bytes, misses, mispredictions",
                                   [](auto& s) {
                                     return std::tie(s.file, s.line, s.text, s.seconds,
                                                     s.fp64_instructions, s.idle_lanes, s.flops,
                                                     s.bytes, s.misses, s.mispredictions);
                                   }};
inline constexpr Table assembly_line{
    "assembly_line", "kernel",
    "file_offset, text, executions, seconds, flops, bytes, misses, mispredictions", [](auto& a) {
      return std::tie(a.offset, a.text, a.executions, a.seconds, a.flops, a.bytes, a.misses,
                      a.mispredictions);
    }};
inline constexpr Table imports{"import", "position", "text", argument.fields};
inline constexpr Table origin{
    "origin", "kernel", "figure, file, formula, socket_wide",
    [](auto& o) { return std::tie(o.figure, o.file, o.formula, o.socket_wide); }};
inline constexpr Table counter{"counter", "kernel", "name, value", key_and_value};
inline constexpr Table parameter{"parameter", "kernel", "name, value", key_and_value};
inline constexpr Table launches{
    "launches", "kernel", "grid, block, count, seconds, spread",
    [](auto& l) { return std::tie(l.grid, l.block, l.count, l.seconds, l.spread); }};
inline constexpr Table stream_slice{
    "stream_slice", "kernel", "process, stream, start_seconds, end_seconds, launches, busy_seconds",
    [](auto& s) {
      return std::tie(s.process, s.stream, s.start, s.end, s.launches, s.busy_seconds);
    }};
inline constexpr Table operator_row{
    "operator_row", "kernel",
    "kind, shapes, lack, batch, odd_width, fusable_seconds, group_size, message_bytes, bus_bytes, "
    "least_seconds",
    [](auto& o) {
      return std::tie(o.kind, o.shapes, o.lack, o.batch, o.odd_width, o.fusable_seconds,
                      o.group_size, o.message_bytes, o.bus_bytes, o.least_seconds);
    }};
inline constexpr Table launched{
    "launched", "operator", "kernel, launches, seconds",
    [](auto& entry) { return std::tie(entry.first, entry.second.launches, entry.second.seconds); }};
inline constexpr Table gpu{"gpu", "id", "device, number, process, rank",
                           [](auto& g) { return std::tie(g.device, g.number, g.process, g.rank); }};
inline constexpr Table gpu_period{
    "gpu_period", "work",
    "gpu, is_usual, launches, communication_seconds, kernel_seconds, computing, communicating, "
    "copying, launch, host, sync, other",
    [](auto& row) {
      auto& [owner, is_usual, p] = row;
      return std::tuple_cat(
          std::tie(owner, is_usual, p.launches, p.communication_seconds, p.kernel_seconds),
          each_of(p.spent.seconds));
    }};
inline constexpr Table gpu_steps{
    "gpu_steps", "gpu", "sign, count, warm_up_seconds, least_seconds, most_seconds", [](auto& s) {
      return std::tie(s.sign, s.count, s.warm_up_seconds, s.least_seconds, s.most_seconds);
    }};
inline constexpr Table idle_place{
    "idle_place", "gpu", "cause, name, file, line, gaps, seconds",
    [](auto& p) { return std::tie(p.cause, p.name, p.file, p.line, p.gaps, p.seconds); }};
inline constexpr Table gpu_gap{"gpu_gap", "gpu", "start_seconds, end_seconds, cause, place",
                               [](auto& g) { return std::tie(g.start, g.end, g.cause, g.place); }};
inline constexpr Table collective_call{"collective_call", "gpu", "series, seconds",
                                       [](auto& c) { return std::tie(c.series, c.seconds); }};
inline constexpr Table launch_work{"launch_work", "work", "kernel, position", key_and_value};
inline constexpr Table node_link{
    "node_link", "device", "from_node, to_node, bandwidth, latency_seconds",
    [](auto& l) { return std::tie(l.from, l.to, l.bandwidth, l.latency_seconds); }};
inline constexpr Table cpu_node{"cpu_node", "device", "cpu, node", key_and_value};
inline constexpr Table object{
    "object", "id",
    "name, kind, module, file, line, size_bytes, allocations, allocated_bytes, host_name",
    [](auto& o) {
      return std::tie(o.name, o.kind, o.module, o.file, o.line, o.size_bytes, o.allocations,
                      o.allocated_bytes, o.host_name);
    }};
inline constexpr Table object_node{"object_node", "object", "node, share", key_and_value};
inline constexpr Table object_use{
    "object_use", "kernel",
    "object, loaded_bytes, stored_bytes, l2_bytes, l3_bytes, dram_bytes, pattern, stride_bytes, "
    "contended_bytes, remote_bytes, sectors, ideal_sectors, wavefronts, ideal_wavefronts, "
    "stall_share, blame_share, uniform_bytes, accumulated_bytes, file, line",
    [](auto& u) {
      auto& d = u.device;
      return std::tie(u.object, u.loaded_bytes, u.stored_bytes, u.moved_bytes[0], u.moved_bytes[1],
                      u.moved_bytes[2], u.pattern, u.stride_bytes, u.contended_bytes,
                      u.remote_bytes, d.sectors, d.ideal_sectors, d.wavefronts, d.ideal_wavefronts,
                      d.stall_share, d.blame_share, d.uniform_bytes, d.accumulated_bytes, d.file,
                      d.line);
    }};
inline constexpr Table thread_traffic{
    "thread_traffic", "position", "dram_bytes, remote_bytes",
    [](auto& t) { return std::tie(t.dram_bytes, t.remote_bytes); }};
inline constexpr Table window{"window", "work", "thread, start_seconds, end_seconds",
                              [](auto& w) { return std::tie(w.thread, w.start, w.end); }};
inline constexpr Table window_kernel{"window_kernel", "position", "kernel, instructions",
                                     key_and_value};
inline constexpr Table call_node{
    "call_node", "work", "id, parent, name, module, file, line, device, is_users, loop_line",
    [](auto& c) {
      return std::tie(c.id, c.parent, c.name, c.module, c.file, c.line, c.device, c.is_users,
                      c.loop_line);
    }};

inline constexpr Table job{
    "job", "position",
    "size, id, chosen, node_type, program_build, may_read_clock, has_timed_regions", [](auto& j) {
      return std::tie(j.size, j.id, j.chosen, j.node_type, j.program_build, j.may_read_clock,
                      j.has_timed_regions);
    }};
inline constexpr Table rank{
    "rank", "position", "number, host, neighbours, gpu, mpi_seconds",
    [](auto& r) { return std::tie(r.number, r.host, r.neighbours, r.gpu, r.mpi_seconds); }};
inline constexpr Table rank_work{
    "rank_work", "kernel", "rank, seconds, flops",
    [](auto& entry) { return std::tie(entry.first, entry.second.seconds, entry.second.flops); }};
inline constexpr Table piece{
    "piece", "work", "kernel, first_offset, last_offset, file, line",
    [](auto& p) { return std::tie(p.kernel, p.first, p.last, p.file, p.line); }};
inline constexpr Table build{"build", "position", "module, id", key_and_value};

}  // namespace tables
}  // namespace rafter::store
