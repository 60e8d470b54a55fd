#include "import/formats/ncu_launches.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "model/names.h"

namespace rafter::import {
namespace {

constexpr std::size_t most_metrics = 100'000;

// The sections' rates of operations, whose names do not say that they are rates.
bool is_derived_rate(std::string_view name) {
  return name.starts_with("derived__smsp__sass_thread_inst_executed_op_");
}

bool is_a_sum(std::string_view name) { return key_of(name).ends_with("_sum"); }

Roof roof_of(std::string_view figure, double value) {
  const std::string kind(figure.substr(figure.rfind('.') + 1));
  if (figure.starts_with("roof.bytes.")) return bandwidth_roof(kind, value);
  std::string name = kind;
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
  return compute_roof(name + (figure.starts_with("roof.tensor.") ? " tensor" : " FMA"), value);
}

}  // namespace

NcuLaunches::NcuLaunches(Input& input)
    : input_(input),
      formulas_(counters::Formulas::named("nvidia")),
      clock_(*formulas_.counter("sm__cycles_elapsed.avg.per_second")),
      amounts_(formulas_.counter_count()),
      rates_(formulas_.counter_count()) {}

NcuLaunches::Metric NcuLaunches::describe(std::string_view name, std::string_view unit) {
  Metric metric{.name = std::string(name), .scale = scale_of(unit)};
  // One label can stand for several metrics, which only their units tell apart.
  const bool is_label = !has(name, "__");
  if (is_label && unit == "%") metric.name += " (%)";
  if (is_label && unit == "inst" && name.ends_with("Instructions Executed Per Cycle")) {
    metric.name += " (operations)";
  }
  if (!metric.name.ends_with("(%)")) metric.counter = formulas_.counter(metric.name);
  const std::string proper = metric.counter ? formulas_.name_of(*metric.counter) : metric.name;
  const std::string key = key_of(proper);
  for (const auto& [suffix, form] : {std::pair(std::string_view("_per_second"), Form::per_second),
                                     {"_per_cycle_elapsed", Form::per_cycle}}) {
    if (!key.ends_with("_sum" + std::string(suffix))) continue;
    metric.rate_of = formulas_.counter(key.substr(0, key.size() - suffix.size()));
    metric.form = form;
  }
  if (is_derived_rate(proper)) {
    metric.rate_of = std::exchange(metric.counter, std::nullopt);
    metric.form = Form::per_cycle;
  }
  if (is_a_sum(proper)) metric.form = Form::amount;
  if (key == "device_attribute_display_name") metric.describes = &Launch::device;
  if (key == "launch_grid_size" || key == "grid_size") metric.describes = &Launch::grid;
  if (key == "launch_block_size" || key == "block_size") metric.describes = &Launch::block;
  metric.is_kept = !key.starts_with("device_attribute_") && !has(name, ":");
  metric.slot = slots_.try_emplace(metric.name, slots_.size()).first->second;
  seen_in_.resize(slots_.size());
  return metric;
}

int NcuLaunches::metric(std::string_view name, std::string_view unit) {
  lookup_.assign(name).append(1, '\n').append(unit);
  if (const auto found = metric_numbers_.find(lookup_); found != metric_numbers_.end()) {
    return found->second;
  }
  if (metrics_.size() == most_metrics) {
    input_.fail_here(fmt::format("the file has more than the limit of {} metrics", most_metrics),
                     "check that its columns are those of the header");
  }
  metrics_.push_back(describe(name, unit));
  return metric_numbers_[lookup_] = static_cast<int>(metrics_.size()) - 1;
}

void NcuLaunches::add(int number, std::string_view text) {
  const Metric& metric = metrics_[number];
  if (std::exchange(seen_in_[metric.slot], launch_number_) == launch_number_) return;
  order_.push_back(metric.slot);
  if (metric.describes != nullptr && (launch_.*metric.describes).empty()) {
    const auto size =
        metric.describes == &Launch::device ? std::nullopt : input_.try_number(text, metric.name);
    launch_.*metric.describes = size ? fmt::format("{:.0f}", *size) : std::string(text);
  }
  const bool is_needed = metric.counter || metric.rate_of;
  if (!is_needed && !metric.is_kept) return;
  // What follows a value in brackets is its instances.
  if (text.ends_with(')') || text.ends_with('}'))
    text = text.substr(0, text.find_first_of("({", 1));
  const double value =
      metric.scale * (is_needed ? input_.number(text, metric.name)
                                : input_.try_number(text, metric.name).value_or(NAN));
  if (is_needed || value >= 0) values_.emplace_back(number, value);
}

std::size_t NcuLaunches::entry_of_launch() {
  const auto [found, added] =
      entries_.try_emplace(launch_.device + '\n' + launch_.kernel +
                               (input_.part_launches_by_shape ? launch_.grid + launch_.block : ""),
                           reading_.entries.size());
  if (added) {
    reading_.add(input_, {.name = launch_.kernel,
                          .kind = KernelKind::gpu,
                          .machine = {DeviceKind::gpu, launch_.device},
                          .calls = 0});
    totals_.emplace_back();
  }
  return found->second;
}

void NcuLaunches::keep_metrics(Totals& totals) {
  const auto slot_of = [&](const auto& entry) { return metrics_[entry.first].slot; };
  if (!std::ranges::is_sorted(values_, {}, slot_of)) std::ranges::sort(values_, {}, slot_of);
  auto kept = totals.metrics.begin();
  for (const auto& each : values_) {
    if (!metrics_[each.first].is_kept || std::isnan(each.second)) continue;
    while (kept != totals.metrics.end() && slot_of(*kept) < slot_of(each)) ++kept;
    if (kept == totals.metrics.end() || slot_of(*kept) != slot_of(each)) {
      if (++kept_counts_ > most_counts) continue;
      kept = totals.metrics.insert(kept, {each.first, {}});
    }
    kept->second.value += launch_.count * each.second;
    kept->second.launches += launch_.count;
  }
}

// The clock differs from launch to launch, so a roof is the highest that any had.
void NcuLaunches::note_device(const counters::Formulas::Result& result, const Machine& machine) {
  Device& device = reading_.devices[machine];
  if (*result.figure == "device.units") {
    device.units = static_cast<int>(std::min(result.value, 1e6));
  } else if (*result.figure == "device.clock") {
    device.clock_hz = std::max(device.clock_hz.value_or(0), result.value);
  } else if (result.value > 0) {
    const Roof roof = roof_of(*result.figure, result.value);
    const auto same = std::ranges::find(device.roofs, roof.name, &Roof::name);
    if (same == device.roofs.end()) return device.roofs.push_back(roof);
    same->value = std::max(same->value, roof.value);
  }
}

// Returns the launch's seconds: NaN if they are unknown, and nothing if it has no figure at all.
std::optional<double> NcuLaunches::add_figures(Entry& entry, Totals& totals) {
  std::vector<const std::string*> done;
  const auto add_to = [&](auto& sums, const counters::Formulas::Result& result, double factor,
                          const counters::Values& values, const char* form) {
    if (std::ranges::count(done, result.figure) != 0) return;
    done.push_back(result.figure);
    Sum& sum = sums[result.figure];
    sum.value += launch_.count * factor * result.value;
    sum.launches += launch_.count;
    if (entry.figures.contains(*result.figure)) return;
    counters::Figure& figure = entry.figures[*result.figure] = figure_of(formulas_, result, values);
    figure.formula = fmt::format(fmt::runtime(form), figure.formula);
  };
  double seconds = NAN;
  for (const auto& result : formulas_.evaluate(amounts_)) {
    if (result.figure->starts_with("roof.") || result.figure->starts_with("device.")) {
      note_device(result, entry.machine);
      continue;
    }
    if (*result.figure == "seconds") seconds = result.value;
    add_to(totals.figures, result, 1, amounts_, "{}");
  }
  for (const auto& result : formulas_.evaluate(rates_)) {
    if (!has(*result.figure, ".")) continue;
    std::isnan(seconds)
        ? add_to(totals.rates, result, 1, rates_, "({}) per second")
        : add_to(totals.figures, result, seconds, rates_, "({}) per second * seconds");
  }
  return done.empty() ? std::nullopt : std::optional(seconds);
}

void NcuLaunches::end_launch() {
  if (!order_.empty() && !launch_.kernel.empty()) {
    last_was_cut_ = order_.size() < previous_order_.size() &&
                    std::equal(order_.begin(), order_.end(), previous_order_.begin());
    std::ranges::fill(amounts_, std::nullopt);
    std::ranges::fill(rates_, std::nullopt);
    const auto set = [](std::optional<double>& slot, double value) {
      if (std::isnan(slot.value_or(NAN))) slot = value;
    };
    for (const auto& [number, value] : values_) {
      if (const auto counter = metrics_[number].counter) set(amounts_[*counter], value);
    }
    for (const auto& [number, value] : values_) {
      const Metric& metric = metrics_[number];
      const double factor = metric.form == Form::per_cycle ? amounts_[clock_].value_or(NAN) : 1;
      if (metric.rate_of) set(rates_[*metric.rate_of], value * factor);
    }
    const std::size_t index = entry_of_launch();
    Entry& entry = reading_.entries[index];
    const std::optional<double> seconds = add_figures(entry, totals_[index]);
    const auto is_unknown = [](const auto& value) { return std::isnan(value.second); };
    if (!seconds && std::ranges::any_of(values_, is_unknown)) {
      totals_[index].failed += launch_.count;
    } else {
      *entry.calls += launch_.count;
      keep_metrics(totals_[index]);
      Launches launches{shape_of(launch_.grid), shape_of(launch_.block), launch_.count};
      if (!std::isnan(seconds.value_or(NAN))) launches.seconds = *seconds * launch_.count;
      add_launches(entry.launches, launches);
    }
    previous_order_.swap(order_);
  }
  order_.clear();
  values_.clear();
  launch_ = {};
  ++launch_number_;
}

void NcuLaunches::complete(Entry& entry, const Totals& totals, std::vector<std::string>& uneven) {
  const auto is_work = [](const auto& sum) { return has(*sum.first, "."); };
  entry.only_rates = !totals.rates.empty() && std::ranges::none_of(totals.figures, is_work) &&
                     !entry.figures.contains("seconds");
  counters::Figures figures;
  bool is_uneven = false;
  for (const auto& [name, sum] : entry.only_rates ? totals.rates : totals.figures) {
    if (sum.launches < *entry.calls) {
      is_uneven = true;
      continue;
    }
    counters::Figure& figure = figures[*name] = std::move(entry.figures[*name]);
    figure.value = entry.only_rates ? sum.value / sum.launches : sum.value;
  }
  if (is_uneven) uneven.push_back(in_quotes(entry.name));
  entry.figures = std::move(figures);
  for (const auto& [number, sum] : totals.metrics) {
    const Metric& metric = metrics_[number];
    if (metric.form != Form::amount) entry.counts[metric.name] = sum.value / sum.launches;
    if (metric.form == Form::amount && sum.launches == *entry.calls)
      entry.counts[metric.name] = sum.value;
  }
  if (*entry.calls == 0) entry.calls = totals.failed;
}

Reading NcuLaunches::finish() {
  end_launch();
  if (last_was_cut_) input_.fail_truncated("its last launch has only the first of its metrics");
  std::vector<std::string> uneven;
  std::vector<std::string> failed;
  std::vector<std::string> uncounted;
  for (std::size_t index = 0; index < totals_.size(); ++index) {
    Entry& entry = reading_.entries[index];
    complete(entry, totals_[index], uneven);
    if (totals_[index].failed > 0) failed.push_back(in_quotes(entry.name));
    const auto instructions = entry.figures.extract("tensor_instructions");
    const auto tensor = entry.figures.lower_bound("tensor.");
    if (instructions && instructions.mapped().value > 0 &&
        (tensor == entry.figures.end() || !tensor->first.starts_with("tensor."))) {
      uncounted.push_back(in_quotes(entry.name));
    }
    totals_[index] = {};
  }
  const auto warn = [&](const char* id, const std::vector<std::string>& names, const char* text) {
    if (!names.empty())
      reading_.warnings.push_back({id, fmt::format(fmt::runtime(text), listed(names, 2))});
  };
  warn("failed-launches", failed, "Launches of {} have no values, and are left out of the sums.");
  warn("uneven-launches", uneven,
       "Figures that only some launches of {} have are unknown. Export each run on its own.");
  warn("partial-count", uncounted,
       "FLOPs are too low for {}: tensor instructions ran, and the file does not say how many "
       "operations each did. Collect the sm__ops_path_tensor metrics.");
  if (kept_counts_ > most_counts) {
    reading_.warnings.push_back(
        {"counters-dropped", fmt::format("Only the first {} raw counters are kept. All figures "
                                         "were computed before any was dropped.",
                                         most_counts)});
  }
  return std::move(reading_);
}

}  // namespace rafter::import
