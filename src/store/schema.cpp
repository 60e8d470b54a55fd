#include "store/schema.h"

#include <fmt/format.h>

#include <array>

namespace rafter::store {
namespace {

// Step N turns version N into version N + 1, and a new file is made by taking every step. Users
// keep their profiles, so a released step never changes: append another.
constexpr std::array steps{R"sql(
CREATE TABLE work (
  id INTEGER PRIMARY KEY,
  seconds REAL, thread_seconds REAL, system_seconds REAL, waiting_seconds REAL,
  blocked_seconds REAL, page_faults REAL, samples REAL, instructions REAL, indirect_bytes REAL,
  flops_known INTEGER NOT NULL, -- if so, a precision with no row in work_flops is zero,
                                -- unless the method is 'imported' or 'counter'
  seconds_method TEXT, flops_method TEXT);
CREATE TABLE work_flops (
  work INTEGER NOT NULL REFERENCES work, precision TEXT NOT NULL, flops REAL NOT NULL);
CREATE TABLE work_bytes ( -- a level with no row is unknown
  work INTEGER NOT NULL REFERENCES work, level TEXT NOT NULL, bytes REAL NOT NULL);
CREATE TABLE work_bytes_method (
  work INTEGER NOT NULL REFERENCES work, level TEXT NOT NULL, method TEXT NOT NULL);
CREATE TABLE work_mix (
  work INTEGER NOT NULL REFERENCES work, operation TEXT NOT NULL, precision TEXT NOT NULL,
  bits INTEGER NOT NULL, instructions REAL NOT NULL,
  amount REAL NOT NULL); -- FLOPs, or bytes for loads and stores

CREATE TABLE run (
  work INTEGER NOT NULL REFERENCES work, -- of the whole program
  exit_status INTEGER, signal INTEGER, complete INTEGER NOT NULL, threads INTEGER,
  footprint_bytes REAL);
CREATE TABLE argument (position INTEGER PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE pass (position INTEGER PRIMARY KEY, name TEXT NOT NULL, seconds REAL NOT NULL);
CREATE TABLE warning (position INTEGER PRIMARY KEY, id TEXT NOT NULL, text TEXT NOT NULL);

CREATE TABLE device (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL, kind TEXT NOT NULL, allowed_cpus INTEGER NOT NULL);
CREATE TABLE cache (
  device INTEGER NOT NULL REFERENCES device, level TEXT NOT NULL, size_bytes INTEGER NOT NULL,
  ways INTEGER NOT NULL, line_bytes INTEGER NOT NULL);
CREATE TABLE roof (
  device INTEGER NOT NULL REFERENCES device, name TEXT NOT NULL, kind TEXT NOT NULL,
  precision TEXT, level TEXT, operation TEXT, bits INTEGER NOT NULL, threads INTEGER NOT NULL,
  value REAL NOT NULL); -- FLOP/s or byte/s, of all the threads together
CREATE TABLE latency (
  device INTEGER NOT NULL REFERENCES device, level TEXT NOT NULL, seconds REAL NOT NULL);

CREATE TABLE kernel (
  id INTEGER PRIMARY KEY, parent INTEGER REFERENCES kernel,
  work INTEGER NOT NULL REFERENCES work, -- without its children
  kind TEXT NOT NULL, name TEXT NOT NULL, device INTEGER NOT NULL, module TEXT, file TEXT,
  line INTEGER, threads INTEGER, calls REAL, trips REAL,
  joinable INTEGER NOT NULL); -- 0 if its seconds and its counts are of different work
CREATE TABLE source_line (
  kernel INTEGER NOT NULL REFERENCES kernel, file TEXT NOT NULL, line INTEGER NOT NULL,
  text TEXT, seconds REAL);
CREATE TABLE assembly_line (
  kernel INTEGER NOT NULL REFERENCES kernel, file_offset INTEGER NOT NULL, text TEXT NOT NULL,
  executions REAL, seconds REAL);
CREATE TABLE call_node (
  id INTEGER PRIMARY KEY, parent INTEGER REFERENCES call_node,
  work INTEGER NOT NULL REFERENCES work, -- without its callees
  name TEXT NOT NULL, module TEXT, file TEXT, line INTEGER);
)sql",
                           R"sql(
ALTER TABLE work ADD cycles REAL;
ALTER TABLE work ADD lane_instructions REAL;
ALTER TABLE work ADD joules REAL;
ALTER TABLE work ADD only_rates INTEGER NOT NULL DEFAULT 0; -- FLOPs and bytes are of one second
ALTER TABLE device ADD units INTEGER;
ALTER TABLE device ADD clock_hz REAL;
ALTER TABLE roof ADD origin TEXT;
ALTER TABLE roof ADD specified INTEGER NOT NULL DEFAULT 0;
CREATE TABLE import (position INTEGER PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE origin ( -- kernel 0 is the total, here and in counter
  kernel INTEGER NOT NULL, figure TEXT NOT NULL, file TEXT NOT NULL, formula TEXT NOT NULL,
  socket_wide INTEGER NOT NULL);
CREATE TABLE counter (kernel INTEGER NOT NULL, name TEXT NOT NULL, value REAL NOT NULL);
CREATE TABLE parameter (
  kernel INTEGER NOT NULL REFERENCES kernel, name TEXT NOT NULL, value TEXT NOT NULL);
CREATE TABLE launches (
  kernel INTEGER NOT NULL REFERENCES kernel, grid TEXT NOT NULL, block TEXT NOT NULL,
  count REAL NOT NULL, seconds REAL);
)sql",
                           R"sql(
ALTER TABLE work ADD busiest_instructions REAL;
ALTER TABLE work ADD loads REAL;
ALTER TABLE work ADD l1_misses REAL;
ALTER TABLE work ADD l2_misses REAL;
ALTER TABLE work ADD l3_misses REAL;
ALTER TABLE work ADD sampled_loads REAL;
ALTER TABLE work ADD sampled_load_cycles REAL;
ALTER TABLE kernel ADD compiler TEXT;
ALTER TABLE kernel ADD is_users INTEGER NOT NULL DEFAULT 0;
ALTER TABLE kernel ADD unoptimised INTEGER NOT NULL DEFAULT 0;
ALTER TABLE kernel ADD sse_only INTEGER NOT NULL DEFAULT 0;
ALTER TABLE kernel ADD calls_functions INTEGER NOT NULL DEFAULT 0;
ALTER TABLE kernel ADD carry TEXT NOT NULL DEFAULT 'nothing';
ALTER TABLE device ADD launch_seconds REAL;
ALTER TABLE source_line ADD fp64_instructions REAL;
ALTER TABLE source_line ADD idle_lanes REAL;
ALTER TABLE call_node ADD device INTEGER NOT NULL DEFAULT 0;
CREATE TABLE node_link (
  device INTEGER NOT NULL REFERENCES device, from_node INTEGER NOT NULL, to_node INTEGER NOT NULL,
  bandwidth REAL NOT NULL, latency_seconds REAL NOT NULL);
CREATE TABLE cpu_node (
  device INTEGER NOT NULL REFERENCES device, cpu INTEGER NOT NULL, node INTEGER NOT NULL);
CREATE TABLE object (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL, kind TEXT NOT NULL, module TEXT, file TEXT,
  line INTEGER, size_bytes REAL, allocations REAL, allocated_bytes REAL, host_name TEXT);
CREATE TABLE object_node (
  object INTEGER NOT NULL REFERENCES object, node INTEGER NOT NULL, share REAL NOT NULL);
CREATE TABLE object_use (
  kernel INTEGER NOT NULL REFERENCES kernel, object INTEGER NOT NULL REFERENCES object,
  loaded_bytes REAL NOT NULL, stored_bytes REAL NOT NULL, l2_bytes REAL NOT NULL,
  l3_bytes REAL NOT NULL, dram_bytes REAL NOT NULL, pattern TEXT NOT NULL,
  stride_bytes INTEGER NOT NULL, contended_bytes REAL NOT NULL, remote_bytes REAL, sectors REAL,
  ideal_sectors REAL, wavefronts REAL, ideal_wavefronts REAL, stall_share REAL, blame_share REAL,
  uniform_bytes REAL NOT NULL, accumulated_bytes REAL NOT NULL, file TEXT, line INTEGER);
CREATE TABLE thread_traffic (
  position INTEGER PRIMARY KEY, dram_bytes REAL NOT NULL, remote_bytes REAL);
CREATE TABLE window (
  work INTEGER NOT NULL REFERENCES work, thread INTEGER NOT NULL, start_seconds REAL NOT NULL,
  end_seconds REAL NOT NULL);
CREATE TABLE window_kernel ( -- `position` counts the rows of window from 0
  position INTEGER NOT NULL, kernel INTEGER NOT NULL REFERENCES kernel, instructions REAL NOT NULL);
)sql",
                           R"sql(
ALTER TABLE device ADD issue_width REAL;
ALTER TABLE device ADD saturation_bytes REAL;

-- These three hold conclusions, for the views. Rafter never reads them back.
CREATE TABLE sum (scope TEXT NOT NULL, of INTEGER,
  seconds REAL, thread_seconds REAL, system_seconds REAL, waiting_seconds REAL, page_faults
  REAL, instructions REAL, cycles REAL, joules REAL, flops REAL, precision TEXT,
  flops_per_second REAL, instructions_per_second REAL, vectorised REAL, bytes_L1 REAL, bytes_L2
  REAL, bytes_L3 REAL, bytes_HBM REAL, bytes_DRAM REAL, latency_seconds REAL, bound TEXT,
  headroom REAL, mix_headroom REAL);
CREATE TABLE moment (
  id INTEGER PRIMARY KEY, thread INTEGER, start_seconds REAL, end_seconds REAL, phase INTEGER);
CREATE TABLE advice (
  id TEXT, kernel INTEGER, object TEXT, file TEXT, line INTEGER, saves_seconds REAL, text TEXT);

CREATE VIEW kernel_sum AS SELECT
  scope, k.id, parent, name, kind, device, module, file, line, threads, calls, trips,
  seconds, thread_seconds, system_seconds, waiting_seconds, page_faults, instructions, cycles,
  joules, flops, precision, flops_per_second, instructions_per_second, vectorised, bytes_L1,
  bytes_L2, bytes_L3, bytes_HBM, bytes_DRAM, latency_seconds, bound, headroom, mix_headroom
  FROM sum JOIN kernel k ON k.id = sum.of WHERE scope IN ('kernel', 'row') ORDER BY sum.rowid;
CREATE VIEW kernels AS SELECT *,
  (SELECT seconds FROM work WHERE id = (SELECT work FROM kernel WHERE id = s.id)) AS self_seconds
  FROM kernel_sum s WHERE scope = 'kernel';
CREATE VIEW hot AS SELECT * FROM kernel_sum WHERE scope = 'row';
CREATE VIEW total AS SELECT
  seconds, thread_seconds, system_seconds, waiting_seconds, page_faults, instructions, cycles,
  joules, flops, precision, flops_per_second, instructions_per_second, vectorised, bytes_L1,
  bytes_L2, bytes_L3, bytes_HBM, bytes_DRAM, latency_seconds, bound, headroom, mix_headroom
  FROM sum WHERE scope = 'total';
CREATE VIEW timeline AS SELECT thread, start_seconds, end_seconds, phase,
  seconds, thread_seconds, system_seconds, waiting_seconds, page_faults, instructions, cycles,
  joules, flops, precision, flops_per_second, instructions_per_second, vectorised, bytes_L1,
  bytes_L2, bytes_L3, bytes_HBM, bytes_DRAM, latency_seconds, bound, headroom, mix_headroom
  FROM sum JOIN moment ON id = sum.of WHERE scope = 'window';
CREATE VIEW objects AS SELECT
  id + 1 AS id, name, kind, size_bytes AS size, file, line, allocations, allocated_bytes FROM object;
CREATE VIEW kernel_objects AS SELECT
  kernel, object + 1 AS object, name, loaded_bytes + stored_bytes AS bytes_L1,
  iif(on_host, l2_bytes, NULL) AS bytes_L2, iif(on_host, l3_bytes, NULL) AS bytes_L3,
  iif(on_host, dram_bytes, NULL) AS bytes_DRAM, nullif(pattern, 'unknown') AS pattern,
  nullif(stride_bytes, 0) AS stride_bytes, sectors, ideal_sectors, stall_share, blame_share
  FROM object_use JOIN (SELECT id, name, kind NOT IN ('device', 'shared', 'local') AS on_host FROM object)
  ON id = object;
CREATE VIEW mix AS SELECT k.id AS kernel, operation, precision, bits, instructions, amount
  FROM work_mix JOIN kernel k USING (work);
CREATE VIEW counters AS SELECT nullif(kernel, 0) AS kernel, name, value FROM counter;
CREATE VIEW parameters AS SELECT kernel, name, value FROM parameter;
CREATE VIEW devices AS SELECT
  id, name, kind, units, clock_hz AS clock, issue_width, launch_seconds, saturation_bytes FROM device;
CREATE VIEW roofs AS SELECT device, name, kind, precision, level, threads, value FROM roof;
CREATE VIEW warnings AS SELECT id, text FROM warning;
)sql",
                           R"sql(
ALTER TABLE device ADD copies INTEGER NOT NULL DEFAULT 1;
ALTER TABLE device ADD crowding REAL NOT NULL DEFAULT 1;
CREATE TABLE job (
  position INTEGER PRIMARY KEY, size INTEGER, id TEXT, chosen TEXT, node_type TEXT NOT NULL,
  program_build TEXT NOT NULL);
CREATE TABLE rank (
  position INTEGER PRIMARY KEY, number INTEGER NOT NULL, host TEXT NOT NULL,
  neighbours INTEGER NOT NULL, gpu TEXT, mpi_seconds REAL);
CREATE TABLE rank_work ( -- without the kernel's children; a rank with no row did none of it
  kernel INTEGER NOT NULL REFERENCES kernel, rank INTEGER NOT NULL, seconds REAL NOT NULL,
  flops REAL NOT NULL);
CREATE TABLE piece ( -- `work` is -1 where it has no time
  work INTEGER NOT NULL, kernel INTEGER NOT NULL REFERENCES kernel, first_offset INTEGER NOT NULL,
  last_offset INTEGER NOT NULL, file TEXT, line INTEGER);
CREATE TABLE build (position INTEGER PRIMARY KEY, module TEXT NOT NULL, id TEXT NOT NULL);

-- Conclusions.
CREATE TABLE rank_sum (rank INTEGER, host TEXT, gpu TEXT, seconds REAL, mpi_seconds REAL, flops REAL);
CREATE TABLE rank_spread (
  kernel INTEGER, min_seconds REAL, mean_seconds REAL, max_seconds REAL, imbalance REAL,
  slowest_rank INTEGER, min_flops REAL, mean_flops REAL, max_flops REAL);
CREATE VIEW ranks AS SELECT * FROM rank_sum;
CREATE VIEW kernel_ranks AS SELECT * FROM rank_spread;
)sql",
                           R"sql(
ALTER TABLE work ADD doubtful_seconds REAL;
ALTER TABLE cache ADD victim INTEGER NOT NULL DEFAULT 0;
ALTER TABLE job ADD may_read_clock INTEGER NOT NULL DEFAULT 1;
ALTER TABLE job ADD has_timed_regions INTEGER NOT NULL DEFAULT 1;
ALTER TABLE launches ADD spread REAL;
CREATE TABLE launch_work ( -- `position` is among the kernel's rows of `launches`
  work INTEGER NOT NULL REFERENCES work, kernel INTEGER NOT NULL REFERENCES kernel,
  position INTEGER NOT NULL);
CREATE TABLE work_estimate ( -- from bursts; work_bytes has the level only if the error is small
  work INTEGER NOT NULL REFERENCES work, level TEXT NOT NULL, bytes REAL NOT NULL,
  error REAL NOT NULL);
CREATE TABLE stream_slice (
  kernel INTEGER NOT NULL REFERENCES kernel, process INTEGER NOT NULL, stream INTEGER NOT NULL,
  start_seconds REAL NOT NULL, end_seconds REAL NOT NULL, launches REAL NOT NULL,
  busy_seconds REAL NOT NULL);
CREATE TABLE operator_row (
  kernel INTEGER NOT NULL REFERENCES kernel, kind TEXT NOT NULL, shapes TEXT NOT NULL, lack TEXT,
  batch REAL, odd_width REAL, fusable_seconds REAL, group_size REAL, message_bytes REAL,
  bus_bytes REAL, least_seconds REAL);
CREATE TABLE launched (
  operator INTEGER NOT NULL REFERENCES kernel, kernel INTEGER NOT NULL REFERENCES kernel,
  launches REAL, seconds REAL);
CREATE TABLE gpu (
  id INTEGER PRIMARY KEY, device INTEGER NOT NULL REFERENCES device, number INTEGER NOT NULL,
  process INTEGER NOT NULL, rank INTEGER);
CREATE TABLE gpu_period ( -- the last seven are seconds that do not overlap
  work INTEGER NOT NULL REFERENCES work, gpu INTEGER NOT NULL REFERENCES gpu,
  is_usual INTEGER NOT NULL, launches REAL, communication_seconds REAL, kernel_seconds REAL,
  computing REAL, communicating REAL, copying REAL, launch REAL, host REAL, sync REAL, other REAL);
CREATE TABLE gpu_steps (
  gpu INTEGER NOT NULL REFERENCES gpu, sign TEXT NOT NULL, count INTEGER NOT NULL,
  warm_up_seconds REAL, least_seconds REAL, most_seconds REAL);
CREATE TABLE idle_place (
  gpu INTEGER NOT NULL REFERENCES gpu, cause TEXT NOT NULL, name TEXT NOT NULL, file TEXT,
  line INTEGER, gaps REAL, seconds REAL);
CREATE TABLE gpu_gap ( -- `place` counts the GPU's rows of idle_place from 0
  gpu INTEGER NOT NULL REFERENCES gpu, start_seconds REAL, end_seconds REAL, cause TEXT NOT NULL,
  place INTEGER);
CREATE TABLE collective_call (gpu INTEGER NOT NULL REFERENCES gpu, series TEXT NOT NULL, seconds REAL);
CREATE VIEW operators AS SELECT
  kernel, kind AS class, nullif(shapes, '') AS shapes, lack AS lacks, group_size, message_bytes
  FROM operator_row;
CREATE VIEW gpus AS SELECT
  device, number, rank, computing + communicating + copying AS busy_seconds,
  launch + host + sync + other AS idle_seconds, computing, communicating, copying, launch, host,
  sync, other
  FROM gpu JOIN gpu_period ON gpu = id WHERE NOT is_usual;

ALTER TABLE run ADD window_start REAL;
ALTER TABLE run ADD window_end REAL;
ALTER TABLE work ADD branches REAL;
ALTER TABLE work ADD integer_operations REAL;
ALTER TABLE kernel ADD carried_trips INTEGER;
ALTER TABLE kernel ADD stores_indirectly INTEGER NOT NULL DEFAULT 0;
ALTER TABLE kernel ADD busiest_unit TEXT;
ALTER TABLE kernel ADD caller TEXT;
ALTER TABLE kernel ADD loop_line INTEGER;
ALTER TABLE kernel ADD instance TEXT;
ALTER TABLE call_node ADD is_users INTEGER NOT NULL DEFAULT 0;
ALTER TABLE call_node ADD loop_line INTEGER;
ALTER TABLE kernel ADD statement TEXT;
ALTER TABLE source_line ADD flops REAL;
ALTER TABLE source_line ADD bytes REAL;
ALTER TABLE source_line ADD misses REAL;
ALTER TABLE source_line ADD mispredictions REAL;
ALTER TABLE assembly_line ADD flops REAL;
ALTER TABLE assembly_line ADD bytes REAL;
ALTER TABLE assembly_line ADD misses REAL;
ALTER TABLE assembly_line ADD mispredictions REAL;
CREATE TABLE work_model ( -- of the `instructions` that paths went through
  work INTEGER NOT NULL REFERENCES work, instructions REAL, mispredictions REAL, tlb_misses REAL,
  misses REAL, huge_misses REAL,
  -- thread seconds, with each limit lifted and with none
  no_instructions REAL, no_divider REAL, no_chain REAL, no_branches REAL, no_l2 REAL, no_l3 REAL,
  no_dram REAL, no_latency REAL, no_tlb REAL, no_core REAL, no_memory REAL, as_it_is REAL,
  wasted_l2 REAL, wasted_l3 REAL, wasted_dram REAL);
CREATE TABLE core (
  device INTEGER NOT NULL REFERENCES device, misprediction_cycles REAL, forwarding_cycles REAL,
  vector_forwarding_cycles REAL, conversion_cycles REAL, memory_seconds REAL,
  near_walk_seconds REAL, far_walk_seconds REAL, misses_in_flight REAL, walks_in_flight REAL,
  l2_read_rate REAL, l3_read_rate REAL, dram_read_rate REAL);
CREATE TABLE culprit (
  kernel INTEGER NOT NULL REFERENCES kernel, cause TEXT NOT NULL, file TEXT NOT NULL,
  line INTEGER NOT NULL, thread_seconds REAL, executions REAL, mispredictions REAL);

-- Conclusions.
ALTER TABLE sum ADD modelled_seconds REAL;
ALTER TABLE sum ADD cause TEXT;
ALTER TABLE sum ADD branches REAL;
ALTER TABLE sum ADD mispredictions REAL;
ALTER TABLE sum ADD tlb_misses REAL;
ALTER TABLE sum ADD integer_operations REAL;
CREATE TABLE share (scope TEXT NOT NULL, of INTEGER, cause TEXT NOT NULL, seconds REAL);
CREATE VIEW account AS SELECT scope, of AS kernel, cause, seconds FROM share;
DROP VIEW kernels;
DROP VIEW hot;
DROP VIEW total;
DROP VIEW kernel_sum;
CREATE VIEW kernel_sum AS SELECT
  scope, k.id, parent, name, kind, device, module, file, line, threads, calls, trips,
  seconds, thread_seconds, system_seconds, waiting_seconds, page_faults, instructions, cycles,
  joules, flops, precision, flops_per_second, instructions_per_second, vectorised, bytes_L1,
  bytes_L2, bytes_L3, bytes_HBM, bytes_DRAM, latency_seconds, bound, headroom, mix_headroom,
  iif(scope = 'kernel', (SELECT seconds FROM work WHERE id = k.work), NULL) AS self_seconds,
  modelled_seconds, cause, branches, mispredictions, tlb_misses, integer_operations, caller
  FROM sum JOIN kernel k ON k.id = sum.of WHERE scope IN ('kernel', 'row') ORDER BY sum.rowid;
CREATE VIEW kernels AS SELECT * FROM kernel_sum WHERE scope = 'kernel';
CREATE VIEW hot AS SELECT
  scope, id, parent, name, kind, device, module, file, line, threads, calls, trips,
  seconds, thread_seconds, system_seconds, waiting_seconds, page_faults, instructions, cycles,
  joules, flops, precision, flops_per_second, instructions_per_second, vectorised, bytes_L1,
  bytes_L2, bytes_L3, bytes_HBM, bytes_DRAM, latency_seconds, bound, headroom, mix_headroom,
  modelled_seconds, cause, branches, mispredictions, tlb_misses, integer_operations, caller
  FROM kernel_sum WHERE scope = 'row';
CREATE VIEW total AS SELECT
  seconds, thread_seconds, system_seconds, waiting_seconds, page_faults, instructions, cycles,
  joules, flops, precision, flops_per_second, instructions_per_second, vectorised, bytes_L1,
  bytes_L2, bytes_L3, bytes_HBM, bytes_DRAM, latency_seconds, bound, headroom, mix_headroom,
  modelled_seconds, cause, branches, mispredictions, tlb_misses, integer_operations
  FROM sum WHERE scope = 'total';
)sql"};

}  // namespace

int current_version() { return static_cast<int>(steps.size()); }

void migrate(Database& database, int version) {
  for (; version < current_version(); ++version) {
    database.execute(steps.at(version));
    database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                 application_id, version + 1));
  }
}

}  // namespace rafter::store
