#include "runtime/translator/calls/booking.h"

#include <algorithm>

#include "runtime/translator/core/arena.h"

namespace rafter::runtime::booking {
namespace {

using wire::CallTable;

// Code that no longer runs is given up, and with four times the patience each time that it returns.
constexpr std::uint32_t least_patience = 256;
constexpr unsigned most_times_given_up = 7;

CallTable::Counts stored_from(const wire::Bank& bank, wire::CounterId first) {
  CallTable::Counts stored;
  std::copy_n(&bank.counters[first], stored.size(), stored.begin());
  return stored;
}

// Null if there is no room.
CallTable::Booked* booked_for(CallTable& table, wire::CounterId first) {
  std::uint32_t& chain =
      table.chains[(first / CallTable::group + 97 * table.context) % table.chains.size()];
  for (std::uint32_t link = chain; link != 0; link = table.booked[link - 1].next) {
    CallTable::Booked& booked = table.booked[link - 1];
    if (booked.first == first && booked.context == table.context) return &booked;
  }
  if (table.booked_used == table.booked.size()) return nullptr;
  table.booked[table.booked_used] = {table.context, first, chain};
  chain = ++table.booked_used;
  return &table.booked[chain - 1];
}

void book_gains(wire::Bank& bank, CallTable::Watched& watched) {
  CallTable::Booked* booked = booked_for(bank.calls, watched.first);
  for (std::uint32_t index = 0; index < CallTable::group; ++index) {
    const std::uint64_t count = bank.count(watched.first + index);
    if (booked != nullptr) booked->counts[index] += count - watched.seen[index];
    watched.seen[index] = count;
  }
  watched.stored = stored_from(bank, watched.first);
  watched.idle = 0;
}

}  // namespace

void watch(wire::Bank& bank, wire::CounterId begin, wire::CounterId end) {
  CallTable& table = bank.calls;
  for (wire::CounterId first = begin - begin % CallTable::group; first < end;
       first += CallTable::group) {
    CallTable::Standing& standing = table.standings[first / CallTable::group];
    if (standing.is_watched || table.watched_used == table.watched.size()) continue;
    CallTable::Watched& watched = table.watched[table.watched_used] = {first};
    for (std::uint32_t index = 0; index < CallTable::group; ++index) {
      if (first + index < table.first_new) watched.seen[index] = bank.count(first + index);
    }
    standing.is_watched = true;
    ++table.watched_used;
  }
}

bool change_context(wire::Bank& bank, wire::ContextId next) {
  CallTable& table = bank.calls;
  for (std::uint32_t index = table.watched_used; index-- > 0;) {
    CallTable::Watched& watched = table.watched[index];
    if (watched.stored != stored_from(bank, watched.first)) {
      book_gains(bank, watched);
    } else if (++watched.idle % least_patience == 0) {
      CallTable::Standing& standing = table.standings[watched.first / CallTable::group];
      if (watched.idle < least_patience << 2 * standing.times_given_up) continue;
      standing.is_watched = false;
      if (standing.times_given_up < most_times_given_up) ++standing.times_given_up;
      watched = table.watched[--table.watched_used];
    }
  }
  table.context = next;
  table.first_new = arena::counters_in_use();
  return table.booked_used < table.booked.size();
}

}  // namespace rafter::runtime::booking
