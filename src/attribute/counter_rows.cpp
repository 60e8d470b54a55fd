#include "attribute/counter_rows.h"

#include <algorithm>
#include <cmath>

namespace rafter::attribute {
namespace {

using counters::Counts;

void add_share(Counts& sum, const Counts& part, double share = 1) {
  for (const auto& [name, count] : part) sum[name] += share * count;
}

Counts none_of(const collect::CounterFacts& facts) {
  Counts counts = facts.constants;
  for (const auto& [name, total] : facts.core) counts[name] = std::isnan(total) ? NAN : 0;
  return counts;
}

counters::Figures charge(Work& work, const Counts& counts, Method method) {
  counters::Figures figures = derive(counters::Formulas::named("cpu"), counts);
  figures.erase("page_faults");  // the time sampler has them
  work += work_of(figures, method);
  return figures;
}

std::map<int, Counts> by_region(const collect::CounterFacts& facts, const collect::TimeFacts& times,
                                symbols::Catalog& catalog) {
  const auto function_at = [&](symbols::CodeAddress address) {
    return &catalog[address.module].function_at(address.offset);
  };
  std::map<const symbols::Function*, Counts> counts;
  std::map<const symbols::Function*, double> seconds;
  for (const auto& [address, part] : facts.by_address)
    add_share(counts[function_at(address)], part);
  for (const auto& [address, time] : times.by_address)
    seconds[function_at(address)] += time.thread_seconds + time.waiting_seconds;
  std::map<int, Counts> regions;
  for (const auto& [place, spent] : times.in_region) {
    const symbols::Function* function = function_at(place.second);
    if (spent > 0) add_share(regions[place.first], counts[function], spent / seconds[function]);
  }
  return regions;
}

}  // namespace

void add_counters(const collect::CounterFacts& facts,
                  const std::vector<std::vector<symbols::CodeAddress>>& addresses,
                  const collect::TimeFacts& times,
                  const std::vector<std::optional<int>>& region_rows, symbols::Catalog& catalog,
                  Profile& profile) {
  const auto charge_row = [&](Kernel& kernel, const Counts& part) {
    Counts counts = none_of(facts);
    add_share(counts, part);
    charge(kernel.self, counts, Method::counter);
    kernel.evidence = counters::evidence_of({}, part);
  };
  for (std::size_t row = 0; row < addresses.size(); ++row) {
    Counts counts;
    for (const symbols::CodeAddress address : addresses[row]) {
      if (const auto found = facts.by_address.find(address); found != facts.by_address.end())
        add_share(counts, found->second);
      if (const auto found = facts.sampled_loads.find(address);
          found != facts.sampled_loads.end()) {
        profile.kernels[row].self += found->second;
        profile.total += found->second;
      }
    }
    charge_row(profile.kernels[row], counts);
  }
  std::map<int, Counts> regions = by_region(facts, times, catalog);
  for (int region = 0; region < std::ssize(region_rows); ++region) {
    if (region_rows[region]) charge_row(profile.kernels[*region_rows[region] - 1], regions[region]);
  }

  Counts all = facts.constants;
  add_share(all, facts.core);
  add_share(all, facts.socket);
  const counters::Figures figures = charge(profile.total, all, Method::counter);
  for (const auto& warnings :
       {facts.warnings, caveats_of(counters::Formulas::named("cpu"), all), doubts_about(figures)}) {
    for (const Warning& warning : warnings) {
      if (std::ranges::count(profile.warnings, warning) == 0) profile.warnings.push_back(warning);
    }
  }
  profile.evidence = counters::evidence_of(figures, all);
}

}  // namespace rafter::attribute
