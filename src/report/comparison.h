// Several profiles side by side. Each later one is held against the first.
#pragma once

#include "analysis/comparing/gate.h"
#include "report/report.h"

namespace rafter::report {

struct Compared {
  std::vector<std::string> names;  // of the files
  analysis::Comparison comparison;
  std::vector<analysis::Breach> breaches;
};

// `format` is "text", "markdown", "csv" or "json".
std::string comparison(const Compared& compared, const std::string& format,
                       const TextOptions& options);
std::string comparison_picture(const Compared& compared, PictureFormat format);

std::string breach_text(const Compared& compared, const analysis::Breach& breach);

}  // namespace rafter::report
