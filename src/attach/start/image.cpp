#include "attach/start/image.h"

#include <elf.h>
#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <utility>
#include <vector>

#include "attach/tracing/obstacle.h"
#include "wire/attach.h"

namespace rafter::attach {
namespace {

// The stack grows down from its words. Those are followed by their texts, and those by the linker.
constexpr std::size_t words_at = 256 << 10;
constexpr std::size_t texts_at = words_at + 4096;
constexpr std::size_t linker_at = texts_at + (16 << 10);

Elf64_Ehdr add_linker(const std::string& path, std::string& bytes) {
  std::ostringstream read;
  read << std::ifstream(path).rdbuf();
  const std::string file = read.str();
  if (!file.starts_with(ELFMAG)) throw Obstacle(fmt::format("'{}' cannot be read", path));
  Elf64_Ehdr header{};
  file.copy(reinterpret_cast<char*>(&header), sizeof header);
  for (std::size_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    file.copy(reinterpret_cast<char*>(&segment), sizeof segment,
              header.e_phoff + index * sizeof segment);
    if (segment.p_type != PT_LOAD) continue;
    bytes.resize((linker_at + segment.p_vaddr + segment.p_memsz + 4095) / 4096 * 4096);
    file.copy(&bytes[linker_at + segment.p_vaddr], segment.p_filesz, segment.p_offset);
  }
  return header;
}

}  // namespace

Image image_at(std::uint64_t address, const std::string& linker, const std::string& loader,
               const std::string& arena_path, std::string_view auxiliary) {
  Image image{.address = address, .stack_pointer = address + words_at};
  const Elf64_Ehdr header = add_linker(linker, image.bytes);
  image.entry = address + linker_at + header.e_entry;
  auto put = [&, at = texts_at](const std::string& words) mutable {
    words.copy(&image.bytes[at], words.size());
    return address + std::exchange(at, at + words.size() + 1);
  };
  std::vector<std::uint64_t> words{
      2,
      put(linker),
      put(loader),
      0,
      put(fmt::format("{}{} {} {}", wire::attach_prefix, address, image.bytes.size(), arena_path)),
      0};
  const std::map<std::uint64_t, std::uint64_t> changed{
      {AT_PHDR, address + linker_at + header.e_phoff},
      {AT_PHNUM, header.e_phnum},
      {AT_ENTRY, image.entry},
      {AT_BASE, 0},
      {AT_SECURE, 0},
      {AT_EXECFN, words[1]}};
  for (Elf64_auxv_t entry{}; auxiliary.size() >= sizeof entry;
       auxiliary.remove_prefix(sizeof entry)) {
    auxiliary.copy(reinterpret_cast<char*>(&entry), sizeof entry);
    const auto other = changed.find(entry.a_type);
    words.insert(words.end(),
                 {entry.a_type, other != changed.end() ? other->second : entry.a_un.a_val});
  }
  std::memcpy(&image.bytes[words_at], words.data(), words.size() * sizeof(std::uint64_t));
  return image;
}

}  // namespace rafter::attach
