#include "import/join/kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace rafter::import {
namespace {

using counters::Figure;

// Tools differ in return types, parameters and spaces: "void f<int>(float const *)" is "f<int>".
std::string bare_name(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  if (name.ends_with(')')) {
    std::size_t at = name.size();
    for (int depth = 0; at > 0 && (depth > 0 || at == name.size());) {
      --at;
      depth += (name[at] == ')') - (name[at] == '(');
    }
    if (at > 0) name = name.substr(0, at);
  }
  std::string bare(name);
  std::erase(bare, ' ');
  return bare;
}

bool is_work(const std::string& figure) { return has(figure, "."); }
bool is_flops(const std::string& figure) { return figure.starts_with("flops."); }

// Two runs never take quite the same time, or move quite the same bytes.
bool disagree(const std::string& figure, double first, double second) {
  if (figure != "seconds" && !is_work(figure)) return false;
  return std::abs(first - second) > (is_flops(figure) ? 0.02 : 0.1) * std::max(first, second);
}

void scale(Entry& entry, double calls) {
  const double factor = calls / *entry.calls;
  for (auto& [name, figure] : entry.figures) {
    figure.value *= factor;
    figure.formula = fmt::format("({}) * {} / {} launches", figure.formula, calls, *entry.calls);
  }
  entry.calls = calls;
  entry.explained_times *= factor;
  entry.formulas = nullptr;  // its counts stay those of the launches that were measured
}

// FLOPs of no known precision are the same as those of known ones. So are two precisions that were
// made of one event, which happens on AMD's processors.
void count_flops_once(counters::Figures& figures) {
  const auto doubles = figures.find("flops.fp64");
  const auto singles = figures.find("flops.fp32");
  if (doubles == figures.end() && singles == figures.end()) return;
  figures.erase("flops.any");
  if (doubles == figures.end() || singles == figures.end() || doubles->second.counters.empty() ||
      doubles->second.formula != singles->second.formula) {
    return;
  }
  figures["flops.any"] = doubles->second;
  figures.erase("flops.fp64");
  figures.erase("flops.fp32");
}

}  // namespace

// A figure whose counters were spread over two runs takes the place of each run's part.
void Kernels::rederive(Entry& entry, const Entry& more, const counters::Counts& own,
                       const std::string& file) {
  const counters::Formulas& formulas = *entry.formulas;
  const counters::Values first = values_of(formulas, own);
  const counters::Values second = values_of(formulas, more.counts);
  const std::string own_file = entry.figures.empty() ? "" : entry.figures.begin()->second.file;
  for (auto& [name, figure] : derive(formulas, entry.counts)) {
    const auto all_in = [&counters = figure.counters](const counters::Values& values) {
      return std::ranges::all_of(
          counters, [&](int counter) { return !std::isnan(values[counter].value_or(NAN)); });
    };
    if (all_in(first) || all_in(second)) continue;
    figure.file =
        own_file.empty() || own_file == file ? file : fmt::format("{} + {}", own_file, file);
    entry.figures[name] = std::move(figure);
  }
}

void Kernels::merge(Joined& into, Entry more, const std::string& file) {
  Entry& entry = into.entry;
  const std::string who = entry.name.empty() ? "the whole program" : in_quotes(entry.name);
  if (entry.calls > 0 && more.calls > 0 && entry.calls != more.calls) {
    if (entry.kind == KernelKind::gpu) {
      scaled_.push_back(fmt::format("{} ({} launches to {})", who, *more.calls, *entry.calls));
      scale(more, *entry.calls);
      into.is_scaled = true;
    } else {
      conflicts_.push_back(
          fmt::format("{} ran {} times in one file and {} in {}, so it shows no rate", who,
                      *entry.calls, *more.calls, file));
      into.joinable = false;
    }
  }
  const counters::Counts own = entry.counts;
  for (const auto& [name, count] : more.counts) {
    const auto [found, added] = entry.counts.try_emplace(name, count);
    if (std::isnan(found->second)) found->second = count;
  }
  const counters::Figures before = entry.figures;
  if (entry.formulas == nullptr && own.empty()) entry.formulas = more.formulas;
  if (entry.formulas != nullptr && entry.formulas == more.formulas)
    rederive(entry, more, own, file);
  for (auto& [name, figure] : more.figures) {
    const auto [kept, added] = entry.figures.try_emplace(name, figure);
    const auto old = before.find(name);
    if (added || old == before.end() || old->second.formula != kept->second.formula) continue;
    if (figure.lacking.empty() && !kept->second.lacking.empty()) {
      kept->second = figure;
    } else if (figure.lacking.size() <= kept->second.lacking.size() &&
               disagree(name, kept->second.value, figure.value)) {
      conflicts_.push_back(fmt::format("{} of {} is {:.4g} in {} and {:.4g} in {}", name, who,
                                       kept->second.value, kept->second.file, figure.value, file));
    }
  }
  count_flops_once(entry.figures);
  if (entry.kind == KernelKind::function) entry.kind = more.kind;
  if (!entry.module) entry.module = more.module;
  if (!entry.file) std::tie(entry.file, entry.line) = std::tie(more.file, more.line);
  if (!entry.threads) entry.threads = more.threads;
  if (!entry.calls) entry.calls = more.calls;
  if (!entry.explanation)
    std::tie(entry.explanation, entry.explained_times) =
        std::pair(more.explanation, more.explained_times);
  if (entry.launches.empty() && !into.is_scaled) entry.launches = std::move(more.launches);
}

std::vector<int> Kernels::add(Reading& reading, const std::vector<int>& devices) {
  std::vector<int> ids;
  const std::size_t earlier = joined_.size();
  std::map<Key, std::size_t> repeats;  // the second row of a name joins the second row of it
  std::map<Key, int> bare_names;
  for (std::size_t index = 0; index < devices.size(); ++index) {
    ++bare_names[{devices[index], bare_name(reading.entries[index].name),
                  reading.entries[index].parameters}];
  }
  for (std::size_t index = 0; index < devices.size(); ++index) {
    Entry& entry = reading.entries[index];
    // Rates and amounts cannot be set side by side.
    const int device = entry.only_rates ? -1 - devices[index] : devices[index];
    const Key key{device, entry.name, entry.parameters};
    const Key bare{device, bare_name(entry.name), entry.parameters};
    const std::size_t repeat = repeats[key]++;
    std::vector<std::size_t>& same = by_name_[key];
    std::vector<std::size_t>& alike = by_bare_name_[bare];
    std::size_t found = repeat < same.size() ? same[repeat] : joined_.size();
    if (same.empty() && alike.size() == 1 &&
        bare_names[{devices[index], std::get<1>(bare), entry.parameters}] == 1)
      found = alike[0];
    ids.push_back(1 + static_cast<int>(found < earlier ? found : joined_.size()));
    if (found < earlier) {
      joined_[found].adds_up = joined_[found].adds_up || reading.adds_up;
      merge(joined_[found], std::move(entry), reading.file);
      continue;
    }
    same.push_back(joined_.size());
    alike.push_back(joined_.size());
    joined_.push_back({std::move(entry), devices[index], true, reading.adds_up});
  }
  return ids;
}

std::vector<Warning> Kernels::warnings() const {
  std::vector<Warning> warnings;
  if (!conflicts_.empty()) {
    warnings.push_back({"conflict", fmt::format("The files disagree, and the first value is kept: "
                                                "{}. Check that they are runs of the same work.",
                                                listed(conflicts_))});
  }
  if (!scaled_.empty()) {
    warnings.push_back(
        {"scaled-launches", fmt::format("The files hold different numbers of launches, so counts "
                                        "were scaled to those that were timed: {}.",
                                        listed(scaled_, 2))});
  }
  return warnings;
}

}  // namespace rafter::import
