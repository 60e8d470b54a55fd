#include "import/formats/read.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/scratch_file.h"
#include "base/terminal.h"
#include "base/text.h"
#include "import/formats/formats.h"
#include "import/formats/unknown.h"

namespace rafter::import {
namespace {

// How much of a program's own output may come before a tool's.
constexpr std::uint64_t longest_preamble = 64 << 20;
// After a weak sign, a strong one is looked for only so far.
constexpr std::uint64_t longest_doubt = 4 << 20;

constexpr std::size_t most_ranks = 256;

const std::array formats{
    &ncu_format,     &ncu_report_format,    &nsys_format,    &nsys_database_format, &nvprof_format,
    &rocprof_format, &rocprof_stats_format, &rocpd_format,   &trace_format,         &likwid_format,
    &sde_format,     &vtune_format,         &advisor_format, &table_format,         &perf_format,
    &ert_format,     &nersc_format};

struct Recognised {
  const Format* format = nullptr;
  Margin margin;
  Sign sign = Sign::none;
  bool has_ranks = false;
};

// The first strong sign in the line, or else the first weak one.
Recognised recognise_line(std::string_view line, const std::optional<std::string>& name) {
  Recognised best;
  for (const Margin& margin : Margin::all_of(line)) {
    const Margin::Line bare = margin.strip(line);
    const std::string key = key_of(bare.text);
    if (key.empty()) continue;
    for (const Format* format : formats) {
      if (format->sign_in == nullptr || (name && name != format->name)) continue;
      const Sign sign = format->sign_in(bare.text, key);
      if (margin.is_comment() && (sign == Sign::weak || format->has_comments)) continue;
      if (sign > best.sign) best = {format, margin, sign, !bare.rank.empty()};
      if (sign == Sign::strong) return best;
    }
  }
  return best;
}

Recognised recognise(Input& input, const std::optional<std::string>& name) {
  for (const Format* format : formats) {
    if (format->magic.empty() || !input.starts_with(format->magic)) continue;
    if ((!name || name == format->name) && (format->fits == nullptr || format->fits(input)))
      return {format};
  }
  refuse_if_binary(input);
  Recognised likely;
  std::uint64_t limit = longest_preamble;
  for (input.rewind(); input.offset() < limit && input.next_piece();) {
    Recognised found = recognise_line(input.line(), name);
    if (found.sign == Sign::strong) {
      // A report's first line shows by how much all of it is indented.
      if (likely.format == found.format && likely.margin.indents(found.margin))
        found.margin = likely.margin;
      return found;
    }
    if (found.sign == Sign::none || likely.format != nullptr) continue;
    likely = std::move(found);
    limit = input.offset() + longest_doubt;
  }
  if (likely.format != nullptr) return likely;
  for (const Format* format : formats) {
    if (format->magic.empty() && name == format->name) return {format};
  }
  refuse_unknown(input, longest_preamble, format_names());
}

// A launcher mixes its ranks' lines, so each rank that has a report is read on its own.
std::vector<std::string> ranks_with_reports(Input& input, const Recognised& found) {
  std::vector<std::string> ranks;
  for (input.rewind(); input.next_piece();) {
    const Margin::Line bare = found.margin.strip(input.line());
    if (bare.rank.empty() || std::ranges::count(ranks, bare.rank) != 0 ||
        found.format->sign_in(bare.text, key_of(bare.text)) < found.sign) {
      continue;
    }
    if (ranks.size() == most_ranks) {
      input.fail(fmt::format("it has the reports of more than the limit of {} ranks", most_ranks),
                 "pick some of them with grep");
    }
    ranks.emplace_back(bare.rank);
  }
  return ranks;
}

Readings read_with(const Format& format, Input& input) {
  for (;;) {
    try {
      input.rewind();
      Readings readings = format.read(input);
      input.check_numbers();
      return readings;
    } catch (const ReadAgain&) {
      continue;
    }
  }
}

// Numbers may have to be read a second time, so a pipe is copied first.
Descriptor open_seekable(const std::string& path) {
  const auto fail = [&] {
    throw Error(ExitStatus::bad_input,
                fmt::format("cannot read '{}': {}", printable(path), std::strerror(errno)),
                "name a file that a profiler wrote");
  };
  Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) fail();
  if (lseek(file.get(), 0, SEEK_CUR) >= 0) return file;
  Descriptor copy = scratch_file();
  std::string block(1 << 20, '\0');
  for (ssize_t got = 0; (got = read(file.get(), block.data(), block.size())) != 0;) {
    if (got < 0 || write(copy.get(), block.data(), got) != got) fail();
  }
  return copy;
}

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const Format* format : formats) {
    if (std::ranges::count(names, format->name) == 0) names.emplace_back(format->name);
  }
  return names;
}

Readings read_input(Input& input, const std::optional<std::string>& name) {
  const Recognised found = recognise(input, name);
  const Format& format = *found.format;
  Readings readings;
  const std::vector<std::string> ranks =
      found.has_ranks ? ranks_with_reports(input, found) : std::vector<std::string>(1);
  for (const std::string& rank : ranks) {
    input.set_margin(found.margin, rank);
    for (Reading& reading : read_with(format, input)) {
      for (Entry& entry : reading.entries) {
        if (ranks.size() > 1)
          entry.parameters["rank"] = rank.substr(rank.find_last_not_of("0123456789") + 1);
      }
      readings.push_back(std::move(reading));
    }
  }
  std::erase_if(readings, [](const Reading& reading) {
    return reading.entries.empty() && reading.devices.empty() && reading.traces.empty();
  });
  if (readings.empty()) {
    input.fail(fmt::format("it holds no kernel, count or roof in the format '{}'", format.name),
               name ? "leave out --from, or check that the file is whole"
                    : "check that it is not truncated, and that the tool's run succeeded");
  }
  for (Reading& reading : readings) {
    reading.file = input.name();
    if (reading.tool.empty()) reading.tool = format.name;
    for (Entry& entry : reading.entries) {
      for (auto& [figure_name, figure] : entry.figures) figure.file = input.name();
    }
    for (auto& [machine, device] : reading.devices) {
      for (Roof& roof : device.roofs) roof.origin = input.name();
    }
  }
  return readings;
}

Readings read_file(const std::string& path, const ReadOptions& options) {
  Input input(path, open_seekable(path), options.decimal);
  return read_input(input, options.format);
}

}  // namespace rafter::import
