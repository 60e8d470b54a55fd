// An ELF image, copied if it is small and otherwise mapped. It holds no descriptor.
#pragma once

#include <gelf.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"

namespace rafter::symbols {

class ElfFile {
 public:
  struct Section {
    std::string_view name;
    GElf_Shdr header;
    Elf_Scn* handle;
  };

  // Null if `path` is not a readable ELF file.
  static std::unique_ptr<ElfFile> open(const std::filesystem::path& path);
  // The kernel gives every process the same one.
  static std::unique_ptr<ElfFile> open_vdso();
  // It has no path. Null if they are no ELF image.
  static std::unique_ptr<ElfFile> of_bytes(std::vector<char> bytes);
  ElfFile(const ElfFile&) = delete;
  ~ElfFile();

  // None if the file is gone, or is no longer the same.
  Descriptor reopen() const;

  // Takes a mapped file's pages out of this process's memory, until they are read again.
  void release_pages() const;

  const std::filesystem::path& path() const { return path_; }
  Elf* handle() const { return elf_; }
  std::span<const std::uint8_t> bytes() const { return bytes_; }
  const std::vector<Section>& sections() const { return sections_; }
  const Section* section(std::string_view name) const;
  std::string build_id() const;  // in hexadecimal; empty if it has none

  // Between the addresses that the file was linked for and offsets in it.
  std::optional<std::uint64_t> offset_of(std::uint64_t address) const;
  std::optional<std::uint64_t> address_of(std::uint64_t offset) const;

 private:
  ElfFile(Elf* elf, std::filesystem::path path);

  Elf* elf_;
  std::filesystem::path path_;
  std::vector<char> copy_;  // if it has no path
  std::span<const std::uint8_t> bytes_;
  std::vector<Section> sections_;
  std::vector<GElf_Phdr> segments_;
};

}  // namespace rafter::symbols
