#include "symbols/variables.h"

namespace rafter::symbols {

Variables::Variables(const ElfFile& file) {
  for (const ElfFile::Section& section : file.sections()) {
    if (section.header.sh_type != SHT_SYMTAB && section.header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* data = elf_getdata(section.handle, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF ||
          symbol.st_size == 0)
        continue;
      const char* name = elf_strptr(file.handle(), section.header.sh_link, symbol.st_name);
      if (name != nullptr) by_address_.try_emplace(symbol.st_value, Variable{name, symbol.st_size});
    }
  }
}

const Variables::Variable* Variables::at(std::uint64_t address) const {
  const auto after = by_address_.upper_bound(address);
  if (after == by_address_.begin()) return nullptr;
  const auto& [start, variable] = *std::prev(after);
  return address - start < variable.size ? &variable : nullptr;
}

}  // namespace rafter::symbols
