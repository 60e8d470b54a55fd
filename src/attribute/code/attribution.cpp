#include "attribute/code/attribution.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "attribute/code/kernel_tree.h"
#include "collect/facts/detail.h"
#include "collect/facts/spinning.h"

namespace rafter::attribute {
namespace {

class Gatherer {
 public:
  explicit Gatherer(symbols::Catalog& catalog) : catalog_(catalog) {}

  void add(symbols::CodeAddress address, const collect::AddressTime* time,
           const collect::InstructionCounts* counts) {
    symbols::Module& module = catalog_[address.module];
    const collect::Detail detail = counts != nullptr ? counts->detail : collect::Detail::loops;
    if (counts != nullptr && collect::spins(module, address.offset, *counts)) {
      counts = nullptr;
      if (time == nullptr) return;
    }
    const symbols::Function* function =
        detail == collect::Detail::module ? nullptr : &module.function_at(address.offset);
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

std::vector<ObservedFunction> by_function(symbols::Catalog& catalog,
                                          const collect::TimeFacts& times,
                                          const collect::CountFacts& counts) {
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

collect::Weight weight_of(symbols::Catalog& catalog, const ObservedFunction& function) {
  collect::Weight weight{.is_of_system = catalog[function.module].belongs_to_system()};
  for (const Observed& each : function.observed) {
    if (each.time != nullptr) weight.add(*each.time);
    if (each.counts != nullptr) weight.add(*each.counts);
  }
  return weight;
}

void add_generated(const collect::CountFacts& counts, const Work& nothing, Attribution& result) {
  if (counts.generated.instructions.value_or(0) == 0) return;
  const auto row =
      std::ranges::find(result.kernels, Role::generated, &Kernel::role) - result.kernels.begin();
  if (row == std::ssize(result.kernels)) {
    result.kernels.push_back({.id = static_cast<int>(row) + 1,
                              .name = Name::of(Role::generated),
                              .module = Name::of(Role::generated),
                              .self = nothing});
    result.addresses.push_back({symbols::generated_code});
  }
  result.kernels[row].self += counts.generated;
}

}  // namespace

Attribution attribute_code(symbols::Catalog& catalog,
                           const std::optional<collect::TimeFacts>& times,
                           const std::optional<collect::CountFacts>& counts,
                           const AttributionOptions& options) {
  const collect::TimeFacts no_times;
  const collect::CountFacts uncounted;
  const std::vector<ObservedFunction> functions =
      by_function(catalog, times ? *times : no_times, counts ? *counts : uncounted);
  Work nothing = counts ? collect::no_counts(counts->simulated_levels) : Work();
  if (times) collect::add_to(nothing, collect::AddressTime());

  std::vector<collect::Weight> weights;
  weights.reserve(functions.size());
  for (const ObservedFunction& function : functions)
    weights.push_back(weight_of(catalog, function));
  const collect::Weight all = collect::sum_of(weights);

  // Without times, all is listed that might turn out to be hot.
  KernelTree tree(
      catalog, nothing,
      times ? least_listed_share * all.seconds : 0.05 * least_listed_share * all.instructions,
      options.keep_source, counts ? counts->core_width : 0);
  std::set<std::string> incomplete;
  for (const auto& [index, has_loops] : collect::rank(weights)) {
    const ObservedFunction& function = functions[index];
    const collect::Weight& weight = weights[index];
    const bool is_idle = weight.is_of_system && weight.seconds == 0 && weight.instructions > 0 &&
                         weight.instructions < std::max(1e5, 1e-4 * all.instructions);
    if (has_loops && function.detail == collect::Detail::loops &&
        !function.function->code.empty()) {
      tree.add_detailed(function);
    } else if (function.detail == collect::Detail::module || (options.fold_cold && is_idle)) {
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

}  // namespace rafter::attribute
