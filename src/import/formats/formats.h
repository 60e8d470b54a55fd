// The importers, each in the file of its name.
#pragma once

#include <span>
#include <string_view>

#include "import/reading.h"

namespace rafter::import {

// How surely a line shows a format. A program's own output can look like a weak sign.
enum class Sign { none, weak, strong };

struct Format {
  const char* name;  // for --from
  // `key` is key_of(line).
  Sign (*sign_in)(std::string_view line, std::string_view key);
  // Reads from the start of the file. Throws Error or ReadAgain.
  Readings (*read)(Input& input);
  std::string_view magic;                      // what a binary file starts with
  bool (*fits)(const Input& input) = nullptr;  // where formats share their magic
  bool has_comments = false;                   // so that a "#" before its lines is no margin
};

extern const Format advisor_format, ert_format, likwid_format, ncu_format, ncu_report_format,
    nersc_format, nsys_format, nsys_database_format, nvprof_format, perf_format, rocpd_format,
    rocprof_format, rocprof_stats_format, sde_format, table_format, trace_format, vtune_format;

inline Sign strong_if(bool shown) { return shown ? Sign::strong : Sign::none; }

}  // namespace rafter::import
