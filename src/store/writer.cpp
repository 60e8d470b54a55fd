#include <fmt/format.h>

#include <map>

#include "store/schema.h"
#include "store/store.h"

namespace rafter::store {
namespace {

class Writer {
 public:
  explicit Writer(Database& database) : database_(database) {}

  void add_profile(const Profile& profile) {
    add(tables::run, profile.run, add_work(profile.total));
    add_in_order(tables::argument, profile.run.command);
    add_in_order(tables::pass, profile.run.passes);
    add_in_order(tables::warning, profile.warnings);
    add_in_order(tables::imports, profile.imports);
    add_evidence(profile.evidence, 0);
    add_in_order(tables::device, profile.devices);
    for (int id = 0; const Device& device : profile.devices) {
      add_all(tables::cache, device.caches, id);
      add_all(tables::roof, device.roofs, id);
      if (device.core) add(tables::core, *device.core, id);
      add_all(tables::node_link, device.links, id);
      add_all(tables::cpu_node, device.node_of_cpu, id);
      add_all(tables::latency, device.latencies, id++);
    }
    for (const Kernel& kernel : profile.kernels) {
      add(tables::kernel, kernel, add_work(kernel.self));
      add_all(tables::source_line, kernel.source, kernel.id);
      add_all(tables::assembly_line, kernel.assembly, kernel.id);
      add_all(tables::parameter, kernel.parameters, kernel.id);
      add_all(tables::launches, kernel.launches, kernel.id);
      for (int position = 0; const Launches& launches : kernel.launches) {
        if (launches.work)
          add(tables::launch_work, std::pair(kernel.id, position), add_work(*launches.work));
        ++position;
      }
      add_evidence(kernel.evidence, kernel.id);
      add_all(tables::object_use, kernel.uses, kernel.id);
      add_all(tables::culprit, kernel.culprits, kernel.id);
      add_all(tables::rank_work, kernel.ranks, kernel.id);
      add_all(tables::stream_slice, kernel.slices, kernel.id);
      if (kernel.op) add(tables::operator_row, *kernel.op, kernel.id);
      if (kernel.op) add_all(tables::launched, kernel.op->launched, kernel.id);
    }
    for (int id = 0; const GpuTime& gpu : profile.gpus) add_gpu(gpu, id++);
    add_in_order(tables::object, profile.objects);
    for (int id = 0; const DataObject& object : profile.objects)
      add_all(tables::object_node, object.share_by_node, id++);
    add_in_order(tables::thread_traffic, profile.threads);
    for (int position = 0; const Window& window : profile.timeline) {
      add(tables::window, window, add_work(window.work));
      add_all(tables::window_kernel, window.instructions, position++);
    }
    for (const CallNode& node : profile.callers) add(tables::call_node, node, add_work(node.self));
    add(tables::job, profile.job, 0);
    add_in_order(tables::rank, profile.job.ranks);
    add_in_order(tables::build, profile.builds);
    for (const Piece& piece : profile.pieces)
      add(tables::piece, piece, piece.time ? add_work(*piece.time) : -1);
  }

 private:
  void add_gpu(const GpuTime& gpu, int id) {
    add(tables::gpu, gpu, id);
    add(tables::gpu_period, std::tuple(id, false, gpu.whole), add_work(gpu.whole.work));
    add(tables::gpu_period, std::tuple(id, true, gpu.usual), add_work(gpu.usual.work));
    if (gpu.steps) add(tables::gpu_steps, *gpu.steps, id);
    add_all(tables::idle_place, gpu.places, id);
    add_all(tables::gpu_gap, gpu.gaps, id);
    add_all(tables::collective_call, gpu.collectives, id);
  }

  void add_evidence(const Evidence& evidence, int kernel) {
    add_all(tables::origin, evidence.origins, kernel);
    add_all(tables::counter, evidence.counters, kernel);
  }

  int add_work(const Work& work) {
    const int id = works_++;
    add(tables::work, work, id, work.flops.has_value());
    if (work.flops) add_all(tables::work_flops, *work.flops, id);
    add_all(tables::work_bytes, work.bytes, id);
    add_all(tables::work_estimate, work.estimates, id);
    add_all(tables::bytes_method, work.method.bytes, id);
    if (work.modelled) add(tables::work_model, *work.modelled, id);
    add_all(tables::work_mix, work.mix, id);
    return id;
  }

  void add(const auto& table, const auto& row, auto... keys) {
    const auto values = std::tuple_cat(std::tuple(keys...), table.fields(row));
    insertion(table.name, table.keys, table.columns, std::tuple_size_v<decltype(values)>)
        .run(values);
  }
  void add_all(const auto& table, const auto& rows, int owner) {
    for (const auto& row : rows) add(table, row, owner);
  }
  void add_in_order(const auto& table, const auto& rows) {
    for (int position = 0; const auto& row : rows) add(table, row, position++);
  }

  Statement& insertion(std::string_view table, const char* keys, const char* columns,
                       std::size_t count) {
    if (const auto found = insertions_.find(table); found != insertions_.end()) {
      return found->second;
    }
    const std::string sql = fmt::format("INSERT INTO {} ({}, {}) VALUES ({})", table, keys, columns,
                                        fmt::join(std::string(count, '?'), ", "));
    return insertions_.try_emplace(table, database_, sql).first->second;
  }

  Database& database_;
  std::map<std::string_view, Statement> insertions_;
  int works_ = 0;
};

}  // namespace

Database database_of(const Profile& profile, const std::vector<Grid>& conclusions) {
  Database database;
  database.execute("BEGIN");
  migrate(database, 0);
  Writer(database).add_profile(profile);
  for (const Grid& grid : conclusions) {
    if (grid.rows.empty()) continue;
    Statement insertion(database,
                        fmt::format("INSERT INTO {} VALUES ({})", grid.title,
                                    fmt::join(std::string(grid.rows[0].size(), '?'), ", ")));
    for (const std::vector<Datum>& row : grid.rows) insertion.run(std::tie(row));
  }
  database.execute("COMMIT");
  return database;
}

void write_profile(const Profile& profile, const OutputFile& output,
                   const std::vector<Grid>& conclusions) {
  output.write(database_of(profile, conclusions).image());
}

}  // namespace rafter::store
