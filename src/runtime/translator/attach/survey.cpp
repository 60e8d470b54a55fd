#include "runtime/translator/attach/survey.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <iterator>

#include "runtime/translator/cache/changes.h"
#include "runtime/translator/core/errands.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/markers/symbol_scan.h"
#include "runtime/translator/objects/allocations.h"
#include "runtime/translator/thread/thread.h"
#include "runtime/translator/traffic/owners.h"

namespace rafter::runtime {
namespace {

std::vector<Area> surveyed;

void add_area(const Area& area, std::string_view program) {
  const bool is_code = (area.protection & PROT_EXEC) != 0;
  if (is_code && (area.protection & PROT_READ) == 0)
    errands::give_up(wire::Refusal::cannot_load, area.path);
  if (area.path.starts_with("/dev/nvidia")) errands::give_up(wire::Refusal::starts_cuda);
  // The code of a file that is gone is taken for generated.
  const int file =
      is_code && area.path.starts_with('/') ? open(area.path.c_str(), O_RDONLY | O_CLOEXEC) : -1;
  const bool is_module = file >= 0 || area.path == "[vdso]";
  changes::map(area.begin, {area.end, area.protection, area.shared,
                            is_module ? code_map::module_number(area.path, file) : 0, area.offset});
  if (file < 0) return;
  const bool is_own = address_of(read_areas) - area.begin < area.end - area.begin;
  if (!is_own) scan_symbols(file, area.path, area.offset, area.begin, area.path == program);
  close(file);
}

// The C library gives a large block a mapping of its own, with its size in a header. The kernel
// shows neighbouring ones as one area. Returns 0 if there is no such header at `address`.
std::uint64_t size_of_mapped_block(std::uint64_t address) {
  constexpr std::uint64_t is_mapped = 2;
  std::array<std::uint64_t, 2> header{};
  read_memory(address, header.data(), sizeof header);
  return header[0] == 0 && header[1] % page_bytes == is_mapped ? header[1] - is_mapped : 0;
}

void name_area(const Area& area) {
  std::uint64_t begin = area.begin;
  while (begin < area.end && owners::of(begin) != wire::unknown_object) begin += page_bytes;
  if (begin < area.end && !area.path.empty())
    return note_global(area.path.c_str() + area.path.rfind('/') + 1, 0, begin, area.end - begin);
  for (std::uint64_t size = 0; begin < area.end; begin += size) {
    size = size_of_mapped_block(begin);
    const bool is_block = size != 0 && size <= area.end - begin;
    if (!is_block) size = area.end - begin;
    std::array<char, 40> name{};
    std::snprintf(name.data(), name.size(), "[%s at %#lx]", is_block ? "block" : "mapping", begin);
    note_global(name.data(), 0, begin, size);
  }
}

}  // namespace

std::vector<Area> read_areas() {
  std::vector<Area> areas;
  std::FILE* maps = std::fopen("/proc/thread-self/maps", "re");
  if (maps == nullptr) return areas;
  for (std::array<char, PATH_MAX + 128> line{}; std::fgets(line.data(), line.size(), maps);) {
    Area area;
    std::array<char, 5> rights{};
    int path_at = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote them
    std::sscanf(line.data(), "%lx-%lx %4s %lx %*s %lu %n", &area.begin, &area.end, rights.data(),
                &area.offset, &area.inode, &path_at);
    area.protection = (rights[0] == 'r' ? PROT_READ : 0) | (rights[1] == 'w' ? PROT_WRITE : 0) |
                      (rights[2] == 'x' ? PROT_EXEC : 0);
    area.shared = rights[3] == 's';
    area.path.assign(&line[path_at], std::strcspn(&line[path_at], "\n"));
    if (area.path != "[vsyscall]") areas.push_back(std::move(area));
  }
  std::fclose(maps);
  return areas;
}

void survey_code(const std::vector<Area>& areas) {
  std::vector<Area> now;
  std::ranges::copy_if(areas, std::back_inserter(now), [](const Area& area) {
    return (area.protection & PROT_EXEC) != 0 || area.shared;
  });
  wire::Path program{};
  std::ignore = readlink("/proc/thread-self/exe", program.data(), program.size() - 1);
  for (const Area& area : surveyed) {
    if (!std::ranges::binary_search(now, area)) changes::unmap(area.begin, area.end);
  }
  for (const Area& area : now) {
    if (!std::ranges::binary_search(surveyed, area)) add_area(area, program.data());
  }
  surveyed = std::move(now);
}

void survey_data(const std::vector<Area>& areas, std::span<const std::uint64_t> stack_pointers) {
  const auto first_stack = std::ranges::find(areas, "[stack]", &Area::path);
  if (first_stack != areas.end()) begin_following_objects(first_stack->end);
  for (std::uint64_t guard_end = 0; const Area& area : areas) {
    const auto holds = [&](std::uint64_t pointer) {
      return pointer - area.begin < area.end - area.begin;
    };
    if (area.protection == 0) {
      guard_end = area.end;
    } else if (area.begin == guard_end && std::ranges::any_of(stack_pointers, holds)) {
      owners::paint(area.begin, area.end - area.begin, wire::stack_object);
    } else if ((area.protection & PROT_EXEC) == 0) {
      name_area(area);
    }
  }
}

}  // namespace rafter::runtime
