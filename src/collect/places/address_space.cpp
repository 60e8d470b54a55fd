#include "collect/places/address_space.h"

#include <sstream>
#include <string>

namespace rafter::collect {

void AddressSpace::map(std::uint64_t begin, std::uint64_t end, symbols::CodeAddress first) {
  if (const auto next = mappings_.upper_bound(end); next != mappings_.begin()) {
    const auto& [start, cut] = *std::prev(next);
    if (end < cut.end)
      mappings_.try_emplace(
          end, cut.end,
          symbols::Catalog::address(cut.first.module, cut.first.offset + end - start));
  }
  const auto after = mappings_.erase(mappings_.lower_bound(begin), mappings_.lower_bound(end));
  if (after != mappings_.begin()) {
    std::uint64_t& earlier_end = std::prev(after)->second.end;
    earlier_end = std::min(earlier_end, begin);
  }
  mappings_[begin] = {end, first};
}

void AddressSpace::read(std::string_view maps, symbols::Catalog& catalog) {
  std::istringstream lines{std::string(maps)};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::uint64_t offset = 0;
    char dash = 0;
    std::string rights;
    std::string ignored;
    std::string path;
    fields >> std::hex >> begin >> dash >> end >> rights >> offset >> ignored >> ignored;
    if (!fields || rights.find('x') == std::string::npos) continue;
    std::getline(fields >> std::ws, path);
    map(begin, end, symbols::Catalog::address(catalog.module_at(path), offset));
  }
}

std::optional<symbols::CodeAddress> AddressSpace::locate(std::uint64_t address) const {
  const auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin()) return std::nullopt;
  const auto& [begin, mapping] = *std::prev(after);
  if (address >= mapping.end) return std::nullopt;
  if (mapping.first == symbols::generated_code && jit_ != nullptr)
    return symbols::CodeAddress{symbols::jit_module, jit_->offset_of(process_, address)};
  return symbols::Catalog::address(mapping.first.module, mapping.first.offset + address - begin);
}

}  // namespace rafter::collect
