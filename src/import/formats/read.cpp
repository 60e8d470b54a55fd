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

namespace rafter::import {
namespace {

// How much of a program's own output may come before a tool's.
constexpr std::uint64_t longest_preamble = 64 << 20;
// After a weak sign, a strong one is looked for only so far.
constexpr std::uint64_t longest_doubt = 4 << 20;

const std::array formats{&ncu_format,     &ncu_report_format, &nvprof_format, &rocprof_format,
                         &rocpd_format,   &likwid_format,     &sde_format,    &vtune_format,
                         &advisor_format, &table_format,      &perf_format,   &ert_format,
                         &nersc_format};

const Format& format_of(Input& input, const std::optional<std::string>& name) {
  for (const Format* format : formats) {
    const bool fits = !format->magic.empty() && input.starts_with(format->magic);
    if (fits && name.value_or(format->name) == format->name) return *format;
  }
  for (const Format* format : formats) {
    if (format->magic.empty() && name == format->name) return *format;
  }
  const Format* likely = nullptr;
  std::uint64_t limit = longest_preamble;
  bool is_blank = true;
  while (input.offset() < limit && input.next()) {
    const std::string key = key_of(input.line());
    if (key.empty()) continue;
    is_blank = false;
    for (const Format* format : formats) {
      const Sign sign =
          format->sign_in == nullptr ? Sign::none : format->sign_in(input.line(), key);
      if (sign == Sign::strong) return *format;
      if (sign == Sign::none || likely != nullptr) continue;
      likely = format;
      limit = input.offset() + longest_doubt;
    }
  }
  if (likely != nullptr) return *likely;
  if (is_blank) input.fail("the file is empty", "check that the tool ran, and wrote to this file");
  input.fail(fmt::format("{} in no format that Rafter knows",
                         input.offset() < limit ? "it is" : "its first 64 MiB are"),
             fmt::format("it reads the output of {} as UTF-8 text, and a table needs a header with "
                         "'kernel' and 'seconds'",
                         fmt::join(format_names(), ", ")));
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
    if (format->magic.empty()) names.emplace_back(format->name);
  }
  return names;
}

Readings read_input(Input& input, const std::optional<std::string>& name) {
  const Format& format = format_of(input, name);
  Readings readings;
  for (bool done = false; !done;) {
    try {
      input.rewind();
      readings = format.read(input);
      done = true;
    } catch (const ReadAgain&) {
      readings.clear();
    }
  }
  input.check_numbers();
  std::erase_if(readings, [](const Reading& reading) {
    return reading.entries.empty() && reading.devices.empty();
  });
  if (readings.empty()) {
    input.fail(fmt::format("it holds no kernel, count or roof in the format '{}'", format.name),
               name ? "leave out --from, or check that the file is whole"
                    : "check that it is not truncated, and that the tool's run succeeded");
  }
  for (Reading& reading : readings) {
    reading.file = input.name();
    reading.tool = format.name;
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
