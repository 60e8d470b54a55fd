#include "import/formats/unknown.h"

#include <fmt/format.h>

#include "base/text.h"

namespace rafter::import {
namespace {

struct Lookalike {
  std::string_view sign;
  const char* what;
  const char* remedy;
};

constexpr const char* from_utf16 = "convert it: iconv -f UTF-16 -t UTF-8 FILE | rafter import -";
constexpr const char* from_nsys =
    "import the output of 'nsys stats --report cuda_gpu_kern_sum --format csv REPORT', or of "
    "'nsys export --type sqlite REPORT'. If that has no kernels, none was traced";
constexpr const char* from_rocprof =
    "import the kernel_stats.csv, kernel_trace.csv or counter_collection.csv of 'rocprofv3 "
    "--kernel-trace --stats --output-format csv'";
constexpr const char* from_perf = "import the output of 'perf stat', or use 'rafter record'";
constexpr const char* by_recording = "profile the program with 'rafter record'";
constexpr const char* by_unpacking = "unpack it first: only gzip is read as it is";

// What a file starts with.
constexpr Lookalike binary_kinds[] = {
    {"\xff\xfe", "text in the encoding UTF-16, as PowerShell's > writes it", from_utf16},
    {"\xfe\xff", "text in the encoding UTF-16", from_utf16},
    {"NVIDIA Tegra Profiler Report", "a report of Nsight Systems", from_nsys},
    {"PERFILE2", "the samples of 'perf record'", from_perf},
    {"gmon\1", "the samples of gprof", by_recording},
    {"\177ELF", "a program", by_recording},
    {"PK\3\4", "a workbook or a zip archive", "save the sheet as CSV, or unpack the archive"},
    {"\xd0\xcf\x11\xe0", "a workbook of Excel", "save the sheet as CSV"},
    {"\x28\xb5\x2f\xfd", "a file compressed with zstd", by_unpacking},
    {"\3757zXZ", "a file compressed with xz", by_unpacking},
    {"BZh9", "a file compressed with bzip2", by_unpacking},
    {"SQLite format 3", "a compressed database, or another tool's than --from names",
     "unpack it, and leave out --from"},
    {"%PDF", "a PDF document", "export the profiler's data as CSV"},
    {"\x89PNG", "a picture", "export the profiler's data as CSV"}};

// What is in key_of() one of its lines.
constexpr Lookalike text_kinds[] = {
    {"num_calls_av", "a report of 'nsys stats' without its table of kernels", from_nsys},
    {"time_total_time", "a report of 'nsys stats' of no kernels, or in another layout", from_nsys},
    {"does_not_contain_cuda", "a report of 'nsys stats' without kernels", from_nsys},
    {"rocprofiler_sdk_tool", "the JSON of rocprofv3", from_rocprof},
    {"correlation_id_start_timestamp", "rocprofv3's trace of calls or copies", from_rocprof},
    {"node_id_logical_node_id", "rocprofv3's list of agents", from_rocprof},
    {"self_cpu_self_cpu", "the table of PyTorch's profiler",
     "import the file that its export_chrome_trace() writes"},
    {"overhead_command", "the output of 'perf report'", from_perf},
    {"children_self_command", "the output of 'perf report'", from_perf},
    {"cumulative_self_self_total", "the output of gprof", by_recording},
    {"creator_callgrind", "the output of Callgrind", by_recording},
    {"ncalls_tottime_percall", "the output of Python's cProfile", by_recording},
    {"function_cpu_time", "VTune's hotspots, which have no counts",
     "import the output of 'vtune -report hw-events' or 'vtune -report summary'"},
    {"doctype_html", "a web page", "export the profiler's data as CSV"},
    {"version_https_git_lfs", "a pointer of Git LFS", "fetch the file itself: git lfs pull"}};

[[noreturn]] void refuse_as(const Input& input, const Lookalike& kind) {
  input.fail(fmt::format("it looks like {}", kind.what), kind.remedy);
}

}  // namespace

void refuse_if_binary(Input& input) {
  input.rewind();
  if (!input.next_piece()) return;
  for (const Lookalike& kind : binary_kinds) {
    if (input.line().starts_with(kind.sign)) refuse_as(input, kind);
  }
}

void refuse_unknown(Input& input, std::uint64_t bytes, const std::vector<std::string>& readable) {
  std::string first;
  for (input.rewind(); input.offset() < bytes && input.next_piece();) {
    const std::string key = key_of(input.line().substr(0, 4000));
    for (const Lookalike& kind : text_kinds) {
      if (has(key, kind.sign)) refuse_as(input, kind);
    }
    if (first.empty()) first = trimmed(input.line().substr(0, 200));
  }
  if (first.empty())
    input.fail("the file is empty", "check that the tool ran, and wrote to this file");
  const bool is_binary = first.find('\0') != std::string::npos;
  if (!is_binary && has(key_of(first), "kernel")) input.check_encoding(first);
  const std::string what = is_binary                       ? "binary data, or UTF-16 text"
                           : has("{[", first.substr(0, 1)) ? "JSON or a log"
                           : first.find_first_of(",;\t|") != std::string::npos
                               ? "a table or text that starts " + in_quotes(first)
                               : "text";
  input.fail(fmt::format("{} in no format that Rafter knows: it looks like {}",
                         input.offset() < bytes ? "it is" : "its first 64 MiB are", what),
             fmt::format("it reads the output of {} as UTF-8 text. A table needs a header with "
                         "'kernel' and a figure, such as 'seconds' or 'time (ms)'",
                         fmt::join(readable, ", ")));
}

}  // namespace rafter::import
