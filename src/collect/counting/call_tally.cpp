#include "collect/counting/call_tally.h"

#include <algorithm>

namespace rafter::collect {

void CallTally::add_bank(const wire::Bank& bank) {
  const wire::CallTable& table = bank.calls;
  const auto gain = [&](wire::CounterId counter, wire::ContextId context, std::uint64_t count) {
    if (count != 0) gains_[&bank][counter].emplace_back(context, static_cast<std::int64_t>(count));
  };
  const auto used = [](const auto& entries, std::size_t count) {
    return std::span(entries).first(std::min(count, entries.size()));
  };
  for (const wire::CallTable::Booked& booked : used(table.booked, table.booked_used)) {
    for (wire::CounterId counter = booked.first; const std::uint64_t count : booked.counts)
      gain(counter++, booked.context, count);
  }
  for (const wire::CallTable::Watched& watched : used(table.watched, table.watched_used)) {
    for (std::uint32_t index = 0; index < watched.seen.size(); ++index)
      gain(watched.first + index, table.context,
           bank.count(watched.first + index) - watched.seen[index]);
  }
}

void CallTally::add(const LoggedBlock& block, const wire::Bank& bank) {
  const auto of_bank = gains_.find(&bank);
  if (of_bank == gains_.end() || block.entry.module == 0) return;
  const auto of_block = of_bank->second.find(block.entry.counter);
  if (of_block == of_bank->second.end()) return;
  const double times = block.entry.kind == wire::EntryKind::shortfall ? -1 : 1;
  for (std::size_t at = 0; at < block.text.size(); at += shape_of(block.text.subspan(at)).length) {
    const Gains* gains = &of_block->second;
    double scale = times;
    // The work of a masked or repeated instruction goes by its lanes or repetitions.
    for (const wire::Note& note : block.notes) {
      if (note.at != at || note.kind != wire::Note::Kind::units ||
          !of_bank->second.contains(note.counter) || bank.count(note.counter) == 0)
        continue;
      gains = &of_bank->second[note.counter];
      scale = times * static_cast<double>(bank.count(block.entry.counter)) /
              static_cast<double>(bank.count(note.counter));
    }
    auto& executions = by_context_[{block.module, block.entry.offset + at}];
    for (const auto& [context, count] : *gains) executions[context] += scale * count;
  }
}

}  // namespace rafter::collect
