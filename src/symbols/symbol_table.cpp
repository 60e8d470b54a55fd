#include "symbols/symbol_table.h"

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

#include "mangling/demangle.h"

namespace rafter::symbols {
namespace {

using Symbol = SymbolTable::Symbol;

std::vector<Symbol> code_symbols(const ElfFile& file, const ElfFile& source) {
  const ElfFile::Section* table = source.section(".symtab");
  if (table == nullptr) table = source.section(".dynsym");
  std::vector<Symbol> symbols;
  if (table == nullptr) return symbols;
  Elf_Data* data = elf_getdata(table->handle, nullptr);
  GElf_Sym symbol;
  for (int index = 0, unit = 1; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (type == STT_FILE) ++unit;
    const std::size_t section = symbol.st_shndx - 1U;
    const auto offset = file.offset_of(symbol.st_value);
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || !offset ||
        section >= source.sections().size() ||
        (source.sections()[section].header.sh_flags & SHF_EXECINSTR) == 0) {
      continue;
    }
    const bool local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
    symbols.push_back({{*offset, *offset + symbol.st_size},
                       name_in(source, table->header, symbol),
                       local ? unit : 0,
                       local && type == STT_NOTYPE});
  }
  return symbols;
}

// Of several names for one address the plain, public and short one is the best.
auto rank_of(const Symbol& symbol) {
  const std::string_view name = symbol.name;
  const std::string_view plain = name.substr(0, name.find('@'));
  return std::tuple(mangling::split_symbol(name).function != plain, name.find_first_not_of('_'),
                    symbol.unit != 0, plain.size(), name);
}

// `symbols` ascend.
void drop_overlaps(std::vector<Symbol>& symbols) {
  std::size_t kept = 0;
  for (const Symbol& symbol : symbols) {
    Symbol* last = kept > 0 ? &symbols[kept - 1] : nullptr;
    if (last != nullptr && last->range.begin == symbol.range.begin) {
      const bool is_label = last->is_label && symbol.is_label;
      if (rank_of(symbol) < rank_of(*last)) *last = symbol;
      last->is_label = is_label;
    } else if (last == nullptr || last->range.end <= symbol.range.begin) {
      symbols[kept++] = symbol;
    }
  }
  symbols.resize(kept);
}

// A compiler names the parts of a function by adding to its name, after a dot.
std::vector<std::uint32_t> rings_by_stem(std::span<const Symbol> symbols) {
  constexpr std::uint32_t no_symbol = UINT32_MAX;
  std::vector<std::uint32_t> first_by_hash(2 * symbols.size(), no_symbol);
  std::vector<std::uint32_t> next(symbols.size());
  for (std::uint32_t index = 0; index < symbols.size(); ++index) {
    const char* name = symbols[index].name;
    const std::size_t hash = std::hash<std::string_view>()({name, std::strcspn(name, ".@")});
    std::uint32_t& first = first_by_hash[hash % first_by_hash.size()];
    if (first == no_symbol) first = next[index] = index;
    next[index] = std::exchange(next[first], index);
  }
  return next;
}

}  // namespace

const char* name_in(const ElfFile& file, const GElf_Shdr& table, const GElf_Sym& symbol) {
  const char* name = elf_strptr(file.handle(), table.sh_link, symbol.st_name);
  return name != nullptr ? name : "";
}

SymbolTable::SymbolTable(const ElfFile& file, const ElfFile& source)
    : sized_(code_symbols(file, source)) {
  const auto is_unsized = [](const Symbol& each) { return each.range.begin == each.range.end; };
  std::ranges::sort(sized_, {}, [](const Symbol& each) { return each.range.begin; });
  std::ranges::copy_if(sized_, std::back_inserter(unsized_), is_unsized);
  std::erase_if(sized_, is_unsized);
  drop_overlaps(sized_);
  drop_overlaps(unsized_);
  next_relative_ = rings_by_stem(sized_);
}

std::vector<std::uint32_t> SymbolTable::relatives_of(std::uint32_t index) const {
  std::vector<std::uint32_t> ring{index};
  while (next_relative_[ring.back()] != index) ring.push_back(next_relative_[ring.back()]);
  std::ranges::sort(ring);
  return ring;
}

}  // namespace rafter::symbols
