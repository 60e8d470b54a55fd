#include "record/attribution/attribution.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "record/attribution/kernel_tree.h"

namespace rafter::record {
namespace {

constexpr std::size_t most_detailed = 400;
constexpr double least_listed_share = 0.005;

class Gatherer {
 public:
  explicit Gatherer(symbols::Catalog& catalog) : catalog_(catalog) {}

  void add(symbols::CodeAddress address, const AddressTime* time, const InstructionCounts* counts) {
    symbols::Module& module = catalog_[address.module];
    if (counts != nullptr && spins(module, address.offset, *counts)) {
      counts = nullptr;
      if (time == nullptr) return;
    }
    const symbols::Function* function = &module.function_at(address.offset);
    const auto [entry, added] = indices_.try_emplace(function, functions.size());
    if (added) functions.push_back({address.module, function});
    functions[entry->second].observed.push_back({address.offset, time, counts});
  }

  std::vector<ObservedFunction> functions;

 private:
  symbols::Catalog& catalog_;
  std::unordered_map<const symbols::Function*, std::size_t> indices_;
};

std::vector<ObservedFunction> by_function(symbols::Catalog& catalog, const TimeFacts& times,
                                          const CountFacts& counts) {
  for (const symbols::CodeAddress target : counts.call_targets) {
    catalog[target.module].add_call_target(target.offset);
  }
  Gatherer gatherer(catalog);
  auto time = times.by_address.begin();
  for (const auto& [address, counted] : counts.by_address) {
    for (; time != times.by_address.end() && time->first < address; ++time) {
      gatherer.add(time->first, &time->second, nullptr);
    }
    const bool timed = time != times.by_address.end() && time->first == address;
    gatherer.add(address, timed ? &time++->second : nullptr, &counted);
  }
  for (; time != times.by_address.end(); ++time) gatherer.add(time->first, &time->second, nullptr);
  return std::move(gatherer.functions);
}

struct Weight {
  double seconds = 0;
  double samples = 0;
  double instructions = 0;
  bool has_unknown = false;
};

Weight weight_of(const ObservedFunction& function) {
  Weight weight;
  for (const Observed& each : function.observed) {
    if (each.time != nullptr) {
      weight.seconds += each.time->seconds;
      weight.samples += each.time->samples;
    }
    if (each.counts != nullptr) {
      weight.instructions += static_cast<double>(each.counts->executions);
      weight.has_unknown = weight.has_unknown || each.counts->unknown;
    }
  }
  return weight;
}

void add_generated(const CountFacts& counts, const Work& nothing, Attribution& result) {
  if (counts.generated.instructions.value_or(0) == 0) return;
  const std::vector only{symbols::generated_code};
  const auto row = std::ranges::find(result.addresses, only) - result.addresses.begin();
  if (row == std::ssize(result.kernels)) {
    result.kernels.push_back({.id = static_cast<int>(row) + 1,
                              .name = "[generated]",
                              .module = "[generated]",
                              .self = nothing});
    result.addresses.push_back(only);
  }
  result.kernels[row].self += counts.generated;
}

}  // namespace

bool spins(symbols::Module& module, std::uint64_t offset, const InstructionCounts& counts) {
  constexpr std::uint64_t fewest_spins = 20'000;
  return module.is_of_mpi() ||
         (counts.executions >= fewest_spins && !counts.arithmetic && module.is_spin_wait(offset));
}

Work work_of(symbols::Catalog& catalog, const CountFacts& counts) {
  Work work = counts.generated;
  for (const auto& [address, counted] : counts.by_address) {
    if (!spins(catalog[address.module], address.offset, counted)) add_to(work, counted);
  }
  return work;
}

Attribution attribute(symbols::Catalog& catalog, const std::optional<TimeFacts>& times,
                      const std::optional<CountFacts>& counts, const AttributionOptions& options) {
  const TimeFacts no_times;
  const CountFacts uncounted;
  const std::vector<ObservedFunction> functions =
      by_function(catalog, times ? *times : no_times, counts ? *counts : uncounted);
  Work nothing = counts ? no_counts(counts->simulated_levels) : Work();
  if (times) add_to(nothing, AddressTime());

  std::vector<Weight> weights;
  Weight all;
  for (const ObservedFunction& function : functions) {
    weights.push_back(weight_of(function));
    all.seconds += weights.back().seconds;
    all.instructions += weights.back().instructions;
  }
  std::multimap<double, std::size_t, std::greater<>> by_share;
  for (std::size_t index = 0; index < weights.size(); ++index) {
    by_share.emplace(weights[index].seconds / std::max(all.seconds, 1e-9) +
                         weights[index].instructions / std::max(all.instructions, 1.0),
                     index);
  }

  // Without times, all is listed that might turn out to be hot.
  KernelTree tree(
      catalog, nothing,
      times ? least_listed_share * all.seconds : 0.05 * least_listed_share * all.instructions,
      options.keep_source);
  std::size_t detailed = 0;
  std::set<std::string> incomplete;
  for (const auto& [share, index] : by_share) {
    const ObservedFunction& function = functions[index];
    const Weight& weight = weights[index];
    symbols::Module& module = catalog[function.module];
    const bool hot = share >= 0.002 && (weight.samples >= 5 || weight.instructions >= 5e6);
    if (detailed < most_detailed && (hot || !module.belongs_to_system())) {
      tree.add_detailed(function);
      ++detailed;
    } else if (options.fold_cold && module.belongs_to_system() && weight.seconds == 0 &&
               weight.instructions > 0 &&
               weight.instructions < std::max(1e5, 1e-4 * all.instructions)) {
      tree.add_cold(function);
    } else {
      tree.add_plain(function);
    }
    if (weight.has_unknown) incomplete.insert(module.name_of(*function.function));
  }

  Attribution result = std::move(tree.result);
  if (counts) add_generated(*counts, nothing, result);
  result.total = nothing;
  for (const Kernel& kernel : result.kernels) result.total += kernel.self;
  if (!incomplete.empty()) {
    result.warnings.push_back(
        {"unknown-instructions",
         fmt::format("The FLOPs and bytes of {} are incomplete: some instructions there are newer "
                     "than Rafter's decoder. Build for an older processor to count them.",
                     fmt::join(incomplete, ", "))});
  }
  return result;
}

}  // namespace rafter::record
