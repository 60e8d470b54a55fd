#include "report/summary.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/gpu_steps.h"
#include "analysis/operators.h"
#include "analysis/rates.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/units.h"
#include "model/names.h"
#include "report/account.h"
#include "report/advice.h"
#include "report/gpu.h"
#include "report/names.h"
#include "report/python.h"
#include "report/ranks.h"
#include "report/report.h"
#include "report/roof_table.h"
#include "report/sweep.h"
#include "report/table.h"

namespace rafter::report {
namespace {

using analysis::Findings;
using analysis::Judged;

// Without the translator's part, where that can be told. Ranks also wait for each other.
double seconds_of_run(const Profile& profile) {
  const Pass& first = profile.run.passes.front();
  const Work& total = profile.total;
  if (first.kind != PassKind::count || !total.seconds || !profile.job.ranks.empty())
    return first.seconds;
  const double alone = profile.run.threads == 1 ? total.waiting_seconds.value_or(0) : 0;
  return std::min(first.seconds, *total.seconds + total.blocked_seconds.value_or(0) + alone);
}

std::string run_line(const Profile& profile) {
  const Run& run = profile.run;
  const Work& total = profile.total;
  std::string text;
  if (!profile.imports.empty()) {
    if (total.seconds) text += fmt::format(" {} on", format_seconds(*total.seconds));
    return text + (profile.devices.empty() ? "" : " " + fitted(profile.devices[0].name, 60)) + "\n";
  }
  if (run.window_start && run.window_end) {
    text += " " + format_seconds(*run.window_end - *run.window_start);
  } else if (!run.passes.empty()) {
    text += " " + format_seconds(seconds_of_run(profile));
  }
  if (const auto& ranks = profile.job.ranks; ranks.size() == 1) {
    text += fmt::format(", rank {}", ranks[0].number);
  } else if (!ranks.empty()) {
    text += fmt::format(", {} ranks", ranks.size());
    if (const int nodes = profile.devices.at(0).copies; nodes > 1)
      text += fmt::format(" on {} nodes", nodes);
  }
  if (run.threads) text += fmt::format(", {} thread{}", *run.threads, *run.threads == 1 ? "" : "s");
  const double working = total.thread_seconds.value_or(0);
  const double waiting = total.waiting_seconds.value_or(0);
  const double blocked = total.blocked_seconds.value_or(0);
  if (const double all = working + waiting + blocked; all > 0) {
    const double system = working * analysis::per_second(total.system_seconds, total).value_or(0);
    text += fmt::format(": {} own code, {} system, {} waiting",
                        format_percent(std::max(0.0, working - system) / all),
                        format_percent(system / all), format_percent(waiting / all));
    if (blocked > 0.01 * all) text += fmt::format(", {} blocked", format_percent(blocked / all));
  }
  text += "\n";
  if (run.signal) {
    return text +
           fmt::format("The run is incomplete: {} ended the program.\n", signal_text(*run.signal));
  }
  if (run.exit_status.value_or(0) != 0)
    text += fmt::format("The program's exit status was {}.\n", *run.exit_status);
  return run.complete ? text : text + "The run is incomplete: see the warnings below.\n";
}

// For a program with few FLOPs. Empty without counts or times.
std::string other_rates(const Judged& total) {
  const Work& work = total.work;
  if (work.method.flops != Method::counted || !total.rate(work.instructions)) return "";
  std::string text = rounded(*total.rate(work.instructions) / 1e9) + " Ginstr/s";
  if (100 * work.integer_operations.value_or(0) > work.instructions)
    text += fmt::format(", {} GOP/s in integer vectors",
                        rounded(*total.rate(work.integer_operations) / 1e9));
  std::vector<std::string> levels;
  levels.reserve(work.bytes.size());
  for (const auto& [level, bytes] : work.bytes)
    levels.push_back(fmt::format("{} {}", name_of(level), rounded(*total.rate(bytes) / 1e9)));
  return fmt::format("{}; {} GB/s.\n", text, fmt::join(levels, ", "));
}

std::string rate_and_roofs_line(const Profile& profile, const Judged& total) {
  std::string text = does_arithmetic(total.work) ? "" : other_rates(total);
  const auto precision = analysis::main_precision(total.work);
  if (const auto rate = total.flop_rate();
      text.empty() && rate && precision && *precision != Precision::int8) {
    const bool alone = total.work.flops->at(*precision) > 0.95 * *total_flops(total.work);
    text += fmt::format("{} GFLOP/s {}{}", rounded(*rate / 1e9), alone ? "" : "mostly ",
                        name_of(*precision));
    if (const auto share = analysis::vectorised_share(total.work)) {
      text += fmt::format(", {} vectorised", format_percent(*share));
    }
    text += ".  ";
  }
  // Operators mix precisions, and their step has a line of its own.
  if (profile.devices.empty() || profile.devices[0].roofs.empty() ||
      (!precision && analysis::spending_of(profile, 0)))
    return text.empty() || text.ends_with('\n') ? text : text + "\n";
  const Roofs roofs(profile.devices[0]);
  const double threads = std::min<double>(std::round(analysis::concurrency(total.work)),
                                          most_threads(profile.devices[0]));
  text += threads > 1 ? fmt::format("Roofs for {} threads:", threads) : "Roofs:";
  if (const auto peak = roofs.peak(precision.value_or(Precision::fp64), threads)) {
    text += fmt::format(" {} {}", rounded(peak->value / 1e9),
                        precision == Precision::int8 ? "GOP/s" : "GFLOP/s");
    if (const auto scalar = roofs.scalar_peak(precision.value_or(Precision::fp64), threads)) {
      text += fmt::format(" (scalar {})", rounded(scalar->value / 1e9));
    }
    text += ";";
  }
  std::vector<std::string> levels;
  for (const Level level : all_levels) {
    if (const auto roof = roofs.bandwidth(level, threads)) {
      levels.push_back(fmt::format("{} {}", name_of(level), rounded(roof->value / 1e9)));
    }
  }
  return text + (levels.empty() ? "\n" : fmt::format(" {} GB/s\n", fmt::join(levels, ", ")));
}

std::string doubts_line(const std::vector<Judged>& rows, double whole, bool all_rows) {
  std::vector<std::string> doubts;
  for (const Judged& row : rows) {
    if (!(row.work.seconds > (all_rows ? 0.005 : 0.05) * whole)) break;
    if (const std::string text = doubts_about(row.work); !text.empty())
      doubts.push_back(fmt::format("{}: {}", label(*row.kernel, WorkTable::name_width), text));
  }
  if (!all_rows && doubts.size() > 3) doubts.resize(3);
  return doubts.empty() ? ""
                        : wrapped("Less certain:", fmt::format("{}.", fmt::join(doubts, "; ")), 2);
}

std::string kernel_table(const std::string& subject, const std::vector<Judged>& rows,
                         const Work& sum, const Findings& findings, const TextOptions& options) {
  if (rows.empty()) return "";
  const WorkTable table(sum, options.colour);
  const double whole = sum.seconds.value_or(0);
  std::string text = "\n" + table.heading(subject);
  std::size_t shown = 0;
  for (const Judged& row : rows) {
    const double seconds = row.work.seconds.value_or(0);
    if (!options.all_rows &&
        (shown == rows_on_a_screen || (seconds < 0.005 * whole && row.work.samples)))
      break;
    text += table.row(label(*row.kernel, WorkTable::name_width), row);
    text += rows_under_line(row, findings, table, options.all_rows);
    ++shown;
  }
  if (const std::size_t unshown = rows.size() - shown; unshown > 0) {
    Work others;
    for (; shown < rows.size(); ++shown) others += rows[shown].work;
    text +=
        fmt::format("{:>5}  {} other{}\n", table.share(others), unshown, unshown == 1 ? "" : "s");
  }
  return text + doubts_line(rows, whole, options.all_rows);
}

// A recording has a table for each device, whose rows add up to that device's time.
std::string kernel_tables(const Profile& profile, const Findings& findings,
                          const TextOptions& options) {
  std::map<int, std::vector<Judged>, std::greater<>> by_device;
  for (const Judged& row : findings.rows)
    by_device[profile.run.passes.empty() ? 0 : row.kernel->device].push_back(row);
  std::string text;
  for (const auto& [device, rows] : by_device) {
    Work sum;
    for (const Judged& row : rows) sum += row.work;
    if (device > 0 && device < std::ssize(profile.devices)) {
      const auto spent = analysis::spending_of(profile, device);
      text += fmt::format("\n{}: busy for {}", fitted(profile.devices[device].name, 60),
                          format_seconds(spent ? spent->busy() : sum.seconds.value_or(0)));
    }
    const Work& whole = device == 0 ? findings.whole : sum;
    std::vector<Judged> operators;
    std::ranges::copy_if(findings.kernels, std::back_inserter(operators), [&](const Judged& row) {
      return row.kernel->op && !row.work.bytes.empty() &&
             (profile.run.passes.empty() || row.kernel->device == device);
    });
    std::ranges::stable_sort(operators, std::greater(),
                             [](const Judged& row) { return row.work.seconds; });
    if (std::ranges::any_of(rows, [](const Judged& row) { return row.kernel->op.has_value(); })) {
      operators = rows;
    } else {
      text += kernel_table(device == 0 ? "kernel" : "GPU kernel", rows, whole, findings, options);
    }
    if (!operators.empty()) text += operator_table(operators, whole.seconds.value_or(0), options);
  }
  text += gpu_sections(profile, options);
  std::vector<std::string> operators;
  for (const auto& [name, seconds] : analysis::gpu_operators(profile, findings))
    operators.push_back(fmt::format("{} {}", name, format_seconds(seconds)));
  return operators.empty()
             ? text
             : text + "\n" +
                   wrapped("By operator:",
                           listed(operators, options.all_rows ? operators.size() : 8), 2);
}

// One level below the hot library calls.
std::string library_lines(const Findings& findings) {
  constexpr double least_call_share = 0.1;
  constexpr double least_part_share = 0.05;
  std::string text;
  for (const analysis::Row& row : findings.parts) {
    const double seconds = row.work.seconds.value_or(0);
    if (!row.kernel->caller || seconds <= least_call_share * findings.whole.seconds.value_or(0))
      continue;
    std::map<std::string, double> shares;
    for (const Kernel* member : row.members) {
      if (member->parent == row.kernel->id && member->kind == KernelKind::function)
        shares[short_name(member->name, 36)] +=
            findings.kernels[member->id - 1].work.seconds.value_or(0) / seconds;
    }
    std::multimap<double, std::string, std::greater<>> ranked;
    for (const auto& [name, share] : shares) {
      if (share >= least_part_share) ranked.emplace(share, name);
    }
    std::vector<std::string> parts;
    for (const auto& [share, name] : ranked) parts.push_back(name + " " + format_percent(share));
    if (parts.size() > 1)
      text += wrapped(fmt::format("Within {}:", label(*row.kernel, 48)), listed(parts) + ".", 2);
  }
  return text;
}

std::string region_table(const Profile& profile, const Findings& findings,
                         const TextOptions& options) {
  std::map<int, Work> wholes{{0, findings.whole}};
  for (const Judged& row : findings.rows) {
    if (row.kernel->device != 0) wholes[row.kernel->device] += row.work;
  }
  const auto table_for = [&](int device) {
    return WorkTable(profile.run.passes.empty() ? findings.whole : wholes[device], options.colour);
  };
  int device = 0;
  std::string text;
  if (!findings.rows.empty() && findings.rows[0].kernel->kind == KernelKind::region) return text;
  for (const Judged& region : findings.kernels) {
    if (region.kernel->kind != KernelKind::region) continue;
    std::string indent;
    for (auto above = region.kernel->parent; above && indent.size() < 16; indent += "  ") {
      above = profile.kernels[*above - 1].parent;
    }
    text += table_for(device = region.kernel->device)
                .row(indent + label(*region.kernel, WorkTable::name_width - indent.size()), region);
  }
  return text.empty() ? text : "\n" + table_for(device).heading("region") + text;
}

}  // namespace

std::string headlines(const Profile& profile, const Findings& findings) {
  const auto is_point = [](const Kernel& kernel) { return kernel.name == analysis::whole_program; };
  if (const auto points = std::ranges::count_if(profile.kernels, is_point);
      points > 0 && profile.imports.empty()) {
    double seconds = 0;
    for (const Pass& pass : profile.run.passes) seconds += pass.seconds;
    return fmt::format(" {} for {} runs at {} points\n", format_seconds(seconds),
                       profile.run.passes.size(), points);
  }
  std::string text = run_line(profile) + rate_and_roofs_line(profile, findings.total);
  if (findings.total.account)
    text += fmt::format("Time goes to: {}\n", causes_of(findings.total, 100));
  text += step_lines(profile);
  if (const auto level = analysis::level_that_holds(profile)) {
    text += fmt::format("The data (at most {}) fits in {}: a larger run will behave differently.\n",
                        format_bytes(*profile.run.footprint_bytes), name_of(*level));
  }
  return text;
}

std::string summary(const Profile& profile, const TextOptions& options) {
  const Findings findings = analysis::examine(profile);
  const std::string across = sizes_text(profile, findings, options) +
                             (profile.run.passes.empty() && profile.imports.empty()
                                  ? ""
                                  : scaling_text(profile, findings, options));
  if (profile.run.passes.empty() &&
      (profile.kernels.empty() || (profile.imports.empty() && !across.empty()))) {
    std::string text;
    for (const Device& device : profile.devices) text += roof_table(device, options.colour);
    return text + across + warning_lines(profile.warnings);
  }
  const std::string ending = "\n" + warning_lines(findings.warnings) +
                             fmt::format("{}.", fmt::join(method_notes(profile), "; ")) +
                             (options.next.empty() ? "" : "  Next: " + options.next) + "\n";
  if (const std::string points = profile.imports.empty() ? points_text(findings, options) : "";
      !points.empty() || (!across.empty() && !options.all_rows)) {
    return bold(title_of(profile, 80), options.colour) + "\n" + points + across + ending;
  }
  std::string text =
      bold(title_of(profile, 48), options.colour) + "   " + headlines(profile, findings);
  text += fix_first_section(profile, findings, options);
  text += kernel_tables(profile, findings, options);
  text += library_lines(findings);
  text += full_units_line(findings);
  text += python_notes(profile, findings);
  text += region_table(profile, findings, options);
  text += ranks_section(profile, findings, options);
  return text + across + ending;
}

}  // namespace rafter::report
