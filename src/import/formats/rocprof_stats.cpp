// The statistics of rocprof and rocprofv3: their CSV files, and the table of --summary.
#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "import/formats/dispatches.h"
#include "import/formats/formats.h"
#include "import/formats/kernel_times.h"
#include "import/text/table.h"

namespace rafter::import {
namespace {

Column duration_in(const Header& header) {
  for (Column column = 0; column < header.size(); ++column) {
    const bool is_summary = header.has({"domain"}) && header.key(column).starts_with("duration_");
    if (is_summary || header.key(column) == "totaldurationns") return column;
  }
  return no_column;
}

std::optional<Header> statistics_header(std::string_view line, std::string_view key) {
  if (!has(key, "calls") || !has(key, "duration")) return std::nullopt;
  std::optional<Header> header = Header::of(line, {"calls"});
  return header && header->has({"name"}) && duration_in(*header) != no_column ? header
                                                                              : std::nullopt;
}

// The statistics of calls, and those of whole domains, have the header of the kernels' own.
bool is_call_or_domain(std::string_view name) {
  const bool is_domain = name.ends_with("_API") || name == "KERNEL_DISPATCH" ||
                         name.starts_with("MEMORY_") || name.starts_with("SCRATCH_MEMORY");
  return is_domain || name.starts_with("hsa_") ||
         (!has(name, "(") && !has(key_of(name), "kernel") &&
          std::ranges::any_of(Keys{"hip", "__hip", "nccl", "roctx"}, [&](std::string_view prefix) {
            return name.starts_with(prefix) && std::isupper(name.substr(prefix.size()).empty()
                                                                ? 0
                                                                : name[prefix.size()] & 0x7f) != 0;
          }));
}

Reading read_statistics_table(Input& input, const Header& header) {
  const Column duration = duration_in(header);
  const Column domain = header.find({"domain"});
  const std::string unit = domain == no_column ? "ns" : heading_of(header.name(duration)).unit;
  KernelTimes times(input);
  int calls = 0;
  int others = 0;
  for (Table table(input, header); table.next();) {
    const std::string_view name = table[header.find({"name"})];
    if (name.empty() || key_of(name) == "total") continue;
    const double seconds = input.seconds(table[duration], header.name(duration), unit);
    const Quantity share = split_quantity(table[header.find({"percentage", "percent_inc"})]);
    times.note_share(input.try_number(share.number, "Percentage").value_or(NAN), seconds);
    if (domain == no_column ? is_amd_transfer(name) : table[domain] != "KERNEL_DISPATCH") continue;
    ++(domain == no_column && is_call_or_domain(name) ? calls : others);
    times.add(amd_kernel_name(name), "",
              {.count = table.number(header.find({"calls"})), .seconds = seconds},
              header.name(duration));
  }
  // A program names its markers as it likes, so only their file's name gives them away.
  return calls >= others || input.name().ends_with("_api_stats.csv") ? Reading{} : times.finish();
}

Readings read_rocprof_statistics(Input& input) {
  Readings readings;
  while (input.next()) {
    const auto header = statistics_header(input.line(), key_of(input.line()));
    if (!header) continue;
    Reading reading = read_statistics_table(input, *header);
    if (!reading.entries.empty()) readings.push_back(std::move(reading));
  }
  if (readings.empty()) {
    input.fail("these statistics of rocprof have no kernel: they are empty, or of calls or copies",
               "import the file that ends in kernel_stats.csv, or results.stats.csv");
  }
  return readings;
}

Sign sign_of_rocprof_statistics(std::string_view line, std::string_view key) {
  return strong_if(statistics_header(line, key).has_value());
}

}  // namespace

const Format rocprof_stats_format{"rocprof", sign_of_rocprof_statistics, read_rocprof_statistics};

}  // namespace rafter::import
