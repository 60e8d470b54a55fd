#include "counters/chips.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "counters/data_table.h"

namespace rafter::counters {

bool Chip::is(const std::string& id) const {
  return std::ranges::any_of(ids, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), id.c_str(), 0) == 0;
  });
}

std::vector<Chip> read_chips(const std::filesystem::path& table) {
  const std::map<std::string, Section> sections = read_data_table(table);
  std::vector<Chip> chips;
  for (auto [title, section] : sections) {
    if (!title.starts_with("chip.")) continue;
    Chip& chip = chips.emplace_back(Chip{title.substr(5), section["ids"]});
    if (!section["libpfm"].empty()) chip.libpfm_name = section["libpfm"].front();
    for (const std::string scope : {"core", "socket"}) {
      for (const std::string& line : section[scope]) {
        const std::vector<std::string_view> words = words_of(line, ": ");
        for (std::size_t word = 1; word < words.size(); ++word) {
          const auto set = sections.find(fmt::format("events.{}", words[word]));
          if (set == sections.end()) {
            throw Error(
                ExitStatus::bad_input,
                fmt::format("{}: [{}] names events that are not there", table.string(), title),
                fmt::format("add [events.{}]", words[word]));
          }
          for (const auto& [name, texts] : set->second) {
            chip.events.push_back({name, std::string(words[0]), texts.empty() ? "" : texts[0],
                                   texts.size() > 1 ? texts[1] : "", scope == "socket"});
          }
        }
      }
    }
  }
  std::ranges::stable_partition(chips, [](const Chip& chip) { return !chip.is("any other"); });
  return chips;
}

std::string chip_id(const std::string& cpuinfo) {
  std::map<std::string, std::string> fields;
  for (const std::string_view line : words_of(cpuinfo, "\n")) {
    const std::size_t colon = line.find(':');
    if (colon != line.npos)
      fields.try_emplace(key_of(line.substr(0, colon)), trimmed(line.substr(colon + 1)));
  }
  const auto number = [&](const char* key) { return std::strtol(fields[key].c_str(), nullptr, 0); };
  return fields.contains("cpu_part")
             ? fmt::format("arm-{:x}-{:x}", number("cpu_implementer"), number("cpu_part"))
             : fmt::format("{}-{:x}-{:02x}", fields["vendor_id"], number("cpu_family"),
                           number("model"));
}

}  // namespace rafter::counters
