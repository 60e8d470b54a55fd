#include "collect/bursts/findings.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "symbols/catalog.h"

namespace rafter::collect {
namespace {

using symbols::CodeAddress;

double signed_count(const wire::Bank& bank, wire::CounterId counter) {
  return static_cast<double>(static_cast<std::int64_t>(bank.count(counter)));
}

bool moves_lines(const wire::Note& note) {
  return note.kind == wire::Note::Kind::traffic || note.kind == wire::Note::Kind::written_traffic;
}

// The accesses of one instruction, which all have the same uses.
class Accesses {
 public:
  // An access that is recorded as part of another has that one's uses, and no lines.
  void add(const wire::Bank& bank, const wire::Note& note, const wire::Evidence* evidence) {
    const bool moves = moves_lines(note);
    for (std::size_t level = 0; level < part_.lines.size(); ++level) {
      if (moves) part_.lines[level] += signed_count(bank, note.counter + level);
      if (moves && level != 0)
        part_.guesses[level] +=
            signed_count(bank, note.counter + wire::first_guess_counter + level - 1);
      if (evidence == nullptr) continue;
      const wire::Evidence::Sums& more = evidence->sums[level];
      wire::Evidence::Sums& sums = part_.sums[level];
      part_.covered_uses = static_cast<double>(evidence->covered_uses);
      sums.x = more.x;
      sums.xx = more.xx;
      if (!moves) continue;
      part_.covered_lines[level] += static_cast<double>(evidence->covered_lines[level]);
      sums.y += more.y;
      sums.xy += more.xy;
      sums.yy += more.yy + 2 * std::sqrt(sums.yy) * std::sqrt(more.yy);
      sums.guesses += more.guesses;
      sums.most_guesses += more.most_guesses;
    }
  }

  void add_to(Traced& sum, double uses) const {
    using Sums = wire::Evidence::Sums;
    sum.uses += uses;
    sum.covered_uses += part_.covered_uses;
    for (std::size_t level = 0; level < sum.lines.size(); ++level) {
      for (const auto figure : {&Traced::lines, &Traced::guesses, &Traced::covered_lines})
        (sum.*figure)[level] += (part_.*figure)[level];
      for (const auto figure : {&Sums::x, &Sums::y, &Sums::xx, &Sums::xy, &Sums::yy, &Sums::guesses,
                                &Sums::most_guesses})
        sum.sums[level].*figure += part_.sums[level].*figure;
    }
  }

 private:
  Traced part_;
};

}  // namespace

void BurstFindings::add_bank(const wire::Bank& bank) {
  auto& by_access = evidence_[&bank];
  for (const wire::Evidence& entry : std::span(bank.evidence.entries).first(bank.evidence.used))
    by_access[entry.access] = &entry;
}

const wire::Evidence* BurstFindings::evidence_of(const wire::Bank& bank,
                                                 wire::CounterId access) const {
  const auto& by_access = evidence_.at(&bank);
  const auto found = by_access.find(access);
  return found != by_access.end() ? found->second : nullptr;
}

void BurstFindings::add_accesses(const LoggedBlock& block, const wire::Bank& bank) {
  for (auto note = block.notes.begin(); note != block.notes.end();) {
    const std::uint16_t at = note->at;
    wire::CounterId uses = block.entry.counter;
    std::optional<Accesses> accesses;
    for (; note != block.notes.end() && note->at == at; ++note) {
      if (note->kind == wire::Note::Kind::units) {
        uses = note->counter;
      } else {
        (accesses ? *accesses : accesses.emplace())
            .add(bank, *note, evidence_of(bank, note->counter));
      }
    }
    if (accesses)
      accesses->add_to(traced_[{block.module, block.entry.offset + at}], signed_count(bank, uses));
  }
}

void BurstFindings::add_generated(const LoggedBlock& block, const wire::Bank& bank) {
  const std::string_view text(reinterpret_cast<const char*>(block.text.data()), block.text.size());
  const double executions = signed_count(bank, block.entry.counter);
  // Code that is made anew all the time would fill the table, and is taken for one block.
  constexpr double fewest_executions = 100;
  const std::size_t key = std::hash<std::string_view>()(text);
  const bool is_kept = std::abs(executions) >= fewest_executions || generated_.contains(key);
  GeneratedBlock& sum = generated_[is_kept ? key : 0];
  const double times = is_kept ? 1 : static_cast<double>(text.size());
  sum.size = static_cast<double>(text.size()) / times;
  sum.executions += times * executions;
  if (!block.entry.is_traced) return;
  Accesses accesses;
  for (const wire::Note& note : block.notes) {
    if (!moves_lines(note)) continue;
    const wire::Evidence* evidence = evidence_of(bank, note.counter);
    const bool is_by_block =
        is_kept && evidence != nullptr && evidence->uses == block.entry.counter;
    accesses.add(bank, note, is_by_block ? evidence : nullptr);
  }
  accesses.add_to(sum.traced, times * executions);
}

void BurstFindings::add(const LoggedBlock& block, const wire::Bank& bank) {
  const wire::LogEntry& entry = block.entry;
  const bool is_shortfall = entry.kind == wire::EntryKind::shortfall;
  const double executions = (is_shortfall ? -1 : 1) * signed_count(bank, entry.counter);
  if (executions == 0) return;
  if (symbols::Catalog::address(block.module, entry.offset) == symbols::generated_code)
    return is_shortfall ? void() : add_generated(block, bank);
  for (const wire::Note& note : block.notes) {
    if (note.kind != wire::Note::Kind::units) continue;
    Units& units = units_[{block.module, entry.offset + note.at}];
    units.all += signed_count(bank, note.counter);
    if (entry.is_traced) units.traced += signed_count(bank, note.counter);
  }
  if (!entry.is_traced) return;
  steps_[{block.module, entry.offset}] += executions;
  steps_[{block.module, entry.offset + block.text.size()}] -= executions;
  add_accesses(block, bank);
}

const Traced* BurstFindings::traced_at(CodeAddress address) const {
  const auto found = traced_.find(address);
  return found != traced_.end() && found->second.uses > 0 ? &found->second : nullptr;
}

std::optional<double> BurstFindings::units_at(CodeAddress address) const {
  const auto found = units_.find(address);
  return found != units_.end() ? std::optional(found->second.all) : std::nullopt;
}

void BurstFindings::finish() {
  traced_executions_.assign(steps_.begin(), steps_.end());
  std::ranges::sort(traced_executions_);
  for (double sum = 0; auto& [address, step] : traced_executions_) step = sum += step;
}

double BurstFindings::traced_share(CodeAddress address, double executions) const {
  if (const auto units = units_.find(address); units != units_.end() && units->second.all > 0)
    return units->second.traced / units->second.all;
  const auto after = std::ranges::upper_bound(traced_executions_, address, {},
                                              &decltype(traced_executions_)::value_type::first);
  if (after == traced_executions_.begin() || executions <= 0) return 0;
  return std::clamp(after[-1].second / executions, 0.0, 1.0);
}

BurstFindings::Generated BurstFindings::generated() const {
  Generated all;
  double work = 0;
  for (const auto& [key, block] : generated_) {
    work += block.size * block.executions;
    all.traced_share += block.size * block.traced.uses;
    if (block.traced.uses <= 0) {
      all.unseen_share += block.size * block.executions;
      continue;
    }
    if (block.traced.lines[0] == 0) continue;
    for (std::size_t level = 0;
         const Estimate& lines : estimate_lines(block.traced, block.executions)) {
      all.lines[level].bytes += lines.bytes;
      all.lines[level++].error += lines.error;
    }
  }
  all.traced_share /= std::max(work, 1.0);
  all.unseen_share /= std::max(work, 1.0);
  return all;
}

}  // namespace rafter::collect
