// The SQLite database that rocprofv3 writes from ROCm 7 on, through the views that it defines.
#include "import/formats/database.h"
#include "import/formats/dispatches.h"
#include "import/formats/formats.h"

namespace rafter::import {
namespace {

Readings read_rocpd(Input& input) {
  Database database(input);
  bool has_counters = false;
  const bool has_view = database.each("SELECT 1 FROM counters_collection LIMIT 1",
                                      [&](Database::Row) { has_counters = true; });
  Dispatches dispatches(input, has_counters);
  const auto add = [&](Database::Row row) {
    if (row.text(0).empty()) return;
    dispatches.begin({row.text(0), row.text(1), row.text(2), row.text(3), row.text(4),
                      row.number(5), row.number(6)});
    if (has_counters) dispatches.add(dispatches.counter(row.text(7)), row.number(8));
  };
  const char* query =
      has_counters ? "SELECT kernel_name, agent_id, dispatch_id, start, end, grid_size, "
                     "workgroup_size, counter_name, value FROM counters_collection"
                   : "SELECT name, agent_abs_index, dispatch_id, start, end, grid_x * grid_y "
                     "* grid_z, workgroup_x * workgroup_y * workgroup_z FROM kernels";
  if (!database.each(query, add) && !has_view) {
    if (database.has_table("KERN") || database.has_table("A")) {
      input.fail("it looks like the database of the first rocprof",
                 "import the results.stats.csv, results.csv or results.json beside it");
    }
    input.fail("this SQLite database is neither rocprofv3's nor an export of Nsight Systems",
               "a profile of Rafter's own needs no import");
  }
  Reading reading = dispatches.finish();
  database.each("SELECT product_name FROM rocpd_info_agent WHERE type = 'GPU' LIMIT 1",
                [&](Database::Row row) {
                  for (Entry& entry : reading.entries) entry.machine.name = row.text(0);
                });
  return {std::move(reading)};
}

}  // namespace

const Format rocpd_format{"rocprof", nullptr, read_rocpd, sqlite_magic};

}  // namespace rafter::import
