#include "analysis/roofs.h"

#include <cmath>

namespace rafter::analysis {

Roofs::Roofs(const Device& device) {
  for (const Roof& roof : device.roofs) {
    if (roof.value <= 0) continue;
    const bool of_level = roof.kind == RoofKind::bandwidth && !roof.operation;
    if (of_level && !roof.level) continue;
    Curve& curve = of_level ? levels_[*roof.level]
                            : classes_[{roof.operation.value_or(Operation::fma),
                                        roof.precision.value_or(Precision::any), roof.bits}];
    curve.name = roof.name;
    curve.by_threads[roof.threads] = roof.value;
  }
}

Roofs::Ceiling Roofs::Curve::at(double threads) const {
  const auto above = by_threads.lower_bound(static_cast<int>(std::ceil(std::min(threads, 1e9))));
  if (above == by_threads.begin()) return {name, above->second};
  const auto below = std::prev(above);
  if (above == by_threads.end()) return {name, below->second};
  return {name, std::lerp(below->second, above->second,
                          (threads - below->first) / (above->first - below->first))};
}

std::optional<Roofs::Ceiling> Roofs::peak(Precision precision, double threads) const {
  std::optional<Ceiling> best;
  for (const auto& [kind, curve] : classes_) {
    if (kind.precision != precision || kind.operation >= Operation::load) continue;
    if (Ceiling ceiling = curve.at(threads); !best || ceiling.value > best->value) best = ceiling;
  }
  return best;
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

}  // namespace rafter::analysis
