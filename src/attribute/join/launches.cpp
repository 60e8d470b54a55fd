#include "attribute/join/launches.h"

#include <fmt/format.h>
#include <algorithm>
#include "attribute/join/agreement.h"
#include "base/text.h"

namespace rafter::attribute {
namespace {

constexpr double most_even_spread = 0.25;

// False if the shapes rule it out. A grid that is given only as a product rules nothing out.
bool may_be_among(const Launches& measured, const Launches& timed) {
  return timed.grid == other_shapes || measured.grid.find('x') == std::string::npos ||
         (measured.grid == timed.grid && measured.block == timed.block);
}

}  // namespace

Work LaunchScaler::counts_of(const Kernel& kernel, const Launches& timed,
                             std::span<const Launches> measured) {
  if (measured.empty()) return {};
  const auto same = std::ranges::find_if(measured, [&](const Launches& each) {
    return each.grid == timed.grid && each.block == timed.block;
  });
  if (same != measured.end() && timed.spread.value_or(0) <= most_even_spread)
    return scaled_counts(*same->work, timed.count / same->count);
  by_time_.insert(kernel.short_name());
  const Launches& model =
      same != measured.end() ? *same : *std::ranges::max_element(measured, {}, &Launches::seconds);
  return scaled_counts(*model.work,
                       timed.seconds.value_or(0) / std::max(model.seconds.value_or(0), 1e-9));
}

double LaunchScaler::finish(Kernel& kernel, std::span<const Launches> measured) {
  double launches = 0;
  double instructions = 0;
  for (const Launches& each : measured) {
    launches += each.count;
    instructions += each.work->instructions.value_or(0);
    if (std::ranges::none_of(kernel.launches,
                             [&](const Launches& timed) { return may_be_among(each, timed); }))
      differing_.insert(kernel.name);
  }
  if (launches != kernel.calls) {
    kernel.self.method.flops = Method::sampled;
    for (auto& [level, method] : kernel.self.method.bytes) method = Method::sampled;
  }
  return instructions > 0 ? kernel.self.instructions.value_or(0) / instructions
                          : kernel.calls.value_or(0) / launches;
}

void LaunchScaler::report(Profile& profile) const {
  if (!differing_.empty()) {
    disagree(profile, Name(*differing_.begin()).short_form() + " had another launch shape",
             [&](const Kernel& kernel) { return differing_.contains(kernel.name); });
  }
  if (by_time_.empty()) return;
  add_warning(profile.warnings,
              {"uneven-launches", fmt::format("The launches of {} differ in length or have too "
                                              "many shapes, so their counts are scaled up by time.",
                                              listed({by_time_.begin(), by_time_.end()}, 2))});
}

void add_missing_roofs(Device& device, const std::vector<Roof>& peaks) {
  for (const Roof& roof : peaks) {
    if (std::ranges::count(device.roofs, roof.name, &Roof::name) == 0) device.roofs.push_back(roof);
  }
}

}  // namespace rafter::attribute
