// The text of each view but the summary, and the choice among views.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/latency.h"
#include "analysis/objects.h"
#include "analysis/rates.h"
#include "analysis/timeline.h"
#include "base/error.h"
#include "base/units.h"
#include "model/names.h"
#include "report/names.h"
#include "report/ranks.h"
#include "report/report.h"
#include "report/sweep.h"
#include "report/table.h"

namespace rafter::report {
namespace {

using analysis::Judged;

constexpr std::array cpu_levels{Level::l1, Level::l2, Level::l3, Level::dram};

std::string or_dash(const std::optional<double>& figure, const auto& format) {
  return figure ? format(*figure) : "-";
}
std::string in_billions(double value) { return rounded(value / 1e9); }

bool is_slight(const ObjectUse& part, const ObjectUse& whole) {
  return 200 * analysis::weight_of(part) < analysis::weight_of(whole);
}

std::string pattern_of(const ObjectUse& use) {
  if (use.pattern == Pattern::stride) return fmt::format("stride {} bytes", use.stride_bytes);
  return use.pattern == Pattern::unit      ? "unit stride"
         : use.pattern == Pattern::unknown ? "-"
                                           : name_of(use.pattern);
}

std::string byte_columns(const analysis::ShownUse& use) {
  std::string text;
  for (const Level level : cpu_levels)
    text += fmt::format("{:>9}", or_dash(use.known_bytes(level), format_bytes));
  return text;
}

std::string object_line(const DataObject& object, const analysis::ShownUse& use) {
  // The innermost members tell most.
  std::string name = object.name;
  while (text_width(name) > 33 && name.find('.') < name.rfind('.', name.find(' ')))
    name.erase(0, name.find('.') + 1);
  std::string where = name_of(object.kind);
  if (object.file) where += ", " + place_of(*object.file, object.line);
  if (object.allocations > 1) where += fmt::format(", {:.0f} blocks", *object.allocations);
  for (const auto& [node, share] : object.share_by_node)
    where += fmt::format(", {} on node {}", format_percent(share), node);
  return fmt::format("{}{:>8}{}  {}\n", padded(fitted(name, 33), 34),
                     or_dash(object.size_bytes, format_bytes), byte_columns(use), where);
}

std::string variables_text(const Profile& profile, const TextOptions& options) {
  std::string text;
  for (const analysis::Row& row : analysis::default_rows(profile)) {
    if (row.kernel->kind != KernelKind::gpu || row.kernel->uses.empty()) continue;
    text += bold(padded(label(*row.kernel, 33), 34) +
                     "memory      asked  of ideal  stalls   blame  line; on the host",
                 options.colour) +
            "\n";
    for (const ObjectUse& use : analysis::uses_of(row)) {
      const DataObject& object = profile.objects[use.object];
      const DeviceUse& device = use.device;
      const double ideal = device.ideal_sectors.value_or(0) + device.ideal_wavefronts.value_or(0);
      text += fmt::format(
          "  {}{:<8}{:>9}{:>10}{:>8}{:>8}  {}", padded(fitted(object.name, 31), 32),
          name_of(object.kind), format_bytes(analysis::bytes_at(use, Level::l1)),
          ideal > 0
              ? rounded((device.sectors.value_or(0) + device.wavefronts.value_or(0)) / ideal) + "x"
              : "-",
          or_dash(device.stall_share, format_percent), or_dash(device.blame_share, format_percent),
          device.file ? place_of(*device.file, device.line) : "-");
      text += object.host_name ? fmt::format("; {}\n", fitted(*object.host_name, 40)) : "\n";
    }
  }
  return text +
         "\nBytes, sectors and wavefronts from counters; stalls and blame are shares of the "
         "kernel's samples.\n";
}

std::string objects_text(const Profile& profile, const TextOptions& options) {
  if (is_on_device(profile.objects.back().kind)) return variables_text(profile, options);
  const auto totals = analysis::object_totals(profile, analysis::default_rows(profile));
  std::string text =
      bold(fmt::format("{:<34}{:>8}{:>9}{:>9}{:>9}{:>9}  {}", "object, and its kernels", "size",
                       "L1", "L2", "L3", "DRAM", "allocated; pattern"),
           options.colour) +
      "\n";
  std::size_t shown = 0;
  for (const auto& [use, by_row] : totals) {
    if (!options.all_rows && (shown == rows_on_a_screen || is_slight(use, totals.front().use)))
      break;
    text += object_line(profile.objects[use.object], use);
    for (std::size_t row = 0; row < by_row.size(); ++row) {
      const auto& [kernel, part] = by_row[row];
      if (!options.all_rows && (row == 3 || is_slight(part, use))) break;
      text += fmt::format("  {}{}  {}\n", padded(label(*kernel, 39), 40), byte_columns(part),
                          pattern_of(part));
    }
    ++shown;
  }
  if (shown < totals.size())
    text += fmt::format("{} more; --all shows them\n", totals.size() - shown);
  return text +
         "\nL1 counted for each instruction, and divided among its objects by sampling; L2 and "
         "beyond simulated.\n";
}

std::string phase_lines(const analysis::Phase& phase, const WorkTable& table) {
  std::string text = table.row(fmt::format("phase {}", phase.number), phase.judged);
  text += fmt::format("       {} visit{}, {} thread{}", phase.visits, phase.visits == 1 ? "" : "s",
                      phase.threads, phase.threads == 1 ? "" : "s");
  if (phase.threads > 1) text += ", imbalance " + format_percent(phase.imbalance);
  if (phase.judged.latency_seconds)
    text += ", load latency " + format_seconds(*phase.judged.latency_seconds);
  text += "\n";
  for (std::size_t row = 0; row < std::min<std::size_t>(phase.rows.size(), 4); ++row) {
    text += fmt::format("       {:>4}  {}\n", format_percent(phase.rows[row].second),
                        label(*phase.rows[row].first, 60));
  }
  return text;
}

// One character for each stretch of time: the phase that works most in it.
std::string lanes(const analysis::Timeline& timeline, const TextOptions& options) {
  constexpr int columns = 84;
  double end = 1e-9;
  for (const analysis::Moment& moment : timeline.moments) end = std::max(end, moment.window->end);
  const double step = end / columns;
  std::map<int, std::array<std::map<char, double>, columns>> by_thread;
  for (const analysis::Moment& moment : timeline.moments) {
    const Window& window = *moment.window;
    const double busy = window.work.seconds.value_or(0) / std::max(window.end - window.start, 1e-9);
    for (int column = std::max(0, static_cast<int>(window.start / step));
         column < columns && column * step < window.end; ++column) {
      const double overlap =
          std::min(window.end, (column + 1) * step) - std::max(window.start, column * step);
      by_thread[window.thread][column][busy < 0.25 ? '.' : "0123456789abcdef"[moment.phase % 16]] +=
          overlap;
    }
  }
  std::string text = fmt::format("{:<11}0{:>{}}\n", "", format_seconds(end), columns - 1);
  for (std::size_t shown = 0; const auto& [thread, cells] : by_thread) {
    if (!options.all_rows && shown++ == 16)
      return text + fmt::format("{} more threads; --all shows them\n", by_thread.size() - 16);
    text += fmt::format("thread {:<4}", thread);
    for (const auto& cell : cells)
      text +=
          cell.empty()
              ? ' '
              : std::ranges::max_element(cell, {}, &std::pair<const char, double>::second)->first;
    text += "\n";
  }
  return text;
}

std::string timeline_text(const Profile& profile, const TextOptions& options) {
  const analysis::Findings findings = analysis::examine(profile);
  const analysis::Timeline timeline = analysis::timeline_of(profile, findings);
  Work whole;
  for (const analysis::Phase& phase : timeline.phases) whole += phase.judged.work;
  const WorkTable table(whole, options.colour);
  std::string text = fmt::format(
      "{}    {} windows, {} phase{}\n\n{}\n{}", bold(title_of(profile, 48), options.colour),
      timeline.moments.size(), timeline.phases.size(), timeline.phases.size() == 1 ? "" : "s",
      lanes(timeline, options), table.heading("phase, and its kernels"));
  for (const analysis::Phase& phase : timeline.phases) text += phase_lines(phase, table);
  return text + fmt::format(
                    "\nA digit is a phase, and a dot waiting. Times are the count pass's; FLOPs "
                    "and L1 counted; L2 and beyond {}.\n",
                    whole.bytes.size() > 1 ? "modelled" : "unknown");
}

std::string latency_line(const std::string& name, const Judged& judged, const std::string& share) {
  std::string text =
      fmt::format("{:>5}  {} {:>7} {:>8}", share, padded(name, WorkTable::name_width),
                  does_arithmetic(judged.work) ? or_dash(judged.flop_rate(), in_billions) : "-",
                  or_dash(judged.latency_seconds, format_seconds));
  const std::map<Level, double> served = analysis::served_shares(judged.work);
  for (const Level level : cpu_levels)
    text += fmt::format("{:>6}", served.empty() ? "-" : format_percent(served.at(level)));
  return text + "  " + judged.verdict.bound_name().value_or("-") + "\n";
}

std::string latency_text(const Profile& profile, const TextOptions& options) {
  const analysis::Findings findings = analysis::examine(profile);
  const WorkTable table(findings.whole, options.colour);
  std::vector<std::string> levels;
  for (const Latency& latency : profile.devices.front().latencies)
    levels.push_back(fmt::format("{} {}", name_of(latency.level), format_seconds(latency.seconds)));
  std::string text =
      fmt::format("{}    Latencies: {}\n\n", bold(title_of(profile, 48), options.colour),
                  fmt::join(levels, ", "));
  text +=
      bold(fmt::format(" time  {:<34} GFLOP/s  latency    L1    L2    L3  DRAM  bound", "kernel"),
           options.colour) +
      "\n";
  for (std::size_t shown = 0; const Judged& row : findings.rows) {
    if (!options.all_rows && (shown++ == rows_on_a_screen ||
                              200 * row.work.seconds.value_or(0) < findings.whole.seconds))
      break;
    text += latency_line(label(*row.kernel, WorkTable::name_width), row, table.share(row.work));
  }
  for (const analysis::Phase& phase : analysis::timeline_of(profile, findings).phases)
    text += latency_line(fmt::format("phase {}", phase.number), phase.judged, "");
  for (std::size_t thread = 0; thread < profile.threads.size(); ++thread) {
    const auto& [dram_bytes, remote_bytes] = profile.threads[thread];
    if (remote_bytes && dram_bytes > 0)
      text += fmt::format("Thread {}: {} of its {} at DRAM is remote\n", thread,
                          format_percent(*remote_bytes / dram_bytes), format_bytes(dram_bytes));
  }
  if (profile.total.sampled_loads)
    return text + "\nLatencies are the mean of the processor's samples of loads.\n";
  return text +
         "\nThe mean latency of a load is modelled from the share that each level served, with no "
         "prefetching.\n";
}

bool has_sizes(const Profile& profile) {
  return analysis::has_parameters(profile) &&
         !saturations_of(profile, series_of(profile, analysis::examine(profile))).empty();
}

bool has_scaling(const Profile& profile) {
  return analysis::has_parameters(profile) &&
         !scalings_of(series_of(profile, analysis::examine(profile)), {}).empty();
}

}  // namespace

void require_data(const Profile& profile, View view) {
  const auto require = [](bool has_it, const char* what, const char* command) {
    if (!has_it)
      throw Error(ExitStatus::bad_input, fmt::format("the profile has no {}", what),
                  fmt::format("record one with '{} -- PROGRAM'", command));
  };
  if (view == View::sizes)
    require(has_sizes(profile), "kernel at five or more sizes", "rafter sweep --param n=1K..64M");
  if (view == View::scaling)
    require(has_scaling(profile), "kernel at several numbers of threads or ranks",
            "rafter sweep --param threads=1..8");
  if (view == View::ranks)
    require(!profile.job.ranks.empty(), "MPI ranks", "mpirun rafter record -o rank-%r.rafter");
  if (view == View::objects) require(!profile.objects.empty(), "data objects", "rafter record");
  if (view == View::timeline)
    require(!profile.timeline.empty() && !profile.devices.empty(), "timeline",
            "rafter record --timeline");
  if (view == View::latency)
    require((profile.total.l1_misses || profile.total.sampled_loads) && !profile.devices.empty(),
            "load latencies", "rafter record [--timeline]");
}

View usual_view(const Profile& profile) {
  return has_sizes(profile) ? View::sizes : has_scaling(profile) ? View::scaling : View::roofline;
}

std::string view_text(const Profile& profile, View view, const TextOptions& options) {
  if (view >= View::sizes)
    return (view == View::sizes ? sizes_text : scaling_text)(profile, analysis::examine(profile),
                                                             options)
        .substr(1);
  constexpr std::array texts{summary, objects_text, timeline_text, latency_text, ranks_text};
  return texts.at(static_cast<std::size_t>(view))(profile, options);
}

}  // namespace rafter::report
