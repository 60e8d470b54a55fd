#include "collect/bursts/traffic.h"

#include "cachesim/set.h"

namespace rafter::collect {
namespace {

void estimate(const BurstFindings& findings, const BurstFindings* others,
              symbols::CodeAddress address, InstructionCounts& counts) {
  const auto asked = static_cast<double>(counts.loaded_bytes + counts.stored_bytes);
  if (counts.streams || asked == 0) return;
  const Traced* own = counts.is_sum ? nullptr : findings.traced_at(address);
  const Traced* other = others != nullptr && !counts.is_sum ? others->traced_at(address) : nullptr;
  if (own == nullptr && (other == nullptr || other->covered_uses <= 0)) {
    // It may have missed, or not. What is not recorded even in a burst stays in L1.
    if (counts.place == InstructionCounts::Place::computed)
      counts.moved_error.fill(static_cast<float>(asked));
    return;
  }
  const double uses = findings.units_at(address).value_or(static_cast<double>(counts.executions));
  const auto lines = estimate_lines(own != nullptr ? *own : Traced(), uses, other);
  for (std::size_t level = 0; level < lines.size(); ++level) {
    const double bytes = cachesim::line_bytes * lines[level].bytes;
    if (counts.moved_bytes[level] > 0) {
      counts.load_misses[level] *= bytes / counts.moved_bytes[level];
    } else if (counts.stored_bytes == 0) {
      counts.load_misses[level] = lines[level].bytes;
    }
    counts.moved_bytes[level] = bytes;
    counts.moved_error[level] = static_cast<float>(cachesim::line_bytes * lines[level].error);
  }
}

void estimate_generated(const BurstFindings& findings, Work& work) {
  const double asked = work.bytes[Level::l1];
  if (asked == 0) return;
  const BurstFindings::Generated found = findings.generated();
  constexpr std::array misses{&Work::l1_misses, &Work::l2_misses, &Work::l3_misses};
  for (std::size_t index = 0; index < levels_beyond_l1.size(); ++index) {
    const double simulated = work.bytes[levels_beyond_l1[index]];
    const double bytes = cachesim::line_bytes * found.lines[index].bytes;
    if (std::optional<double>& missed = work.*misses[index]; missed && simulated > 0)
      *missed *= bytes / simulated;
    work.estimates[levels_beyond_l1[index]] = {
        bytes, cachesim::line_bytes * found.lines[index].error + found.unseen_share * asked};
  }
  settle_bytes(work);
}

// In the proportions that the bursts saw.
void share_out(const InstructionCounts& counts, std::map<int, Touches>& objects) {
  for (std::size_t level = 0; level < counts.moved_bytes.size(); ++level) {
    double seen = 0;
    for (const auto& [object, touches] : objects) seen += touches.moved_bytes[level];
    if (seen <= 0) continue;
    for (auto& [object, touches] : objects)
      touches.moved_bytes[level] *= counts.moved_bytes[level] / seen;
  }
}

}  // namespace

void estimate_traffic(const BurstFindings& findings, CountFacts& counts,
                      const BurstFindings* others, ObjectFacts* objects) {
  double estimated_dram = 0;
  for (auto& [address, counted] : counts.by_address) {
    estimate(findings, others, address, counted);
    if (counted.streams) continue;
    estimated_dram += counted.moved_bytes.back();
    if (objects != nullptr && objects->by_address.contains(address))
      share_out(counted, objects->by_address[address]);
  }
  estimate_generated(findings, counts.generated);
  if (objects == nullptr) return;
  double seen_dram = 0;
  for (const ThreadTraffic& thread : objects->threads) seen_dram += thread.dram_bytes;
  if (seen_dram <= 0) return;
  for (ThreadTraffic& thread : objects->threads) {
    thread.dram_bytes *= estimated_dram / seen_dram;
    if (thread.remote_bytes) *thread.remote_bytes *= estimated_dram / seen_dram;
  }
}

}  // namespace rafter::collect
