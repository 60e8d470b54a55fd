#include "report/gpu.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/gpu_steps.h"
#include "analysis/operators.h"
#include "analysis/rates.h"
#include "base/text.h"
#include "base/units.h"
#include "report/grid.h"
#include "report/names.h"
#include "report/table.h"

namespace rafter::report {
namespace {

constexpr std::size_t rows_in_a_section = 5;

// A job's first rank, or the busiest of the processes that took turns on it.
const GpuTime* speaker_of(const Profile& profile, int device) {
  const GpuTime* chosen = nullptr;
  for (const GpuTime& gpu : profile.gpus) {
    if (gpu.device == device &&
        (chosen == nullptr || gpu.rank < chosen->rank ||
         (gpu.rank == chosen->rank && gpu.whole.spent.busy() > chosen->whole.spent.busy())))
      chosen = &gpu;
  }
  return chosen;
}

std::string gpu_name(const GpuTime& gpu) {
  return gpu.rank ? fmt::format("rank {}", *gpu.rank) : fmt::format("GPU {}", gpu.number);
}

std::string period_line(const Profile& profile, const GpuTime& gpu) {
  std::string text =
      profile.gpus.size() > 1 ? fmt::format("On {}: busy", gpu_name(gpu)) : "GPU busy";
  text += fmt::format(" for {}, idle for {}.", format_seconds(gpu.whole.spent.busy()),
                      format_seconds(gpu.whole.spent.idle()));
  if (!gpu.steps) return text + "\n";
  text +=
      fmt::format(" A step takes {} ({} {}",
                  format_seconds(gpu.usual.spent.all() / gpu.steps->count), gpu.steps->count,
                  gpu.steps->sign == StepSign::annotation ? "annotated" : "found by repetition");
  if (gpu.steps->warm_up_seconds > 0)
    text += fmt::format(", after {} of warm-up", format_seconds(gpu.steps->warm_up_seconds));
  return text + ").\n";
}

std::string spending_line(const GpuTime& gpu) {
  const Spending& spent = gpu.usual.spent;
  if (spent.all() <= 0) return "";
  std::array<std::vector<std::string>, 2> parts;
  for (const Spent on : all_spent) {
    if (spent[on] >= 0.005 * spent.all())
      parts.at(on >= Spent::launch)
          .push_back(fmt::format("{} {}", name_of(on), format_percent(spent[on] / spent.all())));
  }
  parts[0].push_back(fmt::format("idle {}", format_percent(spent.idle() / spent.all())));
  return fmt::format("{} goes to: {}{}\n", gpu.steps ? "A step" : "Its time",
                     fmt::join(parts[0], ", "),
                     parts[1].empty() ? "" : fmt::format(" ({})", fmt::join(parts[1], ", ")));
}

std::string peaks_line(const GpuTime& gpu, const Device& device) {
  const analysis::PeakShares shares = analysis::peak_shares(gpu.usual, device);
  // A bound that rests on a sliver of the kernels says nothing.
  if (!(shares.modelled_share >= 0.2)) return "";
  std::vector<std::string> parts;
  if (shares.flop_rate) parts.push_back(rounded(*shares.flop_rate / 1e12) + " TFLOP/s");
  if (shares.compute) parts.push_back(format_percent(*shares.compute) + " of the peak");
  if (shares.bandwidth) parts.push_back(format_percent(*shares.bandwidth) + " of the bandwidth");
  if (parts.empty()) return "";
  const bool is_stated = std::ranges::count(device.roofs, data_sheet, &Roof::origin) > 0;
  return fmt::format("It reaches {}{}{}.\n", shares.modelled_share < 0.995 ? "at least " : "",
                     fmt::join(parts, ", "), is_stated ? "; peaks are from the data sheet" : "");
}

std::string unknown_line(const Profile& profile, int device) {
  constexpr std::array reasons{"no formula", "no shapes", "depends on values", "partly in others"};
  std::vector<std::string> parts;
  double sum = 0;
  for (const auto& [lack, share, names] : analysis::unknown_work(profile, device)) {
    sum += share;
    if (share < 0.005) continue;
    parts.push_back(fmt::format("{} {}",
                                lack ? reasons.at(static_cast<std::size_t>(*lack)) : "no operator",
                                format_percent(share)));
    if (lack) parts.back() += fmt::format(" ({})", fitted(listed(names, 2), 90));
    if (lack == Lack::shapes && share > 0.5 && !profile.imports.empty())
      parts.back() += ": profile with record_shapes=True";
  }
  if (sum <= 0) return "";
  return wrapped(
      "",
      fmt::format("Work is unknown for {} of the kernels' time{}{}.", format_percent(sum),
                  parts.empty() ? "" : ": ", fmt::join(parts, "; ")),
      2);
}

Grid idle_grid(const GpuTime& gpu, bool all_rows) {
  Grid grid{"", {"idle", "gaps", "cause", "the host is in", "at"}};
  for (const IdlePlace& place : gpu.places) {
    if (!all_rows &&
        (grid.rows.size() == rows_in_a_section || place.seconds < 0.005 * gpu.usual.spent.all()))
      break;
    grid.rows.push_back(
        {format_seconds(place.seconds), place.gaps, name_of(place.cause),
         place.name.empty() ? "what the trace does not name" : fitted(place.name, 48),
         place.file ? place_of(*place.file, place.line) : ""});
  }
  return grid;
}

Grid collective_grid(const Profile& profile, bool all_rows) {
  std::vector<const Kernel*> rows;
  for (const Kernel& row : profile.kernels) {
    if (row.op && is_communication(row.op->kind)) rows.push_back(&row);
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const Kernel* row) { return row->self.seconds; });
  Grid grid{"", {"collective", "calls", "time", "message", "ranks", "bus GB/s", "at best"}};
  for (const Kernel* row : rows) {
    if (!all_rows && grid.rows.size() == rows_in_a_section) break;
    const auto bus = analysis::bus_bandwidth(*row);
    grid.rows.push_back(
        {fitted(row->name, 40), datum(row->calls), format_seconds(row->self.seconds.value_or(0)),
         row->op->message_bytes ? Datum(format_bytes(*row->op->message_bytes)) : Datum(),
         datum(row->op->group_size), bus ? Datum(rounded(bus->mean / 1e9)) : Datum(),
         bus ? Datum(rounded(bus->best / 1e9)) : Datum()});
  }
  return grid;
}

// Of very many, those that keep the others waiting longest.
Grid gpu_grid(const Profile& profile, bool all_rows) {
  Grid grid{"",
            {"on", "computing", "communicating", "idle", "waited for others", "was waited for"}};
  const auto waits = analysis::waits_of(profile);
  std::multimap<double, std::size_t, std::greater<>> order;
  for (std::size_t index = 0; index < waits.size() && waits.size() > 1; ++index)
    order.emplace(waits[index] ? waits[index]->caused_seconds : 0, index);
  for (const auto& [caused, index] : order) {
    if (!all_rows && grid.rows.size() == 8) break;
    const Spending& spent = profile.gpus[index].usual.spent;
    grid.rows.push_back(
        {gpu_name(profile.gpus[index]), format_seconds(spent[Spent::computing]),
         format_seconds(spent[Spent::communicating]), format_seconds(spent.idle()),
         waits[index] ? Datum(format_seconds(waits[index]->waited_seconds)) : Datum(),
         waits[index] ? Datum(format_seconds(caused)) : Datum()});
  }
  return grid;
}

std::string operator_line(const analysis::Judged& row, const std::string& share,
                          std::size_t width) {
  const auto in_units = [](std::optional<double> figure, double unit) {
    return figure > 0 ? rounded(*figure / unit) : "-";
  };
  const auto bytes = row.work.bytes.find(Level::dram);
  const auto flops = analysis::main_precision(row.work) == Precision::int8
                         ? row.work.flops->at(Precision::int8)
                         : total_flops(row.work);
  const analysis::Verdict& verdict = row.verdict;
  return fmt::format(
      "{:>5}  {}{:>6}{:>8}{:>7}  {:<8}{:>5}{}\n", share, padded(label(*row.kernel, width), width),
      row.kernel->op ? fmt::format("{:.0f}", row.kernel->calls.value_or(0)) : "",
      in_units(row.rate(flops), 1e12),
      in_units(bytes != row.work.bytes.end() ? row.rate(bytes->second) : std::nullopt, 1e9),
      verdict.bound_name().value_or("-"), verdict.headroom ? rounded(*verdict.headroom) + "x" : "-",
      verdict.above_roof ? " above" : "");
}

}  // namespace

std::string step_lines(const Profile& profile) {
  std::string text;
  for (int device = 0; device < std::ssize(profile.devices); ++device) {
    if (const GpuTime* gpu = speaker_of(profile, device))
      text += period_line(profile, *gpu) + spending_line(*gpu) +
              peaks_line(*gpu, profile.devices[device]);
  }
  return text;
}

std::string operator_table(const std::vector<analysis::Judged>& rows, double whole,
                           const TextOptions& options) {
  const std::size_t width = options.all_rows ? 90 : 56;
  const auto share = [&](double seconds) {
    return whole > 0 ? format_percent(seconds / whole) : "-";
  };
  std::string text =
      "\n" +
      bold(fmt::format(" time  {} calls TFLOP/s   GB/s  bound  to roof", padded("operator", width)),
           options.colour) +
      "\n";
  const std::size_t shown =
      options.all_rows ? rows.size() : std::min(rows.size(), rows_on_a_screen);
  double rest = 0;
  for (std::size_t index = 0; const analysis::Judged& row : rows) {
    if (index++ < shown) {
      text += operator_line(row, share(row.work.seconds.value_or(0)), width);
    } else {
      rest += row.work.seconds.value_or(0);
    }
  }
  const std::size_t others = rows.size() - shown;
  return others == 0 ? text
                     : text + fmt::format("{:>5}  {} other{}\n", share(rest), others,
                                          others == 1 ? "" : "s");
}

std::string gpu_sections(const Profile& profile, const TextOptions& options) {
  std::string text;
  const auto add = [&](const Grid& grid) {
    if (!grid.rows.empty()) text += "\n" + grid_text(grid, options.colour);
  };
  for (int device = 0; device < std::ssize(profile.devices); ++device) {
    const GpuTime* gpu = speaker_of(profile, device);
    if (gpu == nullptr) continue;
    if (std::ranges::any_of(profile.kernels,
                            [&](auto& row) { return row.op && row.device == device; }))
      text += unknown_line(profile, device);
    add(idle_grid(*gpu, options.all_rows));
  }
  add(collective_grid(profile, options.all_rows));
  add(gpu_grid(profile, options.all_rows));
  return text;
}

}  // namespace rafter::report
