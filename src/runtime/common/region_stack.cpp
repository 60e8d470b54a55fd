#include "runtime/common/region_stack.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace rafter::runtime {
namespace {

std::array<RegionStack, 8192> pool;
std::atomic<std::size_t> ever_used;

// Names are short, so a call of `strncmp` would take longer than the comparison.
bool is_named(const wire::Region& region, const char* name) {
  for (const char letter : std::span(region.name.data(), region.name.size() - 1)) {
    if (letter != *name++) return false;
    if (letter == '\0') break;
  }
  return true;
}

std::uint32_t find_from(const wire::RegionTable& table, std::uint32_t sibling, const char* name) {
  while (sibling != 0 && !is_named(table.regions[sibling], name))
    sibling = table.regions[sibling].next_sibling;
  return sibling;
}

// 0 if the table is full.
std::uint32_t find_or_add(wire::RegionTable& table, std::uint32_t parent, const char* name) {
  std::atomic<std::uint32_t>& head = table.regions[parent].first_child;
  std::uint32_t added = 0;
  for (std::uint32_t first = head;;) {
    if (const std::uint32_t found = find_from(table, first, name)) return found;
    if (added == 0 && !table.overflowed) added = ++table.added;
    if (added == 0 || added >= table.regions.size()) return 0;
    wire::Region& region = table.regions[added];
    region.parent = parent;
    region.next_sibling = first;
    std::strncpy(region.name.data(), name, region.name.size() - 1);
    if (head.compare_exchange_strong(first, added)) return added;
  }
}

}  // namespace

// Past the pool's size, threads share its last stack.
RegionStack& RegionStack::claim(RegionStack* creator) {
  std::size_t index = 0;
  while (index + 1 < pool.size() && (pool[index].in_use_ || pool[index].in_use_.exchange(true)))
    ++index;
  for (std::size_t used = ever_used;
       used <= index && !ever_used.compare_exchange_weak(used, index + 1);) {
  }
  RegionStack& stack = pool[index];
  if (creator != &stack) stack.creator_ = creator;
  if (creator != nullptr) creator->has_followers_ = true;
  return stack;
}

void RegionStack::release(wire::RegionTable& table) {
  for (std::uint32_t level = inherited_depth_; level < depth_; ++level)
    table.regions[open_[level].region].left_open = true;
  for (RegionStack& other : std::span(pool.data(), has_followers_ ? ever_used.load() : 0)) {
    if (other.creator_ == this) other.creator_ = creator_.load();
  }
  set_depth(inherited_depth_ = ignored_ = 0);
  creator_ = nullptr;
  in_function_ = has_followers_ = false;
  in_use_ = false;
}

void RegionStack::inherit() { inherited_depth_ = depth_; }

wire::Whereabouts RegionStack::whereabouts() const {
  std::uint32_t region = 0;
  bool inside = false;
  int generations = 0;
  for (const RegionStack* stack = this; stack != nullptr && ++generations < 64;
       stack = stack->creator_) {
    if (region == 0) region = stack->current_;
    inside = inside || stack->in_function_;
  }
  return region + (inside ? wire::in_function : 0);
}

// Where every thread of a team begins a region, as with LIKWID's markers, the creator may be in
// that region already, or still in the one before. Neither is the new one's parent.
std::uint32_t RegionStack::base_for(wire::RegionTable& table, const char* name) const {
  std::uint32_t base = whereabouts() % wire::most_regions;
  for (std::uint32_t outer = base; outer != 0; outer = table.regions[outer].parent) {
    const wire::Region& region = table.regions[outer];
    if (region.begun_by_workers || is_named(region, name)) base = region.parent;
  }
  return base;
}

void RegionStack::set_depth(std::uint32_t depth) {
  depth_ = depth;
  current_.store(depth != 0 ? open_[depth - 1].region : 0, std::memory_order_release);
}

bool RegionStack::begin(wire::RegionTable& table, const char* name) {
  if (ignored_ == 0 && depth_ != 0 && is_named(table.regions[current_], name)) {
    ++open_[depth_ - 1].times;
    return false;
  }
  const bool has_room = ignored_ == 0 && depth_ < open_.size();
  const std::uint32_t region =
      has_room ? find_or_add(table, depth_ != 0 ? current_.load() : base_for(table, name), name)
               : 0;
  if (region == 0) {
    table.overflowed = true;
    ++ignored_;
    return false;
  }
  if (creator_ != nullptr && !table.regions[region].begun_by_workers)
    table.regions[region].begun_by_workers = true;
  open_[depth_] = {region, 1};
  set_depth(depth_ + 1);
  return true;
}

void RegionStack::end(wire::RegionTable& table, const char* name) {
  if (ignored_ != 0) {
    --ignored_;
    return;
  }
  std::uint32_t level = depth_;
  while (level != 0 && !is_named(table.regions[open_[level - 1].region], name)) --level;
  if (level == 0) {
    if (const std::uint32_t stray = find_or_add(table, 0, name))
      table.regions[stray].ended_unopened = true;
    return;
  }
  for (std::uint32_t inner = level; inner < depth_; ++inner)
    table.regions[open_[inner].region].left_open = true;
  set_depth(--open_[level - 1].times == 0 ? level - 1 : level);
}

}  // namespace rafter::runtime
