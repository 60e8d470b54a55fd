#include "coresim/observer.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

namespace rafter::coresim {
namespace {

using isa::Flow;

// The second level of the TLB, which has from 1,536 to 4,096 entries in cores since 2015.
constexpr std::uint32_t tlb_sets = 256;
constexpr std::uint32_t tlb_ways = 8;
constexpr std::size_t deepest_returns = 32;
// Prefetchers follow one instruction's stride, and any run of neighbouring lines, within a page.
constexpr std::int64_t longest_stride = 2048;
constexpr std::uint64_t stream_memory = 2000;  // instructions
constexpr std::size_t remembered = 8192;

bool lacks(const cachesim::Level& level, std::uint64_t number) {
  const auto index = static_cast<std::uint32_t>(number);
  return !level.touch(index, (index + (number >> 31 << 12)) << 1 | 1, false).present;
}

}  // namespace

Observer::Observer(const std::deque<Operation>& operations, const Cache& first_level)
    : operations_(operations), stores_(remembered), misses_(remembered) {
  const auto ways =
      static_cast<std::uint32_t>(std::clamp(first_level.ways, 1, cachesim::most_ways));
  const auto sets =
      std::max<std::uint32_t>(first_level.size_bytes / cachesim::line_bytes / ways, 1);
  sets_.resize(sets + 2 * tlb_sets);
  lines_ = {sets_.data(), sets, ways};
  small_pages_ = {&sets_[sets], tlb_sets, tlb_ways};
  huge_pages_ = {&sets_[sets + tlb_sets], tlb_sets, tlb_ways};
}

void Observer::follow_flow(const Operation& operation, std::uint64_t next, Event& event) {
  const std::uint64_t onward = operation.place + operation.length;
  event.jumps = next != onward;
  if (operation.flow == Flow::ret) {
    event.is_mispredicted = !returns_.empty() && returns_.back() != next;
    if (!returns_.empty()) returns_.pop_back();
  } else if (operation.flow != Flow::jump && operation.flow != Flow::call) {
    event.is_mispredicted = !predictor_.guesses(operation.place, next);
  }
  if (operation.flow == Flow::call || operation.flow == Flow::indirect_call) {
    if (returns_.size() == deepest_returns) returns_.erase(returns_.begin());
    returns_.push_back(onward);
  } else if (operation.flow == Flow::ret || next <= operation.place) {
    const std::uint64_t start = operation.flow == Flow::ret ? 0 : next;
    ++trip_;
    if (std::exchange(loop_start_, start) != start || start == 0) first_trip_ = trip_;
  }
}

void Observer::follow_lines(std::uint64_t address, Event& event) {
  Habits& habits = habits_[event.operation];
  const auto stride = static_cast<std::int64_t>(address - std::exchange(habits.address, address));
  const bool keeps_stride = std::exchange(habits.stride, stride) == stride;
  const std::uint64_t line = address >> cachesim::line_shift;
  Miss& miss = misses_[line % remembered];
  if (!lacks(lines_, line)) {
    if (miss.line == line && moment_ - miss.moment <= farthest_after)
      event.after = moment_ - miss.moment;
    return;
  }
  const auto missed = [&](std::uint64_t other) {
    const Miss& earlier = misses_[other % remembered];
    return earlier.line == other && moment_ - earlier.moment < stream_memory;
  };
  event.misses = true;
  event.is_foreseen = (keeps_stride && std::abs(stride) <= longest_stride) ||
                      (missed(line - 1) && missed(line - 2)) ||
                      (missed(line + 1) && missed(line + 2));
  event.misses_small_page = lacks(small_pages_, address >> 12);
  event.misses_huge_page = lacks(huge_pages_, address >> 21);
  miss = {line, moment_};
}

void Observer::follow_load(const isa::Operand& access, std::uint64_t address, Event& event) {
  const std::uint64_t end = address + access.bytes;
  const Store* last = nullptr;
  for (const std::uint64_t byte : {address, end - 1}) {
    const Store& store = stores_[byte / 8 % remembered];
    if (store.address < end && address < store.address + store.size &&
        (last == nullptr || store.moment > last->moment))
      last = &store;
  }
  if (last == nullptr) return;
  if (last->trip >= first_trip_ && last->trip < trip_ &&
      !operations_[event.operation].is_on_stack) {
    int& fewest = habits_[event.operation].carried_trips;
    const auto trips = static_cast<int>(trip_ - last->trip);
    fewest = fewest == 0 ? trips : std::min(fewest, trips);
  }
  if (moment_ - last->moment > farthest_after) return;
  event.after = moment_ - last->moment;
  event.is_forwarded = true;
  event.is_blocked = address < last->address || end > last->address + last->size;
}

void Observer::follow_store(const isa::Operand& access, std::uint64_t address) {
  const std::uint64_t size = std::clamp<std::uint64_t>(access.bytes, 1, cachesim::line_bytes);
  for (std::uint64_t word = address / 8; word <= (address + size - 1) / 8; ++word)
    stores_[word % remembered] = {address, size, moment_, trip_};
}

std::vector<Event> Observer::observe(std::span<const Executed> path) {
  habits_.resize(operations_.size());
  returns_.clear();
  moment_ += stream_memory;
  first_trip_ = ++trip_;
  loop_start_ = 0;
  std::vector<Event> events;
  events.reserve(path.size());
  for (std::size_t index = 0; index + 1 < path.size(); ++index, ++moment_) {
    const Operation& operation = operations_[path[index].operation];
    Event& event = events.emplace_back(Event{path[index].operation});
    if (operation.has_one_address()) {
      const auto& addresses = path[index].addresses;
      follow_lines(addresses[0], event);
      const std::size_t count = std::min(operation.accesses.size(), addresses.size());
      for (std::size_t at = 0; at < count; ++at) {
        const isa::Operand& access = operation.accesses[at];
        if (access.is_read && access.moves_data) follow_load(access, addresses[at], event);
        if (access.is_written) follow_store(access, addresses[at]);
      }
    }
    if (operation.flow != Flow::next)
      follow_flow(operation, operations_[path[index + 1].operation].place, event);
  }
  return events;
}

}  // namespace rafter::coresim
