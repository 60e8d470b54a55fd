#include "counters/units.h"

#include <fnmatch.h>

#include <algorithm>
#include <fstream>

#include "base/text.h"

namespace rafter::counters {
namespace {

std::uint64_t number_in(std::string_view text) {
  return std::strtoull(std::string(text).c_str(), nullptr, 0);
}

// "0-3,8" is 0, 1, 2, 3 and 8.
std::vector<int> numbers_in(std::string_view list) {
  std::vector<int> numbers;
  for (const std::string_view range : words_of(list, ",")) {
    const std::uint64_t last = number_in(range.substr(range.find('-') + 1));
    for (std::uint64_t number = number_in(range); number <= last; ++number)
      numbers.push_back(static_cast<int>(number));
  }
  return numbers;
}

}  // namespace

std::vector<Unit> Unit::all_called(const std::filesystem::path& root, const std::string& name) {
  std::vector<Unit> units;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(root, ignored)) {
    const std::string own = entry.path().filename();
    if (fnmatch(name.c_str(), own.c_str(), 0) == 0 ||
        (own.starts_with(name + "_") && all_digits(own.substr(name.size() + 1))))
      units.push_back(Unit(entry.path()));
  }
  std::ranges::sort(units, {}, &Unit::folder);
  return units;
}

std::string Unit::text_of(const std::string& file) const {
  std::string line;
  std::getline(std::ifstream(folder_ / file), line);
  return line;
}

std::vector<int> Unit::cpus() const { return numbers_in(text_of("cpus") + text_of("cpumask")); }

std::optional<Encoding> Unit::encode(const std::string& terms) const {
  Encoding encoding{static_cast<std::uint32_t>(number_in(text_of("type")))};
  std::string fields = terms;
  if (!has(terms, "=")) {
    fields = text_of("events/" + terms);
    if (const std::string scale = text_of("events/" + terms + ".scale"); !scale.empty())
      encoding.scale = std::stod(scale);
    if (text_of("events/" + terms + ".unit") == "MiB") encoding.scale *= (1 << 20) / 64.0;
  }
  if (fields.empty()) return std::nullopt;
  for (const std::string_view term : words_of(fields, ", ")) {
    const std::string name(term.substr(0, term.find('=')));
    std::uint64_t value = has(term, "=") ? number_in(term.substr(name.size() + 1)) : 1;
    if (name == "period") {
      encoding.period = std::max<std::uint64_t>(value, 1);
      continue;
    }
    // A field may be scattered: "config:0-7,32-35".
    const std::string format = name == "config" ? "config:0-63" : text_of("format/" + name);
    const std::size_t colon = format.find(':');
    if (colon == format.npos || colon == 0) return std::nullopt;
    std::uint64_t& word =
        encoding.config.at(is_digit(format[colon - 1]) ? format[colon - 1] - '0' : 0);
    for (const int bit : numbers_in(format.substr(colon + 1))) {
      word |= (value & 1) << bit;
      value >>= 1;
    }
    if (value != 0) return std::nullopt;
  }
  return encoding;
}

}  // namespace rafter::counters
