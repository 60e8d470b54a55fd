// Reads bytes as FORMAT, joins them and reports on them. Anything but an Error is a fault.
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>

#include "base/error.h"
#include "import/formats/formats.h"
#include "import/formats/read.h"
#include "import/join/join.h"
#include "report/report.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace rafter;
  Descriptor file(memfd_create("input", 0));
  if (write(file.get(), bytes, size) != static_cast<ssize_t>(size)) std::abort();
  import::Input input("input", std::move(file));
  if (input.starts_with(import::ncu_report_format.magic)) return -1;  // that parser is NVIDIA's
  std::optional<std::string> format = FORMAT;
  if (format == "any") format.reset();
  if (format == "rocpd") format = "rocprof";
  if (format == "nsysdb") format = "nsys";
  try {
    const Profile profile = import::join(import::read_input(input, format));
    report::summary(profile);
    report::json(profile, false);
  } catch (const Error& error) {
    if (error.status() != ExitStatus::bad_input) std::abort();
  }
  return 0;
}
