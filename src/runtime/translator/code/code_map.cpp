#include "runtime/translator/code/code_map.h"

#include <elf.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdio>
#include <ctime>
#include <map>
#include <string>
#include <vector>

#include "runtime/translator/code/hooks.h"
#include "runtime/translator/core/arena.h"

namespace rafter::runtime::code_map {
namespace {

std::map<std::uint64_t, Mapping> mappings;
std::vector<std::string> paths{""};
std::vector<std::uint64_t> modified_ns{0};  // of each of them
bool described = false;
bool image_is_stale = false;

void split_at(std::uint64_t address) {
  const auto rest = mapping_from(address);
  if (!rest || mappings.contains(address)) return;
  std::prev(mappings.upper_bound(address))->second.end = address;
  mappings[address] = *rest;
}

std::uint64_t modification_ns(const struct stat& status) {
  return status.st_mtim.tv_sec * 1'000'000'000UL + status.st_mtim.tv_nsec;
}

bool is_code(const Mapping& mapping) { return (mapping.protection & PROT_EXEC) != 0; }

}  // namespace

void keep_if_fleeting(std::string_view path, int descriptor) {
  constexpr std::time_t fresh_seconds = 10;
  struct stat status{};
  std::array<char, SELFMAG> magic{};
  if (fstat(descriptor, &status) == 0 &&
      (status.st_nlink == 0 || status.st_ctime + fresh_seconds >= std::time(nullptr)) &&
      pread(descriptor, magic.data(), magic.size(), 0) == SELFMAG &&
      std::string_view(magic.data(), magic.size()) == ELFMAG)
    arena::keep_file(path, modification_ns(status), descriptor, status.st_size);
}

std::uint32_t module_number(std::string_view path, int descriptor) {
  struct stat status{};
  if (descriptor >= 0) fstat(descriptor, &status);
  const std::uint64_t time_ns = modification_ns(status);
  for (std::uint32_t module = 0; module < paths.size(); ++module) {
    if (paths[module] == path && modified_ns[module] == time_ns) return module;
  }
  paths.emplace_back(path);
  modified_ns.push_back(time_ns);
  arena::log({.kind = wire::EntryKind::module, .offset = time_ns}, {},
             {reinterpret_cast<const std::uint8_t*>(path.data()), path.size()});
  return paths.size() - 1;
}

std::string_view path_of(std::uint32_t module) { return paths[module]; }

const std::map<std::uint64_t, Mapping>& all() { return mappings; }

std::optional<Mapping> mapping_from(std::uint64_t address) {
  const auto after = mappings.upper_bound(address);
  if (after == mappings.begin()) return std::nullopt;
  auto [begin, mapping] = *std::prev(after);
  if (address >= mapping.end) return std::nullopt;
  mapping.offset += address - begin;
  return mapping;
}

void unmap(std::uint64_t begin, std::uint64_t end) {
  hooks::remove(begin, end);
  split_at(begin);
  split_at(end);
  for (auto each = mappings.lower_bound(begin); each != mappings.end() && each->first < end;) {
    image_is_stale = image_is_stale || each->second.module != 0;
    each = mappings.erase(each);
  }
}

void map(std::uint64_t begin, const Mapping& mapping) {
  unmap(begin, mapping.end);
  if (is_code(mapping) || mapping.shared) mappings[begin] = mapping;
  described = described && !is_code(mapping);
}

void protect(std::uint64_t begin, std::uint64_t end, int protection) {
  split_at(begin);
  split_at(end);
  for (std::uint64_t at = begin; at < end;) {
    auto next = mappings.lower_bound(at);
    if (next == mappings.end() || next->first != at) {
      const std::uint64_t gap_end = next == mappings.end() ? end : std::min(end, next->first);
      next = mappings.emplace(at, Mapping{gap_end}).first;
      described = described && (protection & PROT_EXEC) == 0;
    }
    Mapping& mapping = next->second;
    mapping.protection = protection;
    at = mapping.end;
    if (!is_code(mapping) && !mapping.shared && mapping.module == 0) mappings.erase(next);
  }
}

std::optional<Code> code_at(std::uint64_t address) {
  const auto mapping = mapping_from(address);
  if (!mapping || !is_code(*mapping)) return std::nullopt;
  const auto next = mappings.find(mapping->end);
  const bool may_change = (mapping->protection & PROT_WRITE) != 0 || mapping->shared;
  return Code{
      .end = mapping->end,
      .limit = next != mappings.end() && is_code(next->second) ? next->second.end : mapping->end,
      .module = may_change ? 0 : mapping->module,
      .offset = mapping->offset,
      .may_change = may_change};
}

void forget_described() {
  arena::sender().begin_image();
  image_is_stale = described = false;
}

void describe_to_host() {
  if (described && !image_is_stale) return;
  if (image_is_stale) arena::sender().begin_image();
  image_is_stale = described = false;
  wire::Slot* slot = arena::sender().begin(wire::MessageKind::mappings);
  if (slot == nullptr) return;
  std::uint32_t& size = slot->header.size;
  for (const auto& [begin, mapping] : mappings) {
    if (!is_code(mapping) || size + paths[mapping.module].size() + 100 > slot->data.size())
      continue;
    size += std::sprintf(slot->data.data() + size, "%lx-%lx r-xp %lx 0:0 0 %s\n", begin,
                         mapping.end, mapping.offset, paths[mapping.module].c_str());
  }
  SampleSender::finish(*slot);
  described = true;
}

}  // namespace rafter::runtime::code_map
