#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>

namespace rafter::symbols {

namespace fs = std::filesystem;

constexpr std::ptrdiff_t largest_copy_bytes = 1 << 20;

std::unique_ptr<ElfFile> ElfFile::open(const fs::path& path) {
  elf_version(EV_CURRENT);
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return nullptr;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // A mapping would change with the file, as when a plug-in is rebuilt in its place.
  const bool is_copied = lseek(file.get(), 0, SEEK_END) <= largest_copy_bytes;
  Elf* elf =
      file ? elf_begin(file.get(), is_copied ? ELF_C_READ : ELF_C_READ_MMAP, nullptr) : nullptr;
  if (elf == nullptr || elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0) {
    elf_end(elf);
    return nullptr;
  }
  return std::unique_ptr<ElfFile>(new ElfFile(elf, path));
}

std::unique_ptr<ElfFile> ElfFile::open_vdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return nullptr;
  const auto* image = reinterpret_cast<const char*>(header);
  return of_bytes({image, image + header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)});
}

std::unique_ptr<ElfFile> ElfFile::of_bytes(std::vector<char> bytes) {
  elf_version(EV_CURRENT);
  Elf* elf = elf_memory(bytes.data(), bytes.size());
  if (elf_kind(elf) != ELF_K_ELF) {
    elf_end(elf);
    return nullptr;
  }
  std::unique_ptr<ElfFile> file(new ElfFile(elf, {}));
  file->copy_ = std::move(bytes);
  return file;
}

ElfFile::ElfFile(Elf* elf, fs::path path) : elf_(elf), path_(std::move(path)) {
  std::size_t size = 0;
  const char* image = elf_rawfile(elf_, &size);
  bytes_ = {reinterpret_cast<const std::uint8_t*>(image), size};
  std::size_t names = 0;
  elf_getshdrstrndx(elf_, &names);
  for (Elf_Scn* handle = nullptr; (handle = elf_nextscn(elf_, handle)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(handle, &header);
    const char* name = elf_strptr(elf_, names, header.sh_name);
    sections_.push_back({name != nullptr ? name : "", header, handle});
  }
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf_, index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_LOAD) segments_.push_back(segment);
  }
}

ElfFile::~ElfFile() { elf_end(elf_); }

Descriptor ElfFile::reopen() const {
  const auto now = open(path_);
  const bool same = now && now->bytes_.size() == bytes_.size() && now->build_id() == build_id();
  return Descriptor(same ? ::open(path_.c_str(), O_RDONLY | O_CLOEXEC) : -1);
}

void ElfFile::release_pages() const {
  if (copy_.empty() && std::ssize(bytes_) > largest_copy_bytes)
    madvise(const_cast<std::uint8_t*>(bytes_.data()), bytes_.size(), MADV_DONTNEED);
}

const ElfFile::Section* ElfFile::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

std::string ElfFile::build_id() const {
  const void* id = nullptr;
  const ssize_t size = std::max<ssize_t>(dwelf_elf_gnu_build_id(elf_, &id), 0);
  const auto* first = static_cast<const std::uint8_t*>(id);
  return fmt::format("{:02x}", fmt::join(first, first + size, ""));
}

std::optional<std::uint64_t> ElfFile::offset_of(std::uint64_t address) const {
  for (const GElf_Phdr& segment : segments_) {
    if (address - segment.p_vaddr < segment.p_filesz) {
      return address - segment.p_vaddr + segment.p_offset;
    }
  }
  return std::nullopt;
}

std::optional<std::uint64_t> ElfFile::address_of(std::uint64_t offset) const {
  for (const GElf_Phdr& segment : segments_) {
    if (offset - segment.p_offset < segment.p_filesz) {
      return offset - segment.p_offset + segment.p_vaddr;
    }
  }
  return std::nullopt;
}

}  // namespace rafter::symbols
