#include <fmt/format.h>

#include <cmath>

#include "analysis/objects.h"
#include "analysis/ranks.h"
#include "analysis/rates.h"
#include "analysis/timeline.h"
#include "model/names.h"
#include "report/grid.h"
#include "report/report.h"
#include "report/sweep.h"

namespace rafter::report {
namespace {

// Collects one line, and the header that goes with it. An empty cell is an unknown figure.
class Line {
 public:
  void add(const std::string& column, const std::string& text) { put(column, csv_cell(text)); }
  void add(const std::string& column, double figure) { put(column, csv_cell(figure)); }
  void add(const std::string& column, Named auto known) { put(column, name_of(known)); }
  template <class Value>
  void add(const std::string& column, const std::optional<Value>& figure) {
    figure ? add(column, *figure) : put(column, "");
  }
  template <class Value>
  void add_levels(const char* prefix, const std::map<Level, Value>& known) {
    for (const Level level : {Level::l1, Level::l2, Level::l3, Level::dram}) {
      add(fmt::format("{}_{}", prefix, name_of(level)),
          known.contains(level) ? std::optional(known.at(level)) : std::nullopt);
    }
  }

  std::string header() const { return fmt::format("{}\n", fmt::join(columns_, ",")); }
  std::string cells() const { return fmt::format("{}\n", fmt::join(cells_, ",")); }

 private:
  void put(const std::string& column, const std::string& cell) {
    columns_.push_back(column);
    cells_.push_back(cell);
  }

  std::vector<std::string> columns_;
  std::vector<std::string> cells_;
};

void add_work(Line& line, const analysis::Judged& judged) {
  const Work& work = judged.work;
  line.add("seconds", work.seconds);
  line.add("thread_seconds", work.thread_seconds);
  line.add("system_seconds", work.system_seconds);
  line.add("waiting_seconds", work.waiting_seconds);
  line.add("blocked_seconds", work.blocked_seconds);
  line.add("page_faults", work.page_faults);
  line.add("samples", work.samples);
  line.add("instructions", work.instructions);
  for (const char* name : names_of(Precision{})) {
    const Precision precision = *from_name<Precision>(name);
    std::optional<double> flops;
    if (work.flops && has_all_precisions(work)) flops = 0;
    if (work.flops && work.flops->contains(precision) && !work.only_rates)
      flops = work.flops->at(precision);
    line.add(fmt::format("flops_{}", name), flops);
  }
  const std::map<Level, double> bytes = work.only_rates ? std::map<Level, double>() : work.bytes;
  line.add_levels("bytes", bytes);
  line.add("flops_per_second", judged.flop_rate());
  line.add("bound", judged.verdict.bound_name());
  line.add("headroom", judged.verdict.headroom);
  line.add("mix_headroom", judged.verdict.mix_headroom);
  line.add("method_seconds", work.method.seconds);
  line.add("method_flops", work.method.flops);
  line.add_levels("method", work.method.bytes);
  line.add("bytes_HBM",
           bytes.contains(Level::hbm) ? std::optional(bytes.at(Level::hbm)) : std::nullopt);
  line.add("cycles", work.cycles);
  line.add("joules", work.joules);
  line.add("latency_seconds", judged.latency_seconds);
}

void add_account(Line& line, const analysis::Judged& judged) {
  analysis::Account account = judged.account.value_or(analysis::Account());
  const auto if_known = [&](double figure) {
    return judged.account ? std::optional(figure) : std::nullopt;
  };
  line.add("modelled_seconds", if_known(account.modelled_seconds()));
  line.add("cause", judged.account ? std::optional(account.cause()) : std::nullopt);
  for (const char* name : names_of(Cause{})) {
    const Cause cause = *from_name<Cause>(name);
    line.add(fmt::format("account_{}", name),
             cause == Cause::unexplained ? account.unexplained : if_known(account.parts[cause]));
  }
  line.add("integer_operations", judged.work.integer_operations);
  line.add("branches", judged.work.branches);
  line.add("mispredictions", account.mispredictions);
  line.add("tlb_misses", account.tlb_misses);
}

template <class Node>
Line line_of(const Node& node, const analysis::Judged& judged) {
  Line line;
  line.add("id", node.id);
  line.add("parent", node.parent);
  line.add("name", node.name);
  line.add("module", node.module);
  line.add("file", node.file);
  line.add("line", node.line);
  if constexpr (std::is_same_v<Node, Kernel>) {
    line.add("kind", node.kind);
    line.add("threads", node.threads);
    line.add("calls", node.calls);
    line.add("trips", node.trips);
  }
  line.add("self_seconds", node.self.seconds);
  add_work(line, judged);
  if constexpr (std::is_same_v<Node, Kernel>) {
    line.add("parameters", analysis::text_of(node.parameters));
  }
  line.add("seconds_error", analysis::time_error(judged.work));
  for (const Level level : {Level::l2, Level::l3, Level::dram})
    line.add(fmt::format("bytes_error_{}", name_of(level)),
             analysis::bytes_error(judged.work, level));
  add_account(line, judged);
  if constexpr (std::is_same_v<Node, Kernel>) line.add("shapes", node.op ? node.op->shapes : "");
  return line;
}

template <class Node>
std::string table(const std::vector<Node>& nodes, const std::vector<analysis::Judged>& judged,
                  const Run& run) {
  const auto in_window = [&](Line line) {
    if (!run.window_start) return line;
    line.add("window_start", run.window_start);
    line.add("window_end", run.window_end);
    return line;
  };
  std::string text = in_window(line_of(Node(), {})).header();
  for (const Node& node : nodes) text += in_window(line_of(node, judged[node.id - 1])).cells();
  return text;
}

std::string table(const std::vector<Line>& lines) {
  std::string text = lines.empty() ? "" : lines.front().header();
  for (const Line& line : lines) text += line.cells();
  return text;
}

std::string object_table(const Profile& profile, const analysis::Findings& findings) {
  std::vector<Line> lines;
  for (const auto& [total, by_row] : analysis::object_totals(profile, findings.parts)) {
    const DataObject& object = profile.objects[total.object];
    for (const auto& [kernel, use] : by_row) {
      Line& line = lines.emplace_back();
      line.add("name", object.name);
      line.add("kind", object.kind);
      line.add("size", object.size_bytes);
      line.add("file", object.file);
      line.add("line", object.line);
      line.add("kernel", kernel->id);
      line.add("kernel_name", kernel->name);
      for (const Level level : {Level::l1, Level::l2, Level::l3, Level::dram})
        line.add(fmt::format("bytes_{}", name_of(level)),
                 use.bytes.contains(level) ? std::optional(std::round(use.bytes.at(level)))
                                           : std::nullopt);
      line.add("pattern",
               use.pattern == Pattern::unknown ? std::nullopt : std::optional(use.pattern));
      line.add("stride_bytes", use.pattern == Pattern::stride
                                   ? std::optional<double>(use.stride_bytes)
                                   : std::nullopt);
    }
  }
  return table(lines);
}

std::string window_table(const Profile& profile, const analysis::Findings& findings) {
  std::vector<Line> lines;
  for (const analysis::Moment& moment : analysis::timeline_of(profile, findings).moments) {
    Line& line = lines.emplace_back();
    line.add("thread", moment.window->thread);
    line.add("start", moment.window->start);
    line.add("end", moment.window->end);
    line.add("phase", moment.phase);
    add_work(line, moment.judged);
  }
  return table(lines);
}

}  // namespace

std::string csv(const Profile& profile, bool of_callers, View view,
                const analysis::ResourceGroups& groups) {
  const analysis::Findings findings = analysis::examine(profile);
  if (view == View::sizes) return grid_csv(sizes_grid(profile, findings));
  if (view == View::scaling) return grid_csv(resources_grid(profile, findings, groups));
  if (view == View::ranks) {
    Grid spreads = analysis::rank_grids(profile, findings).second;
    spreads.columns.insert(spreads.columns.begin() + 1, "name");
    for (const Kernel& kernel : profile.kernels) {
      std::vector<Datum>& row = spreads.rows[kernel.id - 1];
      row.insert(row.begin() + 1, kernel.name);
    }
    return grid_csv(spreads);
  }
  if (view == View::objects) return object_table(profile, findings);
  if (view == View::timeline) return window_table(profile, findings);
  return of_callers ? table(profile.callers, findings.callers, profile.run)
                    : table(profile.kernels, findings.kernels, profile.run);
}

}  // namespace rafter::report
