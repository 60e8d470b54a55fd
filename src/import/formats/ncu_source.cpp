#include "import/formats/ncu_source.h"

#include <cmath>
#include <cstdlib>

#include "base/text.h"
#include "import/text/cells.h"

namespace rafter::import {
namespace {

using sass::Measured;

constexpr std::size_t longest_listing = 1 << 20;

void add_row(const Cells& cells, const std::map<std::string, std::size_t>& columns, Measured& sum) {
  const auto figure = [&](const char* key) -> std::optional<double> {
    const auto column = columns.find(key);
    const Numeral numeral = read_numeral(column == columns.end() ? "" : cells[column->second]);
    return numeral.kind == Numeral::Kind::number ? std::optional(numeral.value) : std::nullopt;
  };
  for (const auto& [key, member] :
       {std::pair("instructions_executed", &Measured::executions),
        {"thread_instructions_executed", &Measured::threads},
        {"predicated_on_thread_instructions_executed", &Measured::active},
        {"samples", &Measured::samples},
        {"stall_long_sb", &Measured::far_stalls},
        {"stall_short_sb", &Measured::near_stalls},
        {"stall_lg", &Measured::queue_stalls},
        {"stall_mio", &Measured::queue_stalls}}) {
    sum.*member += figure(key).value_or(0);
  }
  for (const auto& [key, member] :
       {std::pair("l2_theoretical_sectors_global", &Measured::sectors),
        {"l2_theoretical_sectors_global_ideal", &Measured::ideal_sectors},
        {"l1_wavefronts_shared", &Measured::wavefronts},
        {"l1_wavefronts_shared_ideal", &Measured::ideal_wavefronts}}) {
    if (const auto value = figure(key)) sum.*member = (sum.*member).value_or(0) + *value;
  }
}

}  // namespace

std::map<std::string, sass::Listing> read_listings(Input& input) {
  std::map<std::string, sass::Listing> listings;
  sass::Listing* listing = nullptr;
  std::uint64_t start = 0;
  std::map<std::string, std::size_t> columns;
  for (Cells cells; input.next();) {
    cells.split(input.line(), ',');
    if (cells[0] == "Kernel Name") {
      listing = &listings[std::string(cells[1])];
      start = 0;
    } else if (cells[0] == "Address") {
      columns.clear();
      for (std::size_t column = 0; column < cells.size(); ++column)
        columns.try_emplace(key_of(cells[column]), column);
    } else if (listing != nullptr && cells[0].starts_with("0x") &&
               columns.contains("predicated_on_thread_instructions_executed")) {
      const std::uint64_t address = std::strtoull(std::string(cells[0]).c_str(), nullptr, 16);
      if (start == 0) start = address;
      if (listing->instructions.empty()) listing->start = address;
      // A function that was linked separately lies elsewhere.
      const std::uint64_t index = (address - start) / sass::instruction_bytes;
      if (index > listing->instructions.size() || index >= longest_listing) continue;
      if (index == listing->instructions.size())
        listing->instructions.push_back({std::string(cells[1])});
      add_row(cells, columns, listing->instructions[index]);
    }
  }
  std::erase_if(listings, [](const auto& entry) { return entry.second.instructions.empty(); });
  return listings;
}

// This page is no CSV: the quotes in a line of source are left as they are.
sass::Sources read_sources(Input& input) {
  sass::Sources sources;
  std::vector<std::string>* lines = nullptr;
  while (input.next()) {
    const std::string_view line = input.line();
    const std::size_t comma = line.find("\",\"");
    if (comma == std::string_view::npos || comma == 0) continue;
    const std::string_view first = line.substr(1, comma - 1);
    std::string_view second = line.substr(comma + 3);
    if (second.ends_with('"')) second.remove_suffix(1);
    if (first == "File Name" || first == "File Path") lines = &sources[std::string(second)];
    if (lines != nullptr && first == std::to_string(lines->size() + 1)) lines->emplace_back(second);
  }
  return sources;
}

}  // namespace rafter::import
