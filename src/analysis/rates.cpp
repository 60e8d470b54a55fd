#include "analysis/rates.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace rafter::analysis {

std::optional<Precision> main_precision(const Work& work) {
  if (!work.flops || work.flops->empty()) return std::nullopt;
  const auto most = std::ranges::max_element(*work.flops, {}, [](auto& in) { return in.second; });
  return most->second > 0 ? std::optional(most->first) : std::nullopt;
}

std::optional<double> duration(const Work& work) { return work.only_rates ? 1 : work.seconds; }

std::optional<double> per_second(std::optional<double> amount, const Work& work) {
  if (!amount || duration(work).value_or(0) <= 0) return std::nullopt;
  return *amount / *duration(work);
}

std::optional<double> intensity(const Work& work, Level level) {
  const double flops = total_flops(work).value_or(0);
  const auto bytes = work.bytes.find(level);
  if (flops == 0 || bytes == work.bytes.end()) return std::nullopt;
  return bytes->second > 0 ? flops / bytes->second : std::numeric_limits<double>::infinity();
}

std::optional<double> vectorised_share(const Work& work) {
  if (!has_all_precisions(work) || work.lane_instructions) return std::nullopt;
  double all = 0;
  double vectorised = 0;
  for (const auto& [kind, done] : work.mix) {
    if (kind.operation == Operation::load || kind.operation == Operation::store) continue;
    all += done.amount;
    if (kind.bits != 0 || kind.operation == Operation::tile) vectorised += done.amount;
  }
  return all > 0 ? std::optional(vectorised / all) : std::nullopt;
}

double concurrency(const Work& work) {
  return std::max(1.0, per_second(work.thread_seconds, work).value_or(1));
}

std::optional<double> time_error(const Work& work) {
  if (work.samples.value_or(0) <= 0) return std::nullopt;
  return std::hypot(1 / std::sqrt(*work.samples),
                    per_second(work.doubtful_seconds, work).value_or(0));
}

std::optional<double> bytes_error(const Work& work, Level level) {
  const auto estimate = work.estimates.find(level);
  if (estimate == work.estimates.end() || !work.bytes.contains(level)) return std::nullopt;
  return estimate->second.error / std::max({estimate->second.bytes, estimate->second.error, 1.0});
}

}  // namespace rafter::analysis
