#include <sys/mman.h>
#include <sys/shm.h>

#include <cstdio>

#include "runtime/translator/cache/changes.h"
#include "runtime/translator/code/code_map.h"
#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/kernel/families.h"
#include "runtime/translator/markers/symbol_scan.h"
#include "runtime/translator/objects/allocations.h"
#include "runtime/translator/thread/translating.h"

namespace rafter::runtime {
namespace {

// The program may have made part of its heap executable.
long change_break(const Call& call) {
  const RuntimeLock lock;
  const std::uint64_t earlier = page_ceiling(system_call(SYS_brk, 0));
  const long result = call.make();
  if (!failed(result) && page_ceiling(result) < earlier)
    changes::unmap(page_ceiling(result), earlier);
  return result;
}

std::uint32_t module_open_as(int descriptor) {
  std::array<char, 40> link{};
  std::snprintf(link.data(), link.size(), "/proc/thread-self/fd/%d", descriptor);
  wire::Path path{};
  return readlink(link.data(), path.data(), path.size() - 1) > 0
             ? code_map::module_number(path.data(), descriptor)
             : 0;
}

void note_mapped(const Call& call, std::uint64_t start) {
  const auto [hint, size, protection, flags, descriptor, offset] = call.arguments;
  const bool is_module = (protection & PROT_EXEC) != 0 && (flags & MAP_ANONYMOUS) == 0;
  const std::uint32_t module = is_module ? module_open_as(static_cast<int>(descriptor)) : 0;
  changes::map(start, {page_ceiling(start + size), static_cast<int>(protection),
                       (flags & MAP_SHARED) != 0, module, offset});
  if (!is_module) return;
  const OwnTime own_time(*call.thread);
  code_map::keep_if_fleeting(code_map::path_of(module), static_cast<int>(descriptor));
  scan_symbols(static_cast<int>(descriptor), code_map::path_of(module), offset, start, false);
}

void note_moved(const Call& call, std::uint64_t start) {
  const std::uint64_t earlier = call.arguments[0];
  code_map::Mapping mapping = code_map::mapping_from(earlier).value_or(code_map::Mapping());
  mapping.end = page_ceiling(start + call.arguments[2]);
  changes::unmap(earlier, page_ceiling(earlier + call.arguments[1]));
  changes::map(start, mapping);
}

void note_attached(const Call& call, std::uint64_t start) {
  shmid_ds segment{};
  shmctl(static_cast<int>(call.arguments[0]), IPC_STAT, &segment);
  changes::map(start, {.end = page_ceiling(start + segment.shm_segsz),
                       .protection = (call.arguments[2] & SHM_EXEC) != 0 ? PROT_EXEC : PROT_READ,
                       .shared = true});
}

// The lock is held across the call, so that the map changes in the order that memory does.
long follow(Call& call) {
  const RuntimeLock lock;
  const long result = call.make();
  if (failed(result)) return result;
  const std::uint64_t begin = call.arguments[0];
  const std::uint64_t end = page_ceiling(begin + call.arguments[1]);
  switch (call.number) {
    case SYS_mmap:
      note_mapped(call, result);
      break;
    case SYS_mremap:
      note_moved(call, result);
      break;
    case SYS_shmat:
      note_attached(call, result);
      break;
    case SYS_shmdt:
      if (const auto mapping = code_map::mapping_from(begin)) changes::unmap(begin, mapping->end);
      break;
    case SYS_munmap:
      changes::unmap(begin, end);
      break;
    default:
      changes::protect(begin, end, static_cast<int>(call.arguments[2]));
  }
  return result;
}

}  // namespace

Result memory_call(Call& call) {
  switch (call.number) {
    case SYS_mmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
      // The translator must be able to read code.
      if ((call.arguments[2] & PROT_EXEC) != 0) call.arguments[2] |= PROT_READ;
      [[fallthrough]];
    case SYS_mremap: {
      const long result = follow(call);
      if (arena::settings().objects && !failed(result)) note_mapping(call, result);
      return result;
    }
    case SYS_munmap:
    case SYS_shmat:
    case SYS_shmdt:
      return follow(call);
    case SYS_brk:
      return change_break(call);
    case SYS_mlockall: {
      // Chunks are mapped by way of the head, and a locked one would fill the whole arena.
      const long result = call.make();
      system_call(SYS_munlock, &arena::head(), arena::head().head_end);
      return result;
    }
    default:
      return std::nullopt;
  }
}

}  // namespace rafter::runtime
