#include "record/attribution/attribution.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "record/attribution/detail.h"
#include "record/attribution/kernel_tree.h"

namespace rafter::record {
namespace {

constexpr double least_listed_share = 0.005;

class Gatherer {
 public:
  explicit Gatherer(symbols::Catalog& catalog) : catalog_(catalog) {}

  void add(symbols::CodeAddress address, const AddressTime* time, const InstructionCounts* counts) {
    symbols::Module& module = catalog_[address.module];
    const Detail detail = counts != nullptr ? counts->detail : Detail::loops;
    if (counts != nullptr && spins(module, address.offset, *counts)) {
      counts = nullptr;
      if (time == nullptr) return;
    }
    const symbols::Function* function =
        detail == Detail::module ? nullptr : &module.function_at(address.offset);
    const auto [entry, added] = indices_.try_emplace(
        function != nullptr ? static_cast<const void*>(function) : &module, functions.size());
    if (added) functions.push_back({address.module, function});
    ObservedFunction& gathered = functions[entry->second];
    gathered.observed.push_back({address.offset, time, counts});
    gathered.detail = std::max(gathered.detail, detail);
  }

  std::vector<ObservedFunction> functions;

 private:
  symbols::Catalog& catalog_;
  std::unordered_map<const void*, std::size_t> indices_;  // by function, or else by module
};

std::vector<ObservedFunction> by_function(symbols::Catalog& catalog, const TimeFacts& times,
                                          const CountFacts& counts) {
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

Weight weight_of(symbols::Catalog& catalog, const ObservedFunction& function) {
  Weight weight{.is_of_system = catalog[function.module].belongs_to_system()};
  for (const Observed& each : function.observed) {
    if (each.time != nullptr) weight.add(*each.time);
    if (each.counts != nullptr) weight.add(*each.counts);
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

bool spins(symbols::Module& module, std::uint64_t offset, std::uint64_t executions) {
  return module.is_of_mpi() || (executions >= fewest_spins && module.is_spin_wait(offset));
}

bool spins(symbols::Module& module, std::uint64_t offset, const InstructionCounts& counts) {
  return spins(module, offset, counts.is_sum ? 0 : counts.executions);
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
  weights.reserve(functions.size());
  for (const ObservedFunction& function : functions)
    weights.push_back(weight_of(catalog, function));
  const Weight all = sum_of(weights);

  // Without times, all is listed that might turn out to be hot.
  KernelTree tree(
      catalog, nothing,
      times ? least_listed_share * all.seconds : 0.05 * least_listed_share * all.instructions,
      options.keep_source);
  std::set<std::string> incomplete;
  for (const auto& [index, has_loops] : rank(weights)) {
    const ObservedFunction& function = functions[index];
    const Weight& weight = weights[index];
    const bool is_idle = weight.is_of_system && weight.seconds == 0 && weight.instructions > 0 &&
                         weight.instructions < std::max(1e5, 1e-4 * all.instructions);
    if (has_loops && function.detail == Detail::loops) {
      tree.add_detailed(function);
    } else if (function.detail == Detail::module || (options.fold_cold && is_idle)) {
      tree.add_cold(function);
    } else {
      tree.add_plain(function);
    }
    if (weight.has_unknown) incomplete.insert(catalog[function.module].name_of(*function.function));
  }

  catalog.release_pages();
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
