#include "model/roofs.h"

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

bool stands_for(Precision vague, Precision exact) {
  return vague == Precision::any && (exact == Precision::fp64 || exact == Precision::fp32);
}

}  // namespace

double read_rate(const Device& device, std::size_t level, bool in_huge_pages) {
  if (!device.core) return 0;
  const double best = device.core->read_rates.at(level);
  // Links are measured in ordinary pages.
  const auto own =
      std::ranges::find_if(device.links, [](const NodeLink& link) { return link.from == link.to; });
  return level == 2 && !in_huge_pages && own != device.links.end() ? std::min(best, own->bandwidth)
                                                                   : best;
}

Roofs::Roofs(const Device& device) {
  for (const Roof& roof : device.roofs) {
    const bool of_level = roof.kind == RoofKind::bandwidth && !roof.operation;
    if (roof.value <= 0 || roof.specified || (of_level && !roof.level)) continue;
    if (!of_level && !roof.operation && !roof.precision) continue;
    Curve& curve =
        of_level ? levels_[*roof.level]
        : roof.operation
            ? classes_[{*roof.operation, roof.precision.value_or(Precision::any), roof.bits}]
            : named_[{*roof.precision, roof.name}];
    if (roof.value < curve.by_threads[roof.threads]) continue;
    curve.name = roof.name;
    curve.copies = device.copies;
    if (of_level && roof.level >= Level::l3) curve.crowding = device.crowding;
    curve.by_threads[roof.threads] = roof.value;
  }
}

// Threads are taken to be spread evenly over the nodes, as are those of unrecorded ranks.
Roofs::Ceiling Roofs::Curve::at(double threads) const {
  const double used = std::clamp(threads, 1.0, copies);
  return {name, used * on_one(crowding * threads / used) / crowding};
}

double Roofs::Curve::on_one(double threads) const {
  const auto above = by_threads.lower_bound(static_cast<int>(std::ceil(std::min(threads, 1e9))));
  if (above == by_threads.begin()) return above->second;
  const auto below = std::prev(above);
  if (above == by_threads.end()) return below->second;
  return std::lerp(below->second, above->second,
                   (threads - below->first) / (above->first - below->first));
}

std::vector<Roofs::Ceiling> Roofs::named(Precision precision, double threads) const {
  std::vector<Ceiling> ceilings;
  const bool has_own =
      std::ranges::any_of(named_, [&](const auto& roof) { return roof.first.first == precision; });
  for (const auto& [key, curve] : named_) {
    const bool fits = has_own
                          ? key.first == precision
                          : stands_for(precision, key.first) || stands_for(key.first, precision);
    if (fits) ceilings.push_back(curve.at(threads));
  }
  return ceilings;
}

std::optional<Roofs::Ceiling> Roofs::highest(Precision precision, double threads,
                                             bool with_tiles) const {
  std::vector<Ceiling> ceilings = named(precision, threads);
  for (const auto& [kind, curve] : classes_) {
    if (kind.operation >= Operation::load || (kind.operation == Operation::tile && !with_tiles))
      continue;
    if (kind.precision == precision || stands_for(precision, kind.precision))
      ceilings.push_back(curve.at(threads));
  }
  if (ceilings.empty()) return std::nullopt;
  return *std::ranges::max_element(ceilings, {}, &Ceiling::value);
}

std::optional<Roofs::Ceiling> Roofs::peak(Precision precision, double threads) const {
  return highest(precision, threads, true);
}

std::optional<Roofs::Ceiling> Roofs::vector_peak(Precision precision, double threads) const {
  return highest(precision, threads, false);
}

std::optional<Roofs::Ceiling> Roofs::scalar_peak(Precision precision, double threads) const {
  const auto fused = of_class({Operation::fma, precision, 0}, threads);
  return fused ? fused : of_class({Operation::add, precision, 0}, threads);
}

std::optional<Roofs::Ceiling> Roofs::bandwidth(Level level, double threads) const {
  const auto found = levels_.find(level);
  if (found == levels_.end()) return std::nullopt;
  return found->second.at(threads);
}

std::optional<Roofs::Ceiling> Roofs::of_class(InstructionClass kind, double threads) const {
  const auto found = classes_.lower_bound(kind);
  if (found == classes_.end()) return std::nullopt;
  kind.bits = found->first.bits;
  if (found->first != kind) return std::nullopt;
  return found->second.at(threads);
}

}  // namespace rafter
