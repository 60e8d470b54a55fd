#include "runtime/translator/loader/image.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <span>
#include <vector>

#include "runtime/translator/cache/changes.h"
#include "runtime/translator/code/code_map.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/core/stubs.h"
#include "runtime/translator/loader/request.h"
#include "runtime/translator/markers/symbol_scan.h"

namespace rafter::runtime {
namespace {

class ImageFile {
 public:
  explicit ImageFile(const std::string& path)
      : path_(path), file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}
  ImageFile(const ImageFile&) = delete;
  ~ImageFile() { close(file_); }

  void require(bool condition) const {
    if (!condition) start_natively(wire::Refusal::cannot_load, path_);
  }

  void read(void* into, std::size_t size, std::uint64_t offset) const {
    require(pread(file_, into, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size));
  }

  void map(const Elf64_Phdr& segment, std::uint64_t bias, std::string_view name) const {
    const std::uint32_t module = code_map::module_number(name, file_);
    const int protection = PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                           ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    const std::uint64_t begin = page_floor(bias + segment.p_vaddr);
    const std::uint64_t data_end = bias + segment.p_vaddr + segment.p_filesz;
    const std::uint64_t file_end = segment.p_filesz != 0 ? page_ceiling(data_end) : begin;
    const std::uint64_t end = page_ceiling(bias + segment.p_vaddr + segment.p_memsz);
    const std::uint64_t offset = page_floor(segment.p_offset);
    const auto place = [&](std::uint64_t from, std::uint64_t to, int flags, int file) {
      require(from == to ||
              mmap(pointer_to<void>(from), to - from, protection, MAP_PRIVATE | MAP_FIXED | flags,
                   file, static_cast<off_t>(offset)) != MAP_FAILED);
    };
    place(begin, file_end, 0, file_);
    place(file_end, end, MAP_ANONYMOUS, -1);
    if (segment.p_memsz > segment.p_filesz && file_end > data_end &&
        (protection & PROT_WRITE) != 0) {
      std::memset(pointer_to<void>(data_end), 0, file_end - data_end);
    }
    changes::map(begin, {.end = end, .protection = protection, .module = module, .offset = offset});
    if ((protection & PROT_EXEC) != 0) scan_symbols(file_, path_, offset, begin, true);
  }

 private:
  const std::string& path_;
  int file_;
};

}  // namespace

Image load_image(const std::string& path, std::uint64_t hint) {
  const ImageFile file(path);
  Elf64_Ehdr header{};
  file.read(&header, sizeof header, 0);
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  file.read(segments.data(), segments.size() * sizeof(Elf64_Phdr), header.e_phoff);

  std::uint64_t low = UINT64_MAX;
  std::uint64_t high = 0;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD) continue;
    low = std::min(low, page_floor(segment.p_vaddr));
    high = std::max(high, page_ceiling(segment.p_vaddr + segment.p_memsz));
  }
  const bool is_fixed = header.e_type == ET_EXEC;
  void* room = mmap(pointer_to<void>(is_fixed ? low : hint), high - low, PROT_NONE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  file.require(room != MAP_FAILED && (!is_fixed || address_of(room) == low));
  munmap(room, high - low);

  wire::Path real{};
  Image image{.path = realpath(path.c_str(), real.data()) != nullptr ? real.data() : path,
              .bias = address_of(room) - low,
              .header_count = segments.size()};
  image.entry = image.bias + header.e_entry;
  image.start = image.bias + low;
  image.end = image.bias + high;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_GNU_STACK) image.executable_stack = (segment.p_flags & PF_X) != 0;
    if (segment.p_type == PT_INTERP) {
      image.interpreter.resize(segment.p_filesz - 1);
      file.read(image.interpreter.data(), image.interpreter.size(), segment.p_offset);
    }
    if (segment.p_type != PT_LOAD) continue;
    file.map(segment, image.bias, image.path);
    if (header.e_phoff - segment.p_offset < segment.p_filesz) {
      image.headers = image.bias + segment.p_vaddr + header.e_phoff - segment.p_offset;
    }
  }
  return image;
}

void note_vdso(std::uint64_t start) {
  const auto& header = *pointer_to<Elf64_Ehdr>(start);
  for (const Elf64_Phdr& segment :
       std::span(pointer_to<Elf64_Phdr>(start + header.e_phoff), header.e_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    changes::map(start, {.end = page_ceiling(start + segment.p_memsz),
                         .protection = PROT_READ | PROT_EXEC,
                         .module = code_map::module_number("[vdso]")});
  }
}

}  // namespace rafter::runtime
