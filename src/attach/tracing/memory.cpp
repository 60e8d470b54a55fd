#include "attach/tracing/memory.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "attach/tracing/obstacle.h"
#include "base/text.h"
#include "launch/family.h"

namespace rafter::attach {

Memory::Memory(pid_t thread)
    : file_(open(fmt::format("/proc/{}/mem", thread).c_str(), O_RDWR | O_CLOEXEC)) {
  const std::string maps = launch::read_process_file(thread, "maps");
  for (const std::string_view line : words_of(maps, "\n")) {
    std::istringstream fields{std::string(line)};
    Area area;
    char dash = 0;
    std::uint64_t offset = 0;
    fields >> std::hex >> area.begin >> dash >> area.end >> area.rights >> offset;
    // Reading a device's memory can do harm.
    area.starts_module = offset == 0 && area.rights.ends_with('p') && !has(line, " /dev/") &&
                         (has(line, " /") || line.ends_with("[vdso]"));
    if (!line.ends_with("[vsyscall]")) areas_.push_back(std::move(area));
  }
}

std::string Memory::read(std::uint64_t address, std::size_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(
      std::max<ssize_t>(0, pread(file_.get(), bytes.data(), size, static_cast<off_t>(address))));
  return bytes;
}

bool Memory::write(std::uint64_t address, std::string_view bytes) const {
  return pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) ==
         std::ssize(bytes);
}

std::uint64_t Memory::free_address() const {
  std::pair<std::uint64_t, std::uint64_t> largest;
  for (std::uint64_t end = 0; const Area& area : areas_) {
    largest = std::max(largest, {area.begin - end, end});
    end = area.end;
  }
  return (largest.second + largest.first / 2) >> 20 << 20;
}

std::uint64_t Memory::unused_code(std::size_t size) const {
  const std::uint64_t page = getpagesize();
  for (const Area& first : areas_) {
    const std::string start = first.starts_module ? read(first.begin, page) : "";
    if (start.size() != page || !start.starts_with(ELFMAG)) continue;
    Elf64_Ehdr header{};
    std::memcpy(&header, start.data(), sizeof header);
    for (std::uint64_t index = 0, at = header.e_phoff;
         index < header.e_phnum && at <= page - sizeof(Elf64_Phdr);
         ++index, at += sizeof(Elf64_Phdr)) {
      Elf64_Phdr segment{};
      std::memcpy(&segment, &start[at], sizeof segment);
      if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_X | PF_W)) != PF_X) continue;
      const std::uint64_t end =
          (header.e_type == ET_DYN ? first.begin : 0) + segment.p_vaddr + segment.p_memsz;
      const auto code = std::ranges::find(areas_, (end + page - 1) / page * page, &Area::end);
      if (code != areas_.end() && code->rights == "r-xp" && code->end - end >= size)
        return code->end - size;
    }
  }
  throw Obstacle("its code has no spare bytes from which to start the translator");
}

}  // namespace rafter::attach
