#include "record/attribution/attribution.h"

namespace rafter::record {

Attribution attribute(symbols::Catalog& catalog, const std::optional<TimeFacts>& times,
                      const std::optional<CountFacts>& /*counts*/,
                      const AttributionOptions& /*options*/) {
  Attribution result;
  if (!times) return result;
  result.total = times->total;
  std::map<std::string, std::size_t> rows;
  for (const auto& [address, time] : times->by_address) {
    const auto [row, added] = rows.emplace(catalog.function_name(address), rows.size());
    if (added) {
      result.kernels.push_back({.id = static_cast<int>(rows.size()), .name = row->first});
      result.addresses.emplace_back();
    }
    result.kernels[row->second].self +=
        {.seconds = time.seconds, .thread_seconds = time.thread_seconds};
    result.addresses[row->second].push_back(address);
  }
  return result;
}

}  // namespace rafter::record
