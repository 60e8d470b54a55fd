#include "machine/mapping.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace rafter::machine {
namespace {

Mapping map(std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    throw Error(ExitStatus::own_failure,
                fmt::format("cannot get {} bytes of memory to measure the roofs: {}", bytes,
                            std::strerror(errno)),
                "run 'rafter machine' once with a higher memory limit");
  }
  return {static_cast<std::byte*>(start), [bytes](std::byte* mapped) { munmap(mapped, bytes); }};
}

}  // namespace

Mapping map_data(std::size_t bytes) {
  constexpr std::size_t huge_page_bytes = 2 << 20;
  std::size_t space = bytes + 2 * huge_page_bytes;
  Mapping whole = map(space);
  madvise(whole.get(), space, MADV_HUGEPAGE);
  void* start = whole.get();
  return {whole, static_cast<std::byte*>(std::align(huge_page_bytes, bytes, start, space))};
}

Mapping map_plain_data(std::size_t bytes) { return map(bytes); }

Mapping map_code(const Code& code) {
  Mapping mapping = map(code.size());
  auto* start = reinterpret_cast<char*>(mapping.get());
  std::memcpy(start, code.data(), code.size());
  __builtin___clear_cache(start, start + code.size());
  if (mprotect(start, code.size(), PROT_READ | PROT_EXEC) != 0) {
    throw Error(ExitStatus::own_failure,
                fmt::format("cannot run generated code: {}", std::strerror(errno)),
                "allow executable memory in the SELinux, seccomp or systemd policy");
  }
  return mapping;
}

}  // namespace rafter::machine
