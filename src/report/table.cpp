#include "report/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "analysis/operators.h"
#include "analysis/rates.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "model/names.h"
#include "report/account.h"
#include "report/names.h"

namespace rafter::report {
namespace {

using analysis::Judged;

constexpr std::size_t causes_width = 33;
constexpr double least_told_error = 0.1;
constexpr double least_told_share = 0.02;  // of the L1 bytes; a smaller error moves no bound

std::string capped(std::optional<double> value) {
  if (!value) return "-";
  if (*value > 0 && *value < 0.001) return "<.001";
  return *value > 9999 ? ">9999" : rounded(*value);
}

std::string times(std::optional<double> value) { return value ? capped(value) + "x" : "-"; }

}  // namespace

TimeShares::TimeShares(const Profile& profile, const analysis::Findings& findings)
    : whole_(findings.whole.seconds.value_or(0)) {
  for (const Judged& row : findings.rows) {
    if (row.kernel->device != 0 && !profile.run.passes.empty())
      of_gpus_[row.kernel->device] += row.work.seconds.value_or(0);
  }
}

std::optional<double> TimeShares::operator()(const Judged& row) const {
  const auto gpu = of_gpus_.find(row.kernel->device);
  const double whole = gpu != of_gpus_.end() ? gpu->second : whole_;
  return whole > 0 && row.work.seconds ? std::optional(*row.work.seconds / whole) : std::nullopt;
}

std::string padded(const std::string& text, std::size_t width) {
  return text + std::string(width - std::min(width, text_width(text)), ' ');
}

std::string wrapped(std::string start, const std::string& text, std::size_t indent) {
  constexpr std::size_t line_width = 100;
  std::string lines;
  std::istringstream words(printable(text));
  for (std::string word; words >> word;
       start += (start.empty() || (start.size() == indent && !lines.empty()) ? "" : " ") + word) {
    if (start.size() + word.size() >= line_width)
      lines += std::exchange(start, std::string(indent, ' ')) + "\n";
  }
  return lines + start + "\n";
}

bool does_arithmetic(const Work& work) {
  const double flops = total_flops(work).value_or(0);
  return 1000 * flops > work.instructions.value_or(0) &&
         flops >= work.integer_operations.value_or(0);
}

std::string bold(const std::string& text, bool colour) {
  return colour ? "\033[1m" + text + "\033[0m" : text;
}

std::string work_without_flops(const Judged& judged) {
  const Work& work = judged.work;
  if (work.system_seconds > 0.9 * work.seconds.value_or(0) && work.seconds > 0)
    return "in the operating system";
  std::string text;
  if (analysis::main_precision(work) == Precision::int8) {
    const auto rate = judged.rate(work.flops->at(Precision::int8));
    if (rate) text = rounded(*rate / 1e9) + " GOP/s int8";
  } else if (work.integer_operations > work.instructions && judged.rate(0)) {
    text = rounded(*judged.rate(work.integer_operations) / 1e9) + " GOP/s integer";
  } else if (const auto rate = judged.rate(work.instructions)) {
    text = rounded(*rate / 1e9) + " Ginstr/s";
  }
  const Level level = judged.verdict.bounding_level().value_or(
      work.bytes.empty() || work.method.flops == Method::counted ? Level::l1
                                                                 : work.bytes.rbegin()->first);
  if (work.bytes.contains(level) && judged.rate(0)) {
    text += fmt::format("{}{} {} GB/s", text.empty() ? "" : ", ", name_of(level),
                        rounded(*judged.rate(work.bytes.at(level)) / 1e9));
  } else if (work.bytes.contains(level) && !work.seconds) {
    text = fmt::format("{} {}", name_of(level), format_bytes(work.bytes.at(level)));
  }
  return text;
}

std::vector<Level> WorkTable::levels() const {
  std::vector<Level> known;
  for (const Level level : all_levels) {
    if (whole_.bytes.contains(level) || whole_.estimates.contains(level)) known.push_back(level);
  }
  return known;
}

std::string WorkTable::share(const Work& work) const {
  const double whole = whole_.seconds.value_or(0);
  return whole > 0 && work.seconds ? format_percent(*work.seconds / whole) : "-";
}

std::string WorkTable::heading(const std::string& subject, std::size_t width) const {
  std::string text = fmt::format(" time  {}", padded(subject, width));
  if (whole_.flops || !whole_.bytes.empty()) {
    std::vector<std::string> names;
    for (const Level level : levels()) names.emplace_back(name_of(level));
    text += fmt::format(" GFLOP/s  {:<26} ", fmt::format("FLOP/byte {}", fmt::join(names, ", ")));
    text += whole_.modelled ? padded("held back by", causes_width) + "to the roof"
                            : "bound    headroom (as built, peak)";
  }
  text.erase(text.find_last_not_of(' ') + 1);
  return bold(text, colour_) + "\n";
}

std::string WorkTable::row(const std::string& name, const Judged& judged, std::size_t width) const {
  std::string text = fmt::format("{:>5}  {}", share(judged.work), padded(name, width));
  if (judged.work.flops || !judged.work.bytes.empty()) {
    std::string figures = "  " + work_without_flops(judged);
    if (does_arithmetic(judged.work)) {
      const auto rate = judged.flop_rate();
      figures = fmt::format("{:>7} ", rate ? rounded(*rate / 1e9) : "-");
      for (const Level level : levels()) {
        figures += fmt::format("{:>6}", capped(analysis::intensity(judged.work, level)));
      }
    }
    const analysis::Verdict& verdict = judged.verdict;
    const std::string bound = verdict.bound_name().value_or("-");
    text += fmt::format(" {:<35} ", figures);
    text +=
        whole_.modelled
            ? fmt::format("{}{:>5} {}", padded(causes_of(judged, causes_width - 1), causes_width),
                          times(verdict.mix_headroom),
                          verdict.bound && verdict.bound != analysis::Bound::none ? bound : "")
            : fmt::format("{:<8} {:>6} {:>6}", bound, times(verdict.mix_headroom),
                          times(verdict.headroom));
    if (verdict.above_roof) text += "  above its roof";
  }
  text.erase(text.find_last_not_of(' ') + 1);
  return text + "\n";
}

std::string doubts_about(const Work& work) {
  std::vector<std::string> doubts;
  if (work.doubtful_seconds > 0 && work.doubtful_seconds >= work.seconds) {
    doubts.emplace_back("time unknown (try --twice)");
  } else if (const auto error = analysis::time_error(work);
             error > least_told_error && analysis::is_timed(work)) {
    doubts.push_back("time ±" + format_percent(*error));
  }
  for (const auto& [level, estimate] : work.estimates) {
    const auto error = analysis::bytes_error(work, level);
    if (!error) doubts.push_back(fmt::format("{} unknown", name_of(level)));
    if (error > least_told_error && estimate.error > least_told_share * work.bytes.begin()->second)
      doubts.push_back(fmt::format("{} ±{}", name_of(level), format_percent(*error)));
  }
  return fmt::format("{}", fmt::join(doubts, ", "));
}

std::vector<std::string> method_notes(const Profile& profile) {
  const bool is_modelled = !analysis::devices_by_operator(profile).empty();
  if (!profile.imports.empty()) {
    if (is_modelled) return {"Times imported", "FLOPs and least bytes modelled"};
    return {"All figures imported"};
  }
  const Methods& method = profile.total.method;
  std::vector<std::string> notes;
  const std::vector<Pass>& passes = profile.run.passes;
  if (method.seconds && !passes.empty() && passes.front().kind == PassKind::count && method.flops) {
    notes.emplace_back("Native times estimated");
  } else if (method.seconds) {
    notes.push_back(fmt::format("Times {}", name_of(*method.seconds)));
  } else if (!passes.empty() && profile.devices.size() == 1) {
    notes.emplace_back("Times unknown");
  }
  if (profile.devices.size() > 1) {
    const bool is_counted = std::ranges::any_of(profile.kernels, [](const Kernel& kernel) {
      return kernel.device != 0 && !kernel.op && kernel.self.method.flops;
    });
    notes.push_back(fmt::format("GPU times from CUPTI, and its counts {}",
                                is_counted    ? "scaled up from a few launches"
                                : is_modelled ? "modelled from shapes"
                                              : "unknown"));
    if (!method.flops) return notes;
  }
  if (!profile.evidence.origins.empty()) {
    notes.emplace_back("FLOPs and bytes from counters");
    return notes;
  }
  notes.push_back(method.flops ? fmt::format("FLOPs and L1 {}", name_of(*method.flops))
                               : "FLOPs and bytes unknown");
  if (method.flops == Method::counted &&
      std::ranges::any_of(profile.kernels, [&](const Kernel& kernel) {
        return kernel.self.method.flops == Method::sampled && kernel.device == 0 &&
               100 * kernel.self.instructions.value_or(0) > profile.total.instructions;
      }))
    notes.back() += ", and sampled among the lines that make short library calls";
  if (method.bytes.contains(Level::l2)) {
    notes.push_back(fmt::format("L2 and beyond {}{}", name_of(method.bytes.at(Level::l2)),
                                profile.total.estimates.empty() ? "" : " in bursts"));
  } else if (method.flops) {
    notes.emplace_back("L2 and beyond unknown");
  }
  if (profile.total.modelled) notes.emplace_back("causes modelled");
  return notes;
}

std::string warning_lines(const std::vector<Warning>& warnings) {
  std::string text;
  for (const Warning& warning : warnings) {
    // Any further line is a command, which must not be broken.
    const std::size_t end = std::min(warning.text.find('\n'), warning.text.size());
    text += wrapped(fmt::format("Warning ({}):", printable(warning.id)),
                    warning.text.substr(0, end), 2);
    for (const std::string_view command :
         words_of(std::string_view(warning.text).substr(end), "\n")) {
      text += fmt::format("    {}\n", printable(command));
    }
  }
  return text;
}

}  // namespace rafter::report
