#include "collect/timeline/meters.h"

#include <algorithm>
#include <utility>

#include "cachesim/set.h"
#include "collect/facts/spinning.h"

namespace rafter::collect {
namespace {

// What some uses of the instruction moved, at the ratios that bursts have shown so far.
std::optional<InstructionCounts> typical_uses(const BurstFindings& bursts,
                                              symbols::CodeAddress address, const Shape& shape) {
  constexpr std::uint64_t uses = std::uint64_t{1} << 40;
  const Traced* traced = bursts.traced_at(address);
  if (traced == nullptr && !shape.none.streams) return std::nullopt;
  InstructionCounts counts{.loaded_bytes = shape.cost.loaded_bytes.total(uses, uses),
                           .stored_bytes = shape.cost.stored_bytes.total(uses, uses)};
  if (shape.none.streams) {
    counts.moved_bytes.fill(static_cast<double>(counts.stored_bytes));
    return counts;
  }
  for (std::size_t level = 0; const Estimate& lines : estimate_lines(*traced, uses)) {
    counts.moved_bytes[level] = cachesim::line_bytes * lines.bytes;
    if (counts.loaded_bytes != 0)
      counts.load_misses[level] = lines.bytes / (counts.stored_bytes != 0 ? 2 : 1);
    ++level;
  }
  return counts;
}

}  // namespace

void Meters::add(const LoggedBlock& block, Tally& tally) {
  tally_ = &tally;
  const Tally::Block* sum = &tally.block_of(block);
  const bool is_shortfall = block.entry.kind == wire::EntryKind::shortfall;
  meanings_.push_back({sum, block.entry.counter, static_cast<std::int16_t>(is_shortfall ? -1 : 1),
                       0, block.entry.is_traced});
  for (const wire::Note& note : block.notes) {
    if (note.kind == wire::Note::Kind::units) meanings_.push_back({sum, note.counter, 0, note.at});
  }
}

Meters::Extra& Meters::extra_of(Meter& meter) {
  if (meter.extra == 0) {
    meter.extra = extras_.size();
    extras_.emplace_back();
  }
  return extras_[meter.extra];
}

void Meters::add_instruction(Meter& meter, const Meaning& meaning, const Shape& shape,
                             const InstructionCounts* traced) {
  const auto amount = [&](isa::Amount of) {
    return meaning.executions != 0
               ? static_cast<float>(meaning.executions) * static_cast<float>(of.per_execution)
               : static_cast<float>(of.per_unit);
  };
  const isa::Cost& cost = shape.cost;
  const float bytes = amount(cost.loaded_bytes) + amount(cost.stored_bytes);
  meter.instructions += static_cast<float>(meaning.executions);
  meter.bytes += bytes;
  if (cost.load_bits != 0)
    meter.loads += 8 * amount(cost.loaded_bytes) / static_cast<float>(cost.load_bits);
  if (const auto& kind = shape.none.arithmetic)
    extra_of(meter).flops[kind->precision] += amount(cost.flops);
  if (traced == nullptr || traced->moved_bytes == std::array<double, 3>{}) return;
  const double share =
      bytes / std::max(1.0, static_cast<double>(traced->loaded_bytes + traced->stored_bytes));
  Extra& extra = extra_of(meter);
  for (std::size_t level = 0; level < extra.moved_bytes.size(); ++level) {
    extra.moved_bytes[level] += share * traced->moved_bytes[level];
    extra.load_misses[level] += share * traced->load_misses[level];
  }
}

void Meters::finish(symbols::Catalog& catalog, const CountFacts* traffic,
                    const BurstFindings* bursts) {
  if (bursts != nullptr) levels_.assign(levels_beyond_l1.begin(), levels_beyond_l1.end());
  if (traffic != nullptr) levels_ = traffic->simulated_levels;
  if (!meanings_.empty())
    meters_.resize(std::ranges::max(meanings_, {}, &Meaning::counter).counter + 1);
  for (const Meaning& meaning : std::exchange(meanings_, {})) {
    const Tally::Block& block = *meaning.block;
    const auto executions = std::max<std::int64_t>(static_cast<std::int64_t>(block.executions), 0);
    Meter& meter = meters_[meaning.counter];
    if (meter.block == nullptr) meter.block = &block;
    meter.is_traced = meter.is_traced || meaning.is_traced;
    tally_->each_shape(block, [&](std::size_t at, const Shape& shape) {
      const auto address = symbols::Catalog::address(block.module, block.offset + at);
      if ((meaning.executions == 0 && at != meaning.at) ||
          spins(catalog[address.module], address.offset, executions))
        return;
      std::optional<InstructionCounts> traced;
      if (shape.cost.load_bits + shape.cost.store_bits != 0) {
        if (bursts != nullptr) traced = typical_uses(*bursts, address, shape);
        if (traffic != nullptr && traffic->by_address.contains(address))
          traced = traffic->by_address.at(address);
      }
      add_instruction(meter, meaning, shape, traced ? &*traced : nullptr);
    });
  }
}

std::vector<wire::CounterId> Meters::counters() const {
  std::vector<wire::CounterId> counters;
  for (wire::CounterId id = 0; id < meters_.size(); ++id) {
    if (meters_[id].block != nullptr) counters.push_back(id);
  }
  return counters;
}

double Meters::read(const Increments& increments, Work& work,
                    std::map<symbols::CodeAddress, double>& blocks, std::size_t most_blocks) const {
  Work part = no_counts(levels_);
  double traced = 0;
  double& bytes = part.bytes[Level::l1];
  std::vector<std::pair<double, const Tally::Block*>> busy;
  for (const auto& [counter, amount] : increments) {
    if (counter >= meters_.size() || meters_[counter].block == nullptr) continue;
    const Meter& meter = meters_[counter];
    *part.instructions += busy.emplace_back(amount * meter.instructions, meter.block).first;
    if (meter.is_traced) traced += amount * meter.instructions;
    *part.loads += amount * meter.loads;
    bytes += amount * meter.bytes;
    if (meter.extra == 0) continue;
    const Extra& extra = extras_[meter.extra];
    for (const auto& [precision, flops] : extra.flops) (*part.flops)[precision] += amount * flops;
    constexpr std::array misses{&Work::l1_misses, &Work::l2_misses, &Work::l3_misses};
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      part.bytes[levels_[level]] += amount * extra.moved_bytes[level];
      *(part.*misses[level]) += amount * extra.load_misses[level];
    }
  }
  if (busy.empty()) return 0;
  part.busiest_instructions = part.indirect_bytes = std::nullopt;
  work += part;
  if (busy.size() > most_blocks) {
    std::ranges::nth_element(busy, busy.begin() + static_cast<std::ptrdiff_t>(most_blocks),
                             std::greater(), &decltype(busy)::value_type::first);
    busy.resize(most_blocks);
  }
  for (const auto& [instructions, block] : busy) blocks[block->start()] += instructions;
  return traced;
}

}  // namespace rafter::collect
