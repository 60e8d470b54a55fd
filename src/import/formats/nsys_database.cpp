// What `nsys export --type sqlite` writes, and `nsys stats` leaves beside a report.
#include <fmt/format.h>

#include <set>

#include "import/formats/database.h"
#include "import/formats/formats.h"
#include "import/formats/kernel_times.h"

namespace rafter::import {
namespace {

// CUDA numbers the GPUs in its own order, which only newer exports record.
std::string name_of_gpu(Database& database, std::string_view device) {
  for (const std::string& query :
       {std::string("SELECT name FROM TARGET_INFO_GPU"),
        std::string("SELECT name FROM TARGET_INFO_CUDA_GPU"),
        fmt::format("SELECT name FROM TARGET_INFO_GPU JOIN TARGET_INFO_CUDA_DEVICE ON gpuId = id "
                    "WHERE cudaId = {}",
                    device)}) {
    std::set<std::string> names;
    database.each(query.c_str(), [&](Database::Row row) { names.emplace(row.text(0)); });
    if (names.size() == 1) return *names.begin();
  }
  return "";
}

Readings read_nsys_database(Input& input) {
  Database database(input);
  KernelTimes times(input);
  std::map<std::string, std::string> gpus;
  database.each(
      "SELECT value, CAST(deviceId AS INTEGER), end - start, gridX || 'x' || gridY || 'x' || "
      "gridZ, blockX || 'x' || blockY || 'x' || blockZ FROM CUPTI_ACTIVITY_KIND_KERNEL LEFT JOIN "
      "StringIds ON id = demangledName",
      [&](Database::Row row) {
        if (row.text(0).empty()) input.fail("a kernel's name is missing", "export it again");
        const auto [gpu, added] = gpus.try_emplace(std::string(row.text(1)));
        if (added) gpu->second = name_of_gpu(database, gpu->first);
        times.add(row.text(0), gpu->second,
                  {std::string(row.text(3)), std::string(row.text(4)), 1, 1e-9 * row.number(2)},
                  "end - start");
      });
  if (times.is_empty()) {
    input.fail("this export of Nsight Systems has no GPU kernels",
               "record with 'nsys profile --trace cuda --cuda-graph-trace node', and check that "
               "nsys is as new as the driver");
  }
  Reading reading = times.finish();
  database.each("SELECT value FROM META_DATA_CAPTURE WHERE name = 'PROCESS_0:COMMAND'",
                [&](Database::Row row) { reading.command = row.text(0); });
  database.each("SELECT 1 FROM CUPTI_ACTIVITY_KIND_GRAPH_TRACE LIMIT 1", [&](Database::Row) {
    reading.adds_up = false;
    reading.warnings.push_back({"rows-missing",
                                "The kernels in CUDA graphs are missing. Record with 'nsys profile "
                                "--cuda-graph-trace node'."});
  });
  return {std::move(reading)};
}

bool is_nsys_database(const Input& input) { return Database(input).has_table("StringIds"); }

}  // namespace

const Format nsys_database_format{
    .name = "nsys", .read = read_nsys_database, .magic = sqlite_magic, .fits = is_nsys_database};

}  // namespace rafter::import
