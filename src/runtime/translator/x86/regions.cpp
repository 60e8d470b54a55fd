#include "runtime/translator/x86/regions.h"

#include <sys/mman.h>

#include <set>

namespace rafter::runtime::regions {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
constexpr std::uint64_t side_start = 16 * mebibyte;
constexpr std::uint64_t cold_start = 20 * mebibyte;
constexpr std::uint64_t region_bytes = 32 * mebibyte;
constexpr std::uint64_t largest_trace = mebibyte / 4;
constexpr std::uint64_t room_for_bridges = mebibyte;
constexpr std::uint64_t reach = 1792 * mebibyte;

std::array<Region*, 1024> all;
std::atomic<std::size_t> count;
std::set<std::uint64_t> crowded;  // stretches of the address space with no gap nearby

bool suits(std::uint64_t base, std::uint64_t address) {
  const std::uint64_t distance = base > address ? base - address : address - base;
  return arena::settings().far_cache ? distance > 4 * reach : distance <= reach;
}

bool has_room(const Region& region) {
  return region.hot.here() + largest_trace < region.base + side_start &&
         region.side.here() + largest_trace < region.base + cold_start &&
         region.cold.here() + largest_trace + room_for_bridges < region.base + region_bytes;
}

std::uint64_t map_at(std::uint64_t hint) {
  void* memory = mmap(pointer_to<void>(hint), region_bytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) errands::give_up(wire::Refusal::out_of_memory);
  return memory != MAP_FAILED ? address_of(memory) : 0;
}

// Below the code, or else as far above it as can be: the heap grows upwards from a program's end.
std::uint64_t map_near(std::uint64_t address) {
  std::vector<std::uint64_t> hints{0};
  const std::uint64_t centre = address / region_bytes * region_bytes;
  for (std::uint64_t step = 4 * region_bytes; step < reach; step += 2 * region_bytes) {
    if (centre > step) hints.push_back(centre - step);
  }
  for (std::uint64_t step = reach - region_bytes; step > reach / 2; step -= region_bytes) {
    hints.push_back(centre + step);
  }
  if (arena::settings().far_cache) hints = {0x2000'0000'0000 + count * 4 * reach};
  for (const std::uint64_t hint : hints) {
    const std::uint64_t base = map_at(hint);
    if (base == 0 || suits(base, address)) return base;
    munmap(pointer_to<void>(base), region_bytes);
  }
  return 0;
}

Region empty_region(std::uint64_t base, bool is_traced) {
  return {base, is_traced, Assembler(base), Assembler(base + side_start),
          Assembler(base + cold_start)};
}

Region& add(std::uint64_t base, bool is_traced) {
  pages::note({base, region_bytes});
  all[count] = new Region(empty_region(base, is_traced));
  if (count + 1 == all.size()) errands::give_up(wire::Refusal::too_much_code);
  return *all[count++];
}

}  // namespace

Region& near(std::uint64_t address, bool is_traced) {
  const bool any_will_do = crowded.contains(address >> 28);
  for (Region* region : std::span(all.data(), count)) {
    if (region->is_traced == is_traced && (any_will_do || suits(region->base, address)) &&
        has_room(*region))
      return *region;
  }
  if (errands::is_wanted(errands::go_native)) {
    if (count == 0) pages::run_out();
    return *all[count - 1];
  }
  if (const std::uint64_t base = any_will_do ? map_at(0) : map_near(address))
    return add(base, is_traced);
  crowded.insert(address >> 28);
  return near(address, is_traced);
}

void clear() {
  for (Region* region : std::span(all.data(), count)) {
    madvise(pointer_to<void>(region->base), region_bytes, MADV_DONTNEED);
    *region = empty_region(region->base, region->is_traced);
  }
}

Region* holding(std::uint64_t translated) {
  for (Region* region : std::span(all.data(), count)) {
    if (translated - region->base < region_bytes) return region;
  }
  return nullptr;
}

std::uint64_t bridge(Region& region, std::uint64_t target) {
  const std::uint64_t start = region.cold.here();
  if (start + 32 > region.base + region_bytes) return 0;
  region.cold.jump_far(target);
  return start;
}

}  // namespace rafter::runtime::regions
