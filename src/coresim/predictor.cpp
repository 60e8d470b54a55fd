#include "coresim/predictor.h"

namespace rafter::coresim {
namespace {

constexpr std::uint64_t multiplier = 0x9e37'79b9'7f4a'7c15;
constexpr std::uint8_t surest = 3;

std::uint64_t mixed(std::uint64_t value) { return (value ^ value >> 29) * multiplier; }

}  // namespace

Predictor::Predictor() : entries_(lengths.size() << index_bits) {
  for (std::size_t table = 0; table < lengths.size(); ++table) {
    powers_[table] = 1;
    for (unsigned step = 0; step < lengths[table]; ++step) powers_[table] *= multiplier;
  }
}

bool Predictor::guesses(std::uint64_t place, std::uint64_t outcome) {
  const auto actual = static_cast<std::uint16_t>(mixed(outcome) >> 48);
  const std::uint64_t history = hashes_[count_ % hashes_.size()];
  std::array<Entry*, lengths.size()> places{};
  std::array<std::uint16_t, lengths.size()> tags{};
  std::size_t longest = 0;
  Entry* provider = nullptr;
  const Entry* second = nullptr;
  for (std::size_t table = 0; table < lengths.size(); ++table) {
    const std::uint64_t before = hashes_[(count_ - lengths[table]) % hashes_.size()];
    const std::uint64_t key = mixed(mixed(place) + history - before * powers_[table]);
    places[table] = &entries_[table << index_bits | key >> (64 - index_bits)];
    tags[table] = static_cast<std::uint16_t>(key >> 32 | 1);
    if (places[table]->tag != tags[table]) continue;
    second = provider;
    provider = places[table];
    longest = table;
  }
  hashes_[++count_ % hashes_.size()] = history * multiplier + mixed(place + actual);
  if (places[0]->tag != tags[0]) *places[0] = {tags[0], actual, 1};
  if (provider == nullptr) return true;

  // An entry that has not yet been right gives way to the next shorter one.
  const bool is_right =
      (provider->confidence == 0 && second != nullptr ? second : provider)->outcome == actual;
  const bool was_right = provider->outcome == actual;
  if (second != nullptr && second->outcome != provider->outcome) {
    if (was_right && provider->usefulness < surest) ++provider->usefulness;
    if (!was_right && provider->usefulness > 0) --provider->usefulness;
  }
  for (Entry* entry : {provider, provider != places[0] ? places[0] : nullptr}) {
    if (entry == nullptr) continue;
    if (entry->outcome == actual) {
      if (entry->confidence < surest) ++entry->confidence;
    } else if (entry->confidence > 0) {
      --entry->confidence;
    } else {
      entry->outcome = actual;
    }
  }
  // Paths are short, so it learns in two tables at once.
  int wanted = is_right || was_right ? 0 : 2;
  for (std::size_t table = longest + 1; table < lengths.size() && wanted > 0; ++table) {
    if (places[table]->usefulness > 0) {
      --places[table]->usefulness;
    } else {
      *places[table] = {tags[table], actual};
      ++table;
      --wanted;
    }
  }
  return is_right;
}

}  // namespace rafter::coresim
