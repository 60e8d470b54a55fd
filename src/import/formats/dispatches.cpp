#include "import/formats/dispatches.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "base/text.h"

namespace rafter::import {
namespace {

constexpr std::size_t most_names = 100'000;

// Timestamps pass 2^53, where a double no longer holds every nanosecond.
std::optional<std::uint64_t> exact_nanoseconds(std::string_view text) {
  if (has(text, "e") || has(text, "E")) return std::nullopt;
  const Numeral numeral = read_numeral(text);
  const std::size_t mark =
      numeral.proves ? text.rfind(*numeral.proves == Mark::point ? '.' : ',') : text.npos;
  std::string digits(text.substr(0, mark));
  std::erase_if(digits, [](char letter) { return !is_digit(letter); });
  std::uint64_t value = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return error == std::errc() ? std::optional(value) : std::nullopt;
}

}  // namespace

std::string amd_kernel_name(std::string_view name) {
  for (const std::string_view suffix : {" [clone .kd]", " (.kd)", ".kd"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return std::string(name);
}

bool is_amd_transfer(std::string_view name) {
  return name.starts_with("CopyHostTo") || name.starts_with("CopyDeviceTo") ||
         name.starts_with("async-copy") || name == "FillBuffer" || name == "Marker" ||
         name == "<barrier packet>";
}

double Dispatches::seconds_of(const Dispatch& dispatch) {
  if (std::isnan(input_.number(dispatch.start, "start") + input_.number(dispatch.end, "end")))
    return NAN;
  const auto start = exact_nanoseconds(dispatch.start);
  const auto end = exact_nanoseconds(dispatch.end);
  if (start && end && *end > *start) return 1e-9 * static_cast<double>(*end - *start);
  if (!input_.line_is_ended() && start && end && dispatch.end.size() < dispatch.start.size()) {
    input_.fail_truncated("its last timestamp is cut short");
  }
  lost_times_ = true;
  return NAN;
}

void Dispatches::begin(const Dispatch& dispatch) {
  const std::string identity =
      fmt::format("{}\n{}\n{}\n", dispatch.agent, dispatch.id, dispatch.kernel);
  std::string pass = fmt::format("{}{}\n{}", identity, dispatch.start, dispatch.end);
  if (pass == current_) return;
  current_ = std::move(pass);
  pass_ = std::hash<std::string>()(current_);

  const std::string name = amd_kernel_name(dispatch.kernel);
  const auto [found, added] = entries_.try_emplace(name, reading_.entries.size());
  if (added) {
    reading_.add(input_,
                 {.name = name, .kind = KernelKind::gpu, .machine = {DeviceKind::gpu}, .calls = 0});
    totals_.emplace_back();
  }
  entry_ = found->second;
  if (has_counters_ && !seen_passes_.insert(pass_).second) return;
  const double seconds = seconds_of(dispatch);
  totals_[entry_].seconds.value += seconds;
  ++totals_[entry_].seconds.passes;
  if (has_counters_ && !seen_.insert(std::hash<std::string>()(identity)).second) return;
  Entry& entry = reading_.entries[entry_];
  ++*entry.calls;
  if (dispatch.work_items > 0 && dispatch.group_size > 0) {
    add_launches(entry.launches,
                 {fmt::format("{:.0f}", std::ceil(dispatch.work_items / dispatch.group_size)),
                  fmt::format("{:.0f}", dispatch.group_size), 1,
                  std::isnan(seconds) ? std::nullopt : std::optional(seconds)});
  }
}

int Dispatches::counter(std::string_view name) {
  const auto [found, added] = counters_.try_emplace(std::string(name), names_.size());
  if (added) {
    if (names_.size() == most_names) {
      input_.fail_here(fmt::format("the file has more than the limit of {} counters", most_names),
                       "check that its columns are those of the header");
    }
    names_.emplace_back(name);
    is_needed_.push_back(counters::Formulas::named("amd").counter(name).has_value());
  }
  return found->second;
}

void Dispatches::add(int counter, double value) {
  auto& sums = totals_[entry_].counters;
  if (!is_needed_[counter] && !sums.contains(counter) && ++kept_counts_ > most_counts) return;
  Sum& sum = sums[counter];
  sum.value += value;
  if (std::exchange(sum.last_pass, pass_) != pass_) ++sum.passes;
}

Reading Dispatches::finish() {
  for (std::size_t index = 0; index < totals_.size(); ++index) {
    Entry& entry = reading_.entries[index];
    const auto total = [&](const Sum& sum) { return sum.value * (*entry.calls / sum.passes); };
    const Sum& seconds = totals_[index].seconds;
    entry.set(
        "seconds", total(seconds),
        seconds.passes > *entry.calls ? "end - start, as the mean over passes" : "end - start");
    for (const auto& [counter, sum] : totals_[index].counters)
      entry.counts[names_[counter]] = total(sum);
    entry.derive("amd");
  }
  if (lost_times_) {
    reading_.warnings.push_back(
        {"damaged-times",
         "Some times are unknown: their timestamps have lost digits, as a spreadsheet makes them, "
         "or do not advance. Import the profiler's own file."});
  }
  return std::move(reading_);
}

}  // namespace rafter::import
