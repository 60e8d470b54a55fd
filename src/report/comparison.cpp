#include "report/comparison.h"

#include <fmt/format.h>

#include "analysis/comparing/factors.h"
#include "analysis/rates.h"
#include "base/units.h"
#include "report/account.h"
#include "report/grid.h"
#include "report/names.h"
#include "report/operator_comparison.h"
#include "report/table.h"

namespace rafter::report {
namespace {

using analysis::Comparable;
using analysis::Match;
using analysis::Side;
using analysis::SpeedUp;
using Figure = std::optional<double>;

SpeedUp speed_up_of(const Match& match, std::size_t side) {
  if (!match.sides[0] || !match.sides[side]) return {};
  const SpeedUp speed = analysis::speed_up(*match.sides[0], *match.sides[side]);
  return match.is_of_windows ? analysis::per_work(speed) : speed;
}

template <class Key>
Figure found(const std::map<Key, double>& figures, const Key& key) {
  return figures.contains(key) ? Figure(figures.at(key)) : std::nullopt;
}

std::vector<std::pair<std::string, Figure>> comparable_figures(const Side& side) {
  const Comparable form = comparable(side);
  std::vector<std::pair<std::string, Figure>> all{
      {"units", form.units}, {"clock", form.clock},
      {"ipc", form.ipc},     {"issue_share", form.issue_share},
      {"lanes", form.lanes}, {"lane_share", form.lane_share}};
  for (const Level level : {Level::l1, Level::l2, Level::l3})
    all.emplace_back(fmt::format("hit_rate_{}", name_of(level)), found(form.hit_rates, level));
  for (const std::string roof : {"compute", "L1", "L2", "L3", "DRAM"})
    all.emplace_back("roof_share_" + roof, found(form.roof_shares, roof));
  all.insert(all.end(), {{"watts", form.watts},
                         {"joules", side.judged.work.joules},
                         {"flops_per_joule", form.flops_per_joule}});
  return all;
}

std::string sentence_of(const Compared& compared, const Match& match, std::size_t side) {
  constexpr std::array better{"less work (fewer lane operations)",
                              "more units (threads or multiprocessors)", "a higher clock",
                              "more instructions per cycle (IPC)",
                              "more lanes for each instruction (vectors)"};
  constexpr std::array worse{
      "more work (lane operations)", "fewer units (threads or multiprocessors)", "a lower clock",
      "fewer instructions per cycle (IPC)", "fewer lanes for each instruction (vectors)"};
  const SpeedUp speed = speed_up_of(match, side);
  if (!speed.value && match.is_of_windows)
    return "The speed-up is unknown: a window has no times or no counts.";
  if (!speed.value) return "The speed-up is unknown: one of the two has no time.";
  const bool is_faster = *speed.value >= 1;
  const std::string start = fmt::format(
      "{} is {:.2f} times as {} as {}{}{}", compared.names[side],
      is_faster ? *speed.value : 1 / *speed.value, is_faster ? "fast" : "slow", compared.names[0],
      &match == &compared.comparison.total ? "" : " in " + match.name,
      match.is_of_windows ? ", by the operations a second in their windows" : "");
  if (!speed.largest && std::ranges::any_of(compared.comparison.kernels, is_of_operator))
    return start + (&match == &compared.comparison.total ? ", in the time of their kernels." : ".");
  if (!speed.largest) return start + "; some of the factors are unknown.";
  return fmt::format("{}. The largest factor is {}: {:.2f}.{}", start,
                     (is_faster ? better : worse)[*speed.largest], *speed.factors[*speed.largest],
                     changed_cause(match.sides[0]->judged, match.sides[side]->judged));
}

// Across devices the totals are of different things, so the longest kernel that both have speaks.
const Match& headline_of(const analysis::Comparison& comparison, std::size_t side) {
  if (std::ranges::any_of(comparison.kernels, is_of_operator) &&
      comparison.total.sides[0]->device->kind == DeviceKind::gpu)
    return comparison.total;
  const auto is_gpu = [](const std::optional<Side>& each) {
    return each->device != nullptr && each->device->kind == DeviceKind::gpu;
  };
  for (const Match& match : comparison.kernels) {
    if (match.sides[0] && match.sides[side] &&
        (is_gpu(match.sides[0]) || is_gpu(match.sides[side])))
      return match;
  }
  return comparison.total;
}

Grid kernel_grid(const Compared& compared, std::size_t side, bool all_rows) {
  Grid grid{"",
            {"kernel", "before", "after", "speed-up", "work", "units", "clock", "IPC", "lanes",
             "instructions", "DRAM bytes", "bound"}};
  const auto add = [&](const Match& match) {
    const auto work = [&](std::size_t of) {
      return match.sides[of] ? match.sides[of]->judged.work : Work();
    };
    const auto time = [&](std::size_t of) {
      return work(of).seconds ? Datum(format_seconds(*work(of).seconds)) : Datum();
    };
    const auto bound = [&](std::size_t of) {
      return match.sides[of] ? match.sides[of]->judged.verdict.bound_name().value_or("-")
                             : "absent";
    };
    const auto factor = [](Figure figure) {
      return figure ? Datum(fmt::format("{:.2f}", *figure)) : Datum();
    };
    const auto change = [](Figure before, Figure after) {
      return before > 0 && after ? Datum(fmt::format("{:+.1f}%", 100 * (*after / *before - 1)))
                                 : Datum();
    };
    const SpeedUp speed = speed_up_of(match, side);
    std::vector<Datum>& row = grid.rows.emplace_back(
        std::vector<Datum>{fitted(match.name, 32), time(0), time(side), factor(speed.value)});
    for (const Figure each : speed.factors) row.push_back(factor(each));
    row.insert(row.end(),
               {change(work(0).instructions, work(side).instructions),
                change(found(work(0).bytes, Level::dram), found(work(side).bytes, Level::dram)),
                bound(0) == bound(side) ? bound(0) : bound(0) + " to " + bound(side)});
  };
  add(compared.comparison.total);
  for (const Match& match : compared.comparison.kernels) {
    if ((all_rows || grid.rows.size() <= rows_on_a_screen) && (match.sides[0] || match.sides[side]))
      add(match);
  }
  return grid;
}

Grid device_grid(const Compared& compared, const Match& match) {
  Grid grid{"", {fitted(match.name, 32)}, {{"device"}}};
  for (std::size_t side = 0; side < match.sides.size(); ++side) {
    if (!match.sides[side]) continue;
    grid.columns.push_back(fitted(compared.names[side], 28));
    grid.rows[0].push_back(match.sides[side]->device != nullptr
                               ? Datum(fitted(match.sides[side]->device->name, 28))
                               : Datum());
    for (std::size_t row = 1; auto [name, figure] : comparable_figures(*match.sides[side])) {
      const bool is_share = name.find("share") != std::string::npos || name.starts_with("hit");
      const bool is_billions = name == "clock" || name == "flops_per_joule";
      std::ranges::replace(name, '_', ' ');
      if (row == grid.rows.size())
        grid.rows.push_back({name == "clock" ? "clock, GHz"
                             : is_billions   ? "GFLOP per joule"
                             : name == "ipc" ? "IPC"
                                             : name});
      grid.rows[row++].emplace_back(!figure    ? "unknown"
                                    : is_share ? format_percent(*figure)
                                               : rounded(*figure / (is_billions ? 1e9 : 1)));
    }
  }
  return grid;
}

Json match_json(const Compared& compared, const Match& match) {
  Json profiles = Json::array();
  for (std::size_t side = 0; side < match.sides.size(); ++side) {
    Json& object = profiles.emplace_back();
    if (!match.sides[side]) continue;
    const analysis::Judged& judged = match.sides[side]->judged;
    object = with_work({{"kernel", judged.kernel != nullptr ? Json(judged.kernel->id) : Json()}},
                       judged);
    for (const auto& [name, figure] : comparable_figures(*match.sides[side]))
      object[name] = value(figure);
    object["method"]["cycles"] = name_of(
        comparable(*match.sides[side]).cycles_are_modelled ? Method::modelled : Method::counter);
    const SpeedUp speed = speed_up_of(match, side);
    object["speedup"] = value(speed.value);
    for (std::size_t factor = 0; factor < speed.factors.size(); ++factor)
      object["factors"][analysis::factor_names[factor]] = value(speed.factors[factor]);
    object["largest_factor"] =
        speed.largest && side > 0 ? Json(analysis::factor_names[*speed.largest]) : Json();
    if (side > 0 && match.sides[0]) object["sentence"] = sentence_of(compared, match, side);
  }
  return {{"name", match.name}, {"profiles", profiles}};
}

Grid long_grid(const Compared& compared) {
  Grid grid{"",
            {"kernel", "profile", "seconds", "instructions", "flops", "bytes_L1", "bytes_L2",
             "bytes_L3", "bytes_DRAM", "bound", "speedup"}};
  for (const char* name : analysis::factor_names)
    grid.columns.push_back(fmt::format("factor_{}", name));
  for (const auto& [name, figure] : comparable_figures({})) grid.columns.push_back(name);
  const auto add = [&](const Match& match) {
    for (std::size_t side = 0; side < match.sides.size(); ++side) {
      if (!match.sides[side]) continue;
      const Work& work = match.sides[side]->judged.work;
      std::vector<Datum>& row = grid.rows.emplace_back(
          std::vector<Datum>{match.name, compared.names[side], datum(work.seconds),
                             datum(work.instructions), datum(total_flops(work))});
      for (const Level level : {Level::l1, Level::l2, Level::l3, Level::dram})
        row.push_back(datum(found(work.bytes, level)));
      const SpeedUp speed = speed_up_of(match, side);
      row.insert(row.end(),
                 {datum(match.sides[side]->judged.verdict.bound_name()), datum(speed.value)});
      for (const Figure factor : speed.factors) row.push_back(datum(factor));
      for (const auto& [name, figure] : comparable_figures(*match.sides[side]))
        row.push_back(datum(figure));
    }
  };
  add(compared.comparison.total);
  for (const Match& match : compared.comparison.kernels) add(match);
  return grid;
}

}  // namespace

std::string breach_text(const Compared& compared, const analysis::Breach& breach) {
  if (breach.reason) {
    return fmt::format("{} cannot be held to '{}': in {}, {}", fitted(breach.kernel, 80),
                       fitted(breach.rule, 80), compared.names[breach.side], *breach.reason);
  }
  return fmt::format(
      "{} breaks '{}' in {}: {:.4g} became {:.4g}{}", fitted(breach.kernel, 80),
      fitted(breach.rule, 80), compared.names[breach.side], *breach.before, *breach.after,
      breach.before > 0 ? fmt::format(" ({:+.1f}%)", 100 * (*breach.after / *breach.before - 1))
                        : "");
}

std::string comparison(const Compared& compared, const std::string& format,
                       const TextOptions& options) {
  if (format == "csv") return grid_csv(long_grid(compared));
  if (format == "json") {
    const auto breach = [&](const analysis::Breach& each) -> Json {
      return {{"rule", each.rule},          {"kernel", each.kernel},
              {"profile", each.side},       {"before", value(each.before)},
              {"after", value(each.after)}, {"reason", value(each.reason)}};
    };
    return printed(
        {{"schema", 1},
         {"profiles", compared.names},
         {"total", match_json(compared, compared.comparison.total)},
         {"kernels", list(compared.comparison.kernels,
                          [&](const Match& match) { return match_json(compared, match); })},
         {"failures", list(compared.breaches, breach)}});
  }
  const bool is_markdown = format == "markdown";
  const auto table = [&](const Grid& grid) {
    return (is_markdown ? grid_markdown(grid) : grid_text(grid, options.colour)) + "\n";
  };
  const auto paragraph = [&](const std::string& words) {
    return (is_markdown ? markdown_text(words) + "\n" : wrapped("", words, 0)) + "\n";
  };
  std::string text;
  const bool by_operator = std::ranges::any_of(compared.comparison.kernels, is_of_operator);
  for (std::size_t side = 1; side < compared.names.size(); ++side) {
    text += paragraph(sentence_of(compared, headline_of(compared.comparison, side), side));
    for (const Grid& grid : by_operator
                                ? operator_grids(compared, side, options.all_rows)
                                : std::vector{kernel_grid(compared, side, options.all_rows)})
      text += table(grid);
  }
  if (!by_operator) text += table(device_grid(compared, headline_of(compared.comparison, 1)));
  for (const analysis::Breach& breach :
       is_markdown ? compared.breaches : std::vector<analysis::Breach>())
    text += "- " + markdown_text(breach_text(compared, breach)) + "\n";
  text += (is_markdown && !compared.breaches.empty() ? "\n" : "") +
          paragraph(by_operator ? "Times are those of each operator's kernels, and each is held "
                                  "against its own card's roofs."
                                : "The five factors multiply to the speed-up. Without counters, "
                                  "cycles are thread time "
                                  "at the measured clock.");
  return text.substr(0, text.size() - 1);
}

}  // namespace rafter::report
