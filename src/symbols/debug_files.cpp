#include "symbols/debug_files.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>
#include <zstd.h>

#include <cstdlib>
#include <cstring>

#include "base/library.h"

namespace rafter::symbols {

std::unique_ptr<ElfFile> find_debug_file(const ElfFile& file) {
  const std::filesystem::path root = "/usr/lib/debug";
  const std::string id = file.build_id();
  std::vector<std::filesystem::path> places;
  if (id.size() > 2)
    places.push_back(root / ".build-id" / id.substr(0, 2) / (id.substr(2) + ".debug"));
  GElf_Word checksum = 0;
  if (const char* link = dwelf_elf_gnu_debuglink(file.handle(), &checksum)) {
    const std::filesystem::path folder = file.path().parent_path();
    places.insert(places.end(),
                  {folder / link, folder / ".debug" / link, root / folder.relative_path() / link});
  }
  for (const std::filesystem::path& place : places) {
    auto found = place == file.path() ? nullptr : ElfFile::open(place);
    if (found && found->build_id() == id &&
        (!id.empty() || crc32_z(0, found->bytes().data(), found->bytes().size()) == checksum))
      return found;
  }
  return nullptr;
}

std::unique_ptr<ElfFile> fetch_debug_file(const ElfFile& file) {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  const std::string id = file.build_id();
  if (servers == nullptr || *servers == '\0' || id.empty()) return nullptr;
  static const Library library("libdebuginfod.so.1");
  static void* const client = library ? library.function<void*()>("debuginfod_begin")() : nullptr;
  if (client == nullptr) return nullptr;
  char* path = nullptr;
  // A length of 0 says that the id is in hexadecimal.
  const Descriptor fetched(library.call("debuginfod_find_debuginfo", client, id.c_str(), 0, &path));
  auto found = path != nullptr ? ElfFile::open(path) : nullptr;
  std::free(path);
  return found && found->build_id() == id ? std::move(found) : nullptr;
}

std::unique_ptr<ElfFile> without_zstd(const ElfFile& file) {
  constexpr Elf64_Word zstd_type = 2;
  constexpr std::uint64_t highest_ratio = 1000;
  const auto bytes = file.bytes();
  const Elf64_Ehdr* head = elf64_getehdr(file.handle());
  std::vector<char> copy;
  for (const ElfFile::Section& section : file.sections()) {
    Elf64_Shdr header = section.header;
    Elf64_Chdr packing{};
    if (head == nullptr || (header.sh_flags & SHF_COMPRESSED) == 0 ||
        header.sh_size < sizeof packing || header.sh_offset > bytes.size() ||
        header.sh_size > bytes.size() - header.sh_offset)
      continue;
    const auto packed = bytes.subspan(header.sh_offset, header.sh_size);
    std::memcpy(&packing, packed.data(), sizeof packing);
    if (packing.ch_type != zstd_type || packing.ch_size / highest_ratio > bytes.size()) continue;
    if (copy.empty()) copy.assign(bytes.begin(), bytes.end());
    header.sh_offset = (copy.size() + 7) / 8 * 8;
    header.sh_size = packing.ch_size;
    header.sh_flags &= ~SHF_COMPRESSED;
    header.sh_addralign = 1;
    copy.resize(header.sh_offset + header.sh_size);
    if (ZSTD_decompress(copy.data() + header.sh_offset, header.sh_size,
                        packed.data() + sizeof packing,
                        packed.size() - sizeof packing) != header.sh_size)
      return nullptr;
    std::memcpy(&copy[head->e_shoff + elf_ndxscn(section.handle) * sizeof header], &header,
                sizeof header);
  }
  return copy.empty() ? nullptr : ElfFile::of_bytes(std::move(copy));
}

}  // namespace rafter::symbols
