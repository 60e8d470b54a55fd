#include "attribute/objects/object_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "attribute/objects/naming.h"
#include "base/text.h"
#include "collect/facts/spinning.h"

namespace rafter::attribute {
namespace {

constexpr std::size_t most_objects = 500;
constexpr double least_share = 1e-5;  // of the bytes at some level
constexpr int fixed_addresses = -1;   // stands for a FoundObject

// Good enough to rank by, even where the level is unknown.
double likely_bytes(const Work& work, Level level) {
  if (work.bytes.contains(level)) return work.bytes.at(level);
  return work.estimates.contains(level) ? work.estimates.at(level).bytes : 0;
}

// One kernel's use of one object, while it is being summed.
struct Sum {
  ObjectUse use;
  double indirect = 0;  // weights, which favour the accesses that miss
  double unknown = 0;
  struct Stride {
    double weight = 0;
    std::map<wire::CounterId, double> sizes;
  };
  std::map<std::int64_t, Stride> strides;
};
using Sums = std::map<int, Sum>;

void add_touches(Sum& sum, const collect::Touches& touches, double share,
                 const collect::InstructionCounts& counts, bool is_indirect) {
  const double loaded = share * static_cast<double>(counts.loaded_bytes);
  const double stored = share * static_cast<double>(counts.stored_bytes);
  sum.use.loaded_bytes += loaded;
  sum.use.stored_bytes += stored;
  for (std::size_t level = 0; level < 3; ++level)
    sum.use.moved_bytes[level] += counts.streams ? stored : touches.moved_bytes[level];
  if (touches.writes > 0) sum.use.contended_bytes += stored * touches.contended / touches.writes;
  if (touches.located > 0) {
    sum.use.remote_bytes = sum.use.remote_bytes.value_or(0) +
                           touches.moved_bytes[2] * touches.remote / touches.located;
  }
  const double weight = loaded + stored + touches.moved_bytes[0];
  if (is_indirect || (touches.votes >= 4 && touches.lead < 0.2 * touches.votes)) {
    sum.indirect += weight;
  } else if (touches.votes == 0) {
    sum.unknown += weight;
  } else {
    Sum::Stride& stride = sum.strides[std::abs(touches.stride)];
    stride.weight += weight;
    stride.sizes[touches.access] = touches.size;
  }
}

// An unrolled loop covers its stride with several accesses.
ObjectUse with_pattern(const Sum& sum) {
  std::map<std::pair<Pattern, std::int64_t>, double> weights{
      {{Pattern::indirect, 0}, sum.indirect}, {{Pattern::unknown, 0}, sum.unknown / 8}};
  for (const auto& [bytes, stride] : sum.strides) {
    double covered = 0;
    for (const auto& [access, size] : stride.sizes) covered += size;
    const Pattern pattern = bytes == 0                                    ? Pattern::fixed
                            : covered > 0.75 * static_cast<double>(bytes) ? Pattern::unit
                                                                          : Pattern::stride;
    weights[{pattern, pattern == Pattern::stride ? bytes : 0}] += stride.weight;
  }
  ObjectUse use = sum.use;
  std::tie(use.pattern, use.stride_bytes) =
      std::ranges::max_element(weights, {}, [](const auto& entry) { return entry.second; })->first;
  return use;
}

// Moves `place` on to `address`, which is seldom far ahead. False if the map has no entry there.
bool seek(const auto& map, auto& place, symbols::CodeAddress address) {
  for (int steps = 0; steps < 4 && place != map.end() && place->first < address; ++steps) ++place;
  if (place == map.end() || place->first < address) place = map.lower_bound(address);
  return place != map.end() && place->first == address;
}

class Divider {
 public:
  Divider(const collect::ObjectFacts& facts, const collect::CountFacts& counts,
          const Attribution& attribution, symbols::Catalog& catalog)
      : facts_(facts), counts_(counts), attribution_(attribution), catalog_(catalog) {}

  // Calls `take` with each object that the row's instructions touched, and that instruction's part.
  void divide(std::size_t row, const auto& take) const {
    auto counted = counts_.by_address.end();
    auto touched = facts_.by_address.end();
    for (const symbols::CodeAddress address : attribution_.addresses[row]) {
      if (!seek(counts_.by_address, counted, address)) continue;
      const collect::InstructionCounts& counts = counted->second;
      if (counts.loaded_bytes + counts.stored_bytes == 0 ||
          collect::spins(catalog_[address.module], address.offset, counts))
        continue;
      const bool is_indirect = attribution_.indirect.contains(address);
      double all = 0;
      if (seek(facts_.by_address, touched, address)) {
        for (const auto& [object, touches] : touched->second) all += touches.count;
        for (const auto& [object, touches] : touched->second) {
          take(object, touches,
               all > 0 ? touches.count / all : 1.0 / static_cast<double>(touched->second.size()),
               counts, is_indirect);
        }
        continue;
      }
      using Place = collect::InstructionCounts::Place;
      take(counts.place == Place::stack   ? collect::ObjectFacts::stack
           : counts.place == Place::fixed ? fixed_addresses
                                          : collect::ObjectFacts::unknown,
           collect::Touches(), 1, counts, false);
    }
  }

 private:
  const collect::ObjectFacts& facts_;
  const collect::CountFacts& counts_;
  const Attribution& attribution_;
  symbols::Catalog& catalog_;
};

// The objects that have a part in the traffic or in the allocations, the largest first.
std::vector<int> worth_naming(const collect::ObjectFacts& facts, const Divider& divider,
                              const Profile& profile) {
  std::map<int, double> shares;
  const auto share_of = [&](double bytes, Level level) {
    return bytes / std::max(likely_bytes(profile.total, level), 1e6);
  };
  for (std::size_t row = 0; row < profile.kernels.size(); ++row) {
    divider.divide(row, [&](int object, const collect::Touches& touches, double share,
                            const collect::InstructionCounts& counts, bool) {
      shares[object] +=
          share_of(share * static_cast<double>(counts.loaded_bytes + counts.stored_bytes),
                   Level::l1) +
          share_of(touches.moved_bytes[0], Level::l2) +
          share_of(touches.moved_bytes[2], Level::dram);
    });
  }
  std::vector<int> objects;
  for (const auto& [object, share] : shares) {
    const bool is_large = object >= 0 && facts.objects[object].kind == ObjectKind::heap &&
                          facts.objects[object].size_bytes >= 1 << 16;
    if (share >= least_share || is_large) objects.push_back(object);
  }
  std::ranges::stable_sort(objects, std::greater(), [&](int object) { return shares[object]; });
  objects.resize(std::min(objects.size(), 4 * most_objects));
  return objects;
}

void add_found(DataObject& object, const collect::FoundObject& found) {
  // Paths that differ only further out mostly take turns, and a vector outgrows its blocks.
  if (found.size_bytes > 0)
    object.size_bytes = std::max(object.size_bytes.value_or(0), found.size_bytes);
  if (found.allocations > 0) {
    object.allocations = object.allocations.value_or(0) + found.allocations;
    object.allocated_bytes = object.allocated_bytes.value_or(0) + found.allocated_bytes;
  }
  for (const auto& [node, misses] : found.misses_by_node) object.share_by_node[node] += misses;
}

}  // namespace

void add_objects(const collect::ObjectFacts& facts, const collect::CountFacts& counts,
                 const Attribution& attribution, collect::Registry& registry, Profile& profile) {
  const Divider divider(facts, counts, attribution, registry.catalog);
  Namer name(registry.catalog, registry.paths, facts.objects);
  std::map<std::tuple<std::string, std::optional<std::string>, std::optional<int>>, int> by_name;
  const auto index_of = [&](const DataObject& object) {
    const auto [known, added] =
        by_name.try_emplace({object.name, object.file ? object.file : object.module, object.line},
                            profile.objects.size());
    if (added) profile.objects.push_back(object);
    return known->second;
  };
  std::map<int, int> indices;
  const std::vector<int> worthy = worth_naming(facts, divider, profile);
  for (const int found : worthy | std::views::take(most_objects / 4)) {
    if (found != fixed_addresses) name.learn(facts.objects[found]);
  }
  for (const int found : worthy) {
    if (profile.objects.size() == most_objects) break;
    indices[found] =
        index_of(found == fixed_addresses ? DataObject{"[fixed addresses]", ObjectKind::global}
                                          : name(facts.objects[found]));
    if (found != fixed_addresses) add_found(profile.objects[indices[found]], facts.objects[found]);
  }
  for (DataObject& object : profile.objects) {
    double misses = 0;
    for (const auto& [node, count] : object.share_by_node) misses += count;
    for (auto& [node, count] : object.share_by_node) count /= misses;
  }
  const double least_bytes = 1e-6 * likely_bytes(profile.total, Level::l1);
  for (std::size_t row = 0; row < profile.kernels.size(); ++row) {
    // The rest of a program is thousands of rows that move next to nothing.
    const Work& work = profile.kernels[row].self;
    const bool is_slight =
        likely_bytes(work, Level::l1) + likely_bytes(work, Level::l2) < least_bytes;
    if (is_slight) continue;
    Sums sums;
    divider.divide(row, [&](int object, const collect::Touches& touches, double share,
                            const collect::InstructionCounts& of, bool is_indirect) {
      const auto known = indices.find(object);
      add_touches(sums[known != indices.end()
                           ? known->second
                           : index_of(name(facts.objects[collect::ObjectFacts::unknown]))],
                  touches, share, of, is_indirect);
    });
    for (const auto& [object, sum] : sums)
      profile.kernels[row].uses.emplace_back(with_pattern(sum)).object = object;
  }
  profile.threads = facts.threads;
  if (const auto& changed = name.changed_files(); !changed.empty()) {
    registry.warn(
        {"source-changed", fmt::format("Some objects are named by their lines, because {} "
                                       "changed after the build. Build again.",
                                       listed({changed.begin(), changed.end()}))});
  }
  if (facts.overflowed) {
    registry.warn({"too-many-objects",
                   "Some traffic is charged to no object: a thread met more than 262,143 pairs of "
                   "an instruction and an object. Record one part with --region."});
  }
}

}  // namespace rafter::attribute
