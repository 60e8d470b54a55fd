#include "record/agreement.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace rafter::record {
namespace {

constexpr double hot_share = 0.03;
constexpr double fewest_samples = 10;
constexpr double least_slowdown = 1.25;
constexpr double fastest_translated = 0.8;  // of native time; less means less work
constexpr double most_difference = 0.08;

// For each kernel, the function that it is part of.
std::vector<std::size_t> functions_of(const std::vector<Kernel>& kernels) {
  std::vector<std::size_t> functions;
  functions.reserve(kernels.size());
  for (const Kernel& kernel : kernels)
    functions.push_back(kernel.parent ? functions[*kernel.parent - 1] : functions.size());
  return functions;
}

bool is_hot(const Work& work, const Work& total) {
  return work.samples >= fewest_samples &&
         work.thread_seconds >= hot_share * total.thread_seconds.value_or(0);
}

// FLOPs where there are any: they do not depend on how long threads wait for each other.
double work_in(const std::vector<symbols::CodeAddress>& addresses, const CountFacts& counts,
               bool by_flops) {
  double sum = 0;
  for (const symbols::CodeAddress address : addresses) {
    if (address == symbols::generated_code) sum += counts.generated.instructions.value_or(0);
    const auto counted = counts.by_address.find(address);
    if (counted == counts.by_address.end()) continue;
    sum += static_cast<double>(by_flops ? counted->second.flops : counted->second.executions);
  }
  return sum;
}

}  // namespace

KernelSet forget_uncounted(Attribution& attribution) {
  std::vector<Kernel>& kernels = attribution.kernels;
  const std::vector<std::size_t> functions = functions_of(kernels);
  std::vector<Work> sums(kernels.size());
  for (std::size_t index = 0; index < kernels.size(); ++index)
    sums[functions[index]] += kernels[index].self;
  KernelSet hot;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const Work& sum = sums[functions[index]];
    if (sum.instructions != 0) continue;
    Work& work = kernels[index].self;
    work.instructions = work.indirect_bytes = kernels[index].calls = kernels[index].trips =
        std::nullopt;
    work.flops.reset();
    work.bytes.clear();
    work.estimates.clear();
    work.method = {.seconds = work.method.seconds};
    if (is_hot(sum, attribution.total) && kernels[index].name != "[unsampled]")
      hot.push_back(index);
  }
  return hot;
}

KernelSet not_slowed(const Attribution& attribution, const PaceFacts& pace) {
  const std::vector<std::size_t> functions = functions_of(attribution.kernels);
  std::vector<Work> native(functions.size());
  std::vector<Pace> slowed(functions.size());
  Pace all;
  for (const auto& [address, each] : pace) all.running += each.running + each.simulating;
  for (std::size_t index = 0; index < functions.size(); ++index) {
    native[functions[index]] += attribution.kernels[index].self;
    for (const symbols::CodeAddress address : attribution.addresses[index]) {
      if (const auto found = pace.find(address); found != pace.end()) {
        slowed[functions[index]].running += found->second.running;
        slowed[functions[index]].simulating += found->second.simulating;
      }
    }
  }
  const Work& total = attribution.total;
  const bool none_slowed = all.running < least_slowdown * total.thread_seconds.value_or(0);
  KernelSet suspects;
  for (std::size_t index = 0; index < functions.size(); ++index) {
    const Work& before = native[functions[index]];
    const Pace& after = slowed[functions[index]];
    const double seconds = before.thread_seconds.value_or(0);
    const bool is_own_code = before.system_seconds <= 0.5 * before.seconds.value_or(0);
    if (is_hot(before, total) && before.instructions > 0 &&
        (none_slowed ||
         (is_own_code && (after.running + after.simulating < least_slowdown * seconds ||
                          after.running < fastest_translated * seconds)))) {
      suspects.push_back(index);
    }
  }
  return suspects;
}

KernelSet counted_differently(const Attribution& attribution, const CountFacts& first,
                              const CountFacts& again, const KernelSet& suspects) {
  KernelSet different;
  bool proven = false;
  for (std::size_t index = 0; index < attribution.kernels.size(); ++index) {
    const Work& work = attribution.kernels[index].self;
    const auto& addresses = attribution.addresses[index];
    const bool by_flops = work.flops && !work.flops->empty();
    const double one = work_in(addresses, first, by_flops);
    const double other = work_in(addresses, again, by_flops);
    if (std::abs(one - other) <= most_difference * std::max(one, other)) continue;
    different.push_back(index);
    proven =
        proven || (is_hot(work, attribution.total) && std::ranges::binary_search(suspects, index));
  }
  return proven ? different : KernelSet();
}

Warning disjoin(Attribution& attribution, const KernelSet& kernels, const std::string& reason) {
  const Kernel* longest = &attribution.kernels[kernels.front()];
  for (const std::size_t index : kernels) {
    Kernel& kernel = attribution.kernels[index];
    kernel.joinable = false;
    if (kernel.self.seconds > longest->self.seconds) longest = &kernel;
  }
  return {"passes-disagree", fmt::format("The program did different work in its passes: {}. So "
                                         "{}{} no rate. Record it without --twice.",
                                         reason, longest->name.substr(0, longest->name.find('(')),
                                         kernels.size() > 1 ? " and others have" : " has")};
}

}  // namespace rafter::record
