#include "steps/cards.h"

#include <algorithm>
#include <cmath>

#include "base/install.h"
#include "base/text.h"
#include "counters/data_table.h"
#include "model/names.h"

namespace rafter::steps {
namespace {

std::optional<double> stated(const counters::Section& card, const std::string& key) {
  return card.contains(key) ? std::optional(std::stod(card.at(key).at(0))) : std::nullopt;
}

// The number of words that it was known by; 0 if it is another card, or only a slice of this one.
std::size_t likeness(const counters::Section& card, const Device& device,
                     std::optional<double> memory_bytes) {
  const std::string key = key_of(device.name);
  const std::vector<std::string_view> words = words_of(key, "_");
  const auto is_in_name = [&](std::string_view word) {
    return std::ranges::count(words, word) > 0;
  };
  if (is_in_name("mig") || is_in_name("laptop") ||
      (device.units && stated(card, "units") != *device.units))
    return 0;
  const auto gibibytes = stated(card, "gibibytes");
  const bool has_its_memory =
      gibibytes && memory_bytes && std::abs(*memory_bytes / (*gibibytes * (1 << 30)) - 1) < 0.1;
  if (key == "unknown_gpu" || key == "amd_radeon_graphics")
    return device.units && has_its_memory ? 1 : 0;
  if (gibibytes && memory_bytes && !has_its_memory) return 0;
  std::size_t most = 0;
  for (const std::string& name : card.at("names")) {
    if (std::ranges::all_of(words_of(name), is_in_name))
      most = std::max(most, words_of(name).size());
  }
  return most;
}

void add_unless_known(Device& device, Roof roof) {
  const bool is_known = std::ranges::any_of(device.roofs, [&](const Roof& other) {
    return other.kind == roof.kind && other.level == roof.level &&
           other.precision == roof.precision &&
           (other.operation == Operation::tile) == (roof.operation == Operation::tile);
  });
  roof.name += " (data sheet)";
  roof.threads = 0;
  roof.origin = data_sheet;
  if (!is_known) device.roofs.push_back(std::move(roof));
}

}  // namespace

void add_data_sheet(Device& device, std::optional<double> memory_bytes) {
  static const auto cards = counters::read_data_table(data_file("gpu/cards.toml"));
  const auto score = [&](const auto& card) { return likeness(card.second, device, memory_bytes); };
  const auto best = std::ranges::max_element(cards, {}, score);
  if (best == cards.end() || score(*best) == 0) return;
  for (const Precision precision :
       {Precision::fp64, Precision::fp32, Precision::tf32, Precision::fp16, Precision::bf16,
        Precision::fp8, Precision::int8}) {
    std::string title = name_of(precision);
    for (char& letter : title)
      letter = is_letter(letter) ? static_cast<char>(letter - 'a' + 'A') : letter;
    for (const auto& [key, unit, operation] :
         {std::tuple("", " FMA", Operation::fma), {"tensor_", " tensor", Operation::tile}}) {
      if (const auto peak = stated(best->second, key + std::string(name_of(precision))))
        add_unless_known(device, {.name = title + unit,
                                  .precision = precision,
                                  .operation = operation,
                                  .value = 1e12 * *peak});
    }
  }
  add_unless_known(device, {.name = "DRAM",
                            .kind = RoofKind::bandwidth,
                            .level = Level::dram,
                            .value = 1e9 * *stated(best->second, "dram")});
}

}  // namespace rafter::steps
