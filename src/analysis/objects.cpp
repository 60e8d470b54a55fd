#include "analysis/objects.h"

#include <algorithm>
#include <map>

namespace rafter::analysis {

double bytes_at(const ObjectUse& use, Level level) {
  if (level == Level::l1) return use.loaded_bytes + use.stored_bytes;
  return use.moved_bytes[level == Level::l2 ? 0 : level == Level::l3 ? 1 : 2];
}

double weight_of(const ObjectUse& use) {
  // On a GPU, the stalls tell.
  if (use.device.stall_share)
    return bytes_at(use, Level::l1) * 1e-3 + 1e12 * *use.device.stall_share;
  return bytes_at(use, Level::l1) + 2 * bytes_at(use, Level::l2) + 4 * bytes_at(use, Level::l3) +
         12 * bytes_at(use, Level::dram);
}

Uses merged(const std::vector<const Uses*>& parts) {
  std::map<int, std::pair<ObjectUse, double>> sums;
  for (const Uses* part : parts) {
    for (const ObjectUse& use : *part) {
      auto& [sum, heaviest] = sums.try_emplace(use.object, ObjectUse{use.object}, 0).first->second;
      sum.loaded_bytes += use.loaded_bytes;
      sum.stored_bytes += use.stored_bytes;
      for (std::size_t level = 0; level < sum.moved_bytes.size(); ++level)
        sum.moved_bytes[level] += use.moved_bytes[level];
      sum.contended_bytes += use.contended_bytes;
      add_known(sum.remote_bytes, use.remote_bytes);
      if (weight_of(use) < heaviest) continue;
      heaviest = weight_of(use);
      sum.device = use.device;
      sum.pattern = use.pattern;
      sum.stride_bytes = use.stride_bytes;
    }
  }
  Uses uses;
  for (const auto& [object, sum] : sums) uses.push_back(sum.first);
  std::ranges::stable_sort(uses, std::greater(), weight_of);
  return uses;
}

Uses uses_of(const Row& row) {
  std::vector<const Uses*> parts;
  parts.reserve(row.members.size());
  for (const Kernel* member : row.members) parts.push_back(&member->uses);
  return merged(parts);
}

std::vector<Uses> inclusive_uses(const Profile& profile) {
  std::vector<Uses> sums(profile.kernels.size());
  std::vector<std::vector<const Uses*>> parts(sums.size());
  for (std::size_t index = sums.size(); index-- > 0;) {
    const Kernel& kernel = profile.kernels[index];
    parts[index].push_back(&kernel.uses);
    sums[index] = merged(parts[index]);
    if (kernel.parent) parts[*kernel.parent - 1].push_back(&sums[index]);
  }
  return sums;
}

std::optional<double> remote_share(const Uses& uses) {
  double located = 0;
  double remote = 0;
  for (const ObjectUse& use : uses) {
    if (!use.remote_bytes) continue;
    located += bytes_at(use, Level::dram);
    remote += *use.remote_bytes;
  }
  return located > 0 ? std::optional(remote / located) : std::nullopt;
}

std::optional<double> ShownUse::known_bytes(Level level) const {
  return bytes.contains(level) ? std::optional(bytes.at(level)) : std::nullopt;
}

ShownUse shown_use(const ObjectUse& use, const DataObject& object, const Work& around) {
  ShownUse shown{use};
  for (const Level level : {Level::l1, Level::l2, Level::l3, Level::dram}) {
    if (level == Level::l1 || (!is_on_device(object.kind) && around.bytes.contains(level)))
      shown.bytes[level] = bytes_at(use, level);
  }
  return shown;
}

std::vector<ObjectTotal> object_totals(const Profile& profile, const std::vector<Row>& rows) {
  std::vector<ObjectTotal> totals(profile.objects.size());
  for (const Row& row : rows) {
    for (const ObjectUse& use : uses_of(row)) {
      totals[use.object].by_row.emplace_back(row.kernel,
                                             shown_use(use, profile.objects[use.object], row.work));
    }
  }
  for (int object = 0; object < std::ssize(totals); ++object) {
    auto& [total, by_row] = totals[object];
    std::ranges::stable_sort(by_row, std::greater(),
                             [](const auto& part) { return weight_of(part.second); });
    Uses parts{ObjectUse{object}};
    for (const auto& [kernel, use] : by_row) parts.push_back(use);
    const ObjectUse sum = merged({&parts}).front();
    Work known;
    for (const auto& [level, method] : profile.total.method.bytes) known.bytes[level] = 0;
    for (const auto& [kernel, use] : by_row) {
      for (const auto& [level, bytes] : use.bytes) known.bytes[level] += weight_of(use);
    }
    std::erase_if(known.bytes,
                  [&](const auto& level) { return 2 * level.second < weight_of(sum); });
    total = shown_use(sum, profile.objects[object], known);
  }
  std::ranges::stable_sort(totals, std::greater(),
                           [](const ObjectTotal& total) { return weight_of(total.use); });
  return totals;
}

}  // namespace rafter::analysis
