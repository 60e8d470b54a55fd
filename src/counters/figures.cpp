#include "counters/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "model/names.h"

namespace rafter::counters {

Values values_of(const Formulas& formulas, const Counts& counts) {
  Values values(formulas.counter_count());
  for (const auto& [name, count] : counts) {
    const auto counter = formulas.counter(name);
    if (counter && std::isnan(values[*counter].value_or(NAN))) values[*counter] = count;
  }
  return values;
}

Figure figure_of(const Formulas& formulas, const Formulas::Result& result, const Values& values) {
  Figure figure{.value = result.value,
                .formula = formulas.text_of(*result.formula, values),
                .counters = formulas.used(*result.formula, values),
                .lacking = formulas.lacking(*result.formula, values)};
  figure.socket_wide = std::ranges::any_of(
      figure.counters, [&](int counter) { return formulas.is_socket_wide(counter); });
  return figure;
}

Figures derive(const Formulas& formulas, const Counts& counts) {
  const Values values = values_of(formulas, counts);
  Figures figures;
  for (const Formulas::Result& result : formulas.evaluate(values)) {
    figures[*result.figure] = figure_of(formulas, result, values);
  }
  // It would count the same operations again.
  if (figures.contains("flops.fp64") || figures.contains("flops.fp32")) figures.erase("flops.any");
  return figures;
}

std::vector<Warning> caveats_of(const Formulas& formulas, const Counts& counts) {
  std::vector<Warning> warnings;
  for (const auto& [name, count] : counts) {
    const auto counter = formulas.counter(name);
    const std::string* caveat = counter && count > 0 ? formulas.caveat(*counter) : nullptr;
    if (caveat != nullptr) warnings.push_back({"counter-caveat", *caveat});
  }
  return warnings;
}

std::vector<Warning> doubts_about(const Figures& figures) {
  std::vector<Warning> warnings;
  std::vector<std::string> wide;
  for (const auto& [name, figure] : figures) {
    if (figure.socket_wide) wide.push_back(name);
    if (figure.lacking.empty()) continue;
    warnings.push_back({"partial-count", fmt::format("{} may be too low: {} did not get counted.",
                                                     name, listed(figure.lacking))});
  }
  if (!wide.empty()) {
    warnings.push_back({"socket-wide", fmt::format("Counted for whole sockets, with whatever else "
                                                   "ran on them: {}.",
                                                   listed(wide))});
  }
  return warnings;
}

Work work_of(const Figures& figures, Method method) {
  static const std::map<std::string, std::optional<double> Work::*> plain{
      {"seconds", &Work::seconds},
      {"thread_seconds", &Work::thread_seconds},
      {"page_faults", &Work::page_faults},
      {"instructions", &Work::instructions},
      {"lane_instructions", &Work::lane_instructions},
      {"cycles", &Work::cycles},
      {"joules", &Work::joules}};
  Work work;
  for (const auto& [name, figure] : figures) {
    const std::string_view kind = std::string_view(name).substr(name.find('.') + 1);
    if (const auto member = plain.find(name); member != plain.end()) {
      work.*member->second = figure.value;
    } else if (const auto level = from_name<Level>(kind); level && name.starts_with("bytes.")) {
      work.bytes[*level] = figure.value;
      work.method.bytes[*level] = method;
    } else if (const auto precision = from_name<Precision>(kind)) {
      const bool tensor = name.starts_with("tensor.");
      if (!tensor && !name.starts_with("flops.")) continue;
      if (!work.flops) work.flops.emplace();
      (*work.flops)[*precision] += figure.value;
      if (tensor && figure.value > 0) {
        work.mix[{Operation::tile, *precision, 0}].amount = figure.value;
      }
    }
  }
  if (work.seconds) work.method.seconds = method;
  if (work.flops) work.method.flops = method;
  return work;
}

Evidence evidence_of(Figures figures, Counts counts) {
  Evidence evidence;
  for (auto& [name, figure] : figures) {
    evidence.origins.push_back(
        {name, std::move(figure.file), std::move(figure.formula), figure.socket_wide});
  }
  std::erase_if(counts, [](const auto& count) { return !(count.second >= 0); });
  evidence.counters = std::move(counts);
  return evidence;
}

}  // namespace rafter::counters
