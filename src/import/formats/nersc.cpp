// The data.txt of NERSC's plotting script: roofs, and points that have rates but no times.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "import/formats/formats.h"
#include "model/names.h"

namespace rafter::import {
namespace {

// Between quotes, of which one may be missing; without any, between spaces.
std::vector<std::string> names_in(std::string_view text) {
  std::vector<std::string> names;
  const std::string_view quote = has(text, "'") ? "'" : has(text, "\"") ? "\"" : " \t";
  for (const std::string_view part : words_of(text, quote)) {
    if (!trimmed(part).empty()) names.emplace_back(trimmed(part));
  }
  return names;
}

struct Lists {
  std::map<std::string, std::vector<double>> numbers;
  std::map<std::string, std::vector<std::string>> names;
};

Lists read_lists(Input& input) {
  Lists lists;
  while (input.next()) {
    const std::string_view line = trimmed(input.line());
    const std::vector<std::string_view> words = words_of(line.substr(0, line.find('#')));
    if (words.empty()) continue;
    const std::string key = key_of(words[0]);
    if (key == "labels" || key.ends_with("_roof_names")) {
      const std::string_view rest = line.substr(words[0].size());
      if (!input.line_is_ended() && has(rest, "'") && std::ranges::count(rest, '\'') % 2 != 0 &&
          !rest.ends_with('\'')) {
        input.fail_truncated("its last name is not closed");
      }
      lists.names[key] = names_in(rest);
    } else if (key == "memroofs" || key == "comproofs" || key == "flops" || key == "ai" ||
               key.starts_with("ai_")) {
      std::vector<double>& numbers = lists.numbers[key] = {};
      for (std::size_t word = 1; word < words.size(); ++word) {
        numbers.push_back(input.number(words[word], fmt::format("{} {}", words[0], word)));
      }
    }
  }
  return lists;
}

Device device_of(const Input& input, Lists& lists) {
  Device device{.allowed_cpus = 0};
  for (const std::string kind : {"mem", "comp"}) {
    const std::vector<double>& values = lists.numbers[kind + "roofs"];
    const std::vector<std::string>& names = lists.names[kind + "_roof_names"];
    if (names.size() < values.size() || values.empty()) {
      input.fail(fmt::format("the file is truncated or mistyped: {0}roofs has {1} values, and "
                             "{0}_roof_names {2} names",
                             kind, values.size(), names.size()),
                 "give at least one roof of each kind, and a name for each");
    }
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (!(values[index] > 0)) continue;
      device.roofs.push_back(kind == "mem" ? bandwidth_roof(names[index], 1e9 * values[index])
                                           : compute_roof(names[index], 1e9 * values[index]));
    }
  }
  return device;
}

Readings read_nersc(Input& input) {
  Lists lists = read_lists(input);
  if (lists.numbers.empty()) return {};
  Reading reading{.adds_up = false};
  const Device& device = reading.devices[{}] = device_of(input, lists);
  // A bare "AI" is of the slowest memory.
  std::optional<Level> farthest;
  for (const Roof& roof : device.roofs) farthest = std::max(farthest, roof.level);
  const std::vector<double>& rates = lists.numbers["flops"];
  const std::vector<std::string>& labels = lists.names["labels"];
  for (std::size_t point = 0; point < rates.size(); ++point) {
    reading
        .add(input,
             {.name = point < labels.size() ? labels[point] : fmt::format("point {}", point + 1),
              .only_rates = true})
        .set("flops.any", 1e9 * rates[point], "FLOPS");
  }
  for (const auto& [key, intensities] : lists.numbers) {
    if (!key.starts_with("ai")) continue;
    if (intensities.size() != rates.size()) {
      input.fail(fmt::format("the file is truncated or mistyped: {} has {} values, and FLOPS {}",
                             in_quotes(key), intensities.size(), rates.size()),
                 "give one of each for every point");
    }
    const std::optional<Level> level =
        key == "ai" ? farthest.value_or(Level::dram) : bandwidth_roof(key, 0).level;
    if (!level)
      input.fail(fmt::format("{} names no level of memory", in_quotes(key)),
                 "use AI_L1, AI_L2, AI_L3, AI_HBM or AI_DRAM");
    for (std::size_t point = 0; point < rates.size(); ++point) {
      reading.entries[point].set(fmt::format("bytes.{}", name_of(*level)),
                                 1e9 * rates[point] / intensities[point], "FLOPS / AI");
    }
  }
  return {std::move(reading)};
}

Sign sign_of_nersc(std::string_view, std::string_view key) {
  return strong_if(key.starts_with("memroofs_") || key.starts_with("comproofs_"));
}

}  // namespace

const Format nersc_format{
    .name = "nersc", .sign_in = sign_of_nersc, .read = read_nersc, .has_comments = true};

}  // namespace rafter::import
