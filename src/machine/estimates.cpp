#include "machine/estimates.h"

#include <algorithm>
#include <functional>

namespace rafter::machine {
namespace {

bool bounds_from_below(const Roof& proof, const Roof& roof) {
  if (proof.kind != roof.kind) return false;
  if (roof.kind == RoofKind::compute || roof.operation) return proof.name == roof.name;
  return proof.level == roof.level || (roof.level != Level::l1 && proof.level > roof.level);
}

}  // namespace

void Peak::add(double rate) {
  rates_.insert(std::ranges::upper_bound(rates_, rate, std::greater()), rate);
}

double Peak::spread() const { return rates_.size() < 3 ? 1 : 1 - rates_[2] / rates_[0]; }

bool Peak::settled() const { return rates_.size() >= 5 && spread() <= 0.02; }

std::uint64_t usable_bytes(std::uint64_t reported_bytes,
                           const std::map<std::uint64_t, double>& rate_by_size,
                           double memory_rate) {
  double cache_rate = 0;
  for (const auto& [size, rate] : rate_by_size) cache_rate = std::max(cache_rate, rate);
  if (cache_rate < 1.2 * memory_rate) return reported_bytes;  // too alike to tell apart

  // At this rate, half of the lines come from the cache.
  const double half_hits = 2 / (1 / cache_rate + 1 / memory_rate);
  std::uint64_t usable = 0;
  for (const auto& [size, rate] : rate_by_size) {
    if (rate >= half_hits) usable = size;
  }
  // Even a cache that is all ours starts to miss before it is full.
  return 3 * usable >= 2 * reported_bytes ? reported_bytes : usable;
}

void reconcile(std::vector<Roof>& roofs) {
  const std::vector<Roof> measured = roofs;
  for (Roof& roof : roofs) {
    for (const Roof& proof : measured) {
      if (!bounds_from_below(proof, roof)) continue;
      const double part = std::min(1.0, static_cast<double>(roof.threads) / proof.threads);
      roof.value = std::max(roof.value, part * proof.value);
    }
  }
}

}  // namespace rafter::machine
