#include "runtime/translator/attach/unloading.h"

#include <link.h>
#include <malloc.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "runtime/translator/attach/gate.h"
#include "runtime/translator/attach/survey.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/native/farewell.h"

namespace rafter::runtime {
namespace {

constexpr int heap_bytes = 256 << 20;  // it costs only what is used; any more is left behind

pages::Range own_heap;

// On its way out a thread blocks even the signals that the C library lets no program block.
bool is_on_its_way(int id) {
  std::array<char, 4096> status{};
  const int file = open(("/proc/" + std::to_string(id) + "/status").c_str(), O_RDONLY | O_CLOEXEC);
  std::ignore = read(file, status.data(), status.size() - 1);
  close(file);
  const std::string_view text = status.data();
  return text.find("SigBlk:\tfffffffffffbfeff") != text.npos && text.find("State:\tZ") == text.npos;
}

bool are_all_out() {
  const RuntimeLock lock;
  for (std::uint32_t index = 0; index < gate::arrivals(); ++index) {
    if (is_on_its_way(gate::arrived(index).id)) return false;
  }
  return std::ranges::none_of(all_threads(),
                              [](const Thread* thread) { return is_on_its_way(thread->id); });
}

int add_library(dl_phdr_info* library, std::size_t /*size*/, void* ranges) {
  std::uint64_t end = 0;
  for (const Elf64_Phdr& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type == PT_LOAD) end = page_ceiling(segment.p_vaddr + segment.p_memsz);
  }
  const bool is_the_kernels =
      address_of(library->dlpi_phdr) - getauxval(AT_SYSINFO_EHDR) < page_bytes;
  // The dynamic linker is part of the image, and must not be unmapped twice.
  const bool is_linker = library->dlpi_addr == _r_debug.r_ldbase;
  if (!is_the_kernels && !is_linker)
    static_cast<std::vector<pages::Range>*>(ranges)->push_back({library->dlpi_addr, end});
  return 0;
}

std::vector<pages::Range> own_memory(pages::Range image) {
  const RuntimeLock lock;
  std::vector<pages::Range> ranges = pages::all();
  const std::vector<Area> areas = read_areas();
  const auto head = std::ranges::find(areas, address_of(&arena::head()), &Area::begin);
  for (const Area& area : areas) {
    if (head != areas.end() && area.inode == head->inode && area.path == head->path)
      ranges.push_back({area.begin, area.end - area.begin});
  }
  dl_iterate_phdr(add_library, &ranges);
  // This list lies in the heap, so that comes last.
  ranges.insert(ranges.end(), {image, own_heap});
  return ranges;
}

}  // namespace

void confine_heap() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TOP_PAD, heap_bytes);
  void* first = std::malloc(1);
  // Its successor is newer than the oldest C library that the loader runs with.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  const int size = mallinfo().arena;
#pragma GCC diagnostic pop
  if (size >= heap_bytes) own_heap = {page_floor(address_of(first)), page_floor(size)};
  // It then joins no area of the program's.
  madvise(pointer_to<void>(own_heap.start), own_heap.size, MADV_DONTDUMP);
  std::free(first);
}

void unload(pages::Range image) {
  constexpr int most_looks = 400;
  constexpr timespec pause{.tv_nsec = 5'000'000};
  for (int looks = 0; !are_all_out(); ++looks) {
    if (looks == most_looks) end_warden();
    system_call(SYS_nanosleep, &pause, nullptr);
  }
  const std::uint64_t code = address_of(rafter_unmap_and_exit);
  const std::uint64_t copy =
      farewell::keep({pointer_to<std::byte>(code), address_of(rafter_unmap_and_exit_end) - code});
  const std::vector<pages::Range> ranges = own_memory(image);
  pointer_to<decltype(rafter_unmap_and_exit)>(copy)(ranges.data(), ranges.size());
  __builtin_unreachable();
}

void end_warden() {
  for (;;) system_call(SYS_exit, 0);
}

}  // namespace rafter::runtime
