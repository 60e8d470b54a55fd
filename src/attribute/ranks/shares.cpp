#include "attribute/ranks/shares.h"

namespace rafter::attribute {

void divide_among_ranks(const std::optional<collect::TimeFacts>& times,
                        const std::optional<collect::CountFacts>& counts,
                        Attribution& attribution) {
  const auto add = [&](const collect::ByRank& amounts, double RankWork::* figure) {
    for (Kernel& kernel : attribution.kernels) {
      if (figure == &RankWork::flops && !kernel.self.flops) continue;
      for (const symbols::CodeAddress address : attribution.addresses[kernel.id - 1]) {
        const auto found = amounts.find(address);
        if (found == amounts.end()) continue;
        for (const auto& [rank, amount] : found->second) kernel.ranks[rank].*figure += amount;
      }
    }
  };
  if (times) add(times->rank_seconds, &RankWork::seconds);
  if (counts) add(counts->rank_flops, &RankWork::flops);
}

}  // namespace rafter::attribute
