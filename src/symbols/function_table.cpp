#include "symbols/function_table.h"

#include <elfutils/libdw.h>

#include <algorithm>
#include <cstring>
#include <tuple>

#include "isa/instruction.h"
#include "mangling/demangle.h"

namespace rafter::symbols {
namespace {

struct Symbol {
  std::string_view name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  int unit = 0;  // numbers the source file of a local symbol; 0 for a global one
  bool is_label = false;
};

std::string_view name_in(const ElfFile& file, const GElf_Shdr& table, const GElf_Sym& symbol) {
  const char* name = elf_strptr(file.handle(), table.sh_link, symbol.st_name);
  return name != nullptr ? name : "";
}

std::vector<Symbol> code_symbols(const ElfFile& file) {
  const ElfFile::Section* table = file.section(".symtab");
  if (table == nullptr) table = file.section(".dynsym");
  std::vector<Symbol> symbols;
  if (table == nullptr) return symbols;
  Elf_Data* data = elf_getdata(table->handle, nullptr);
  GElf_Sym symbol;
  for (int index = 0, unit = 1; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (type == STT_FILE) ++unit;
    const std::size_t section = symbol.st_shndx - 1U;
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
        section >= file.sections().size() ||
        (file.sections()[section].header.sh_flags & SHF_EXECINSTR) == 0) {
      continue;
    }
    const bool local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
    symbols.push_back({name_in(file, table->header, symbol), symbol.st_value, symbol.st_size,
                       local ? unit : 0, local && type == STT_NOTYPE});
  }
  // Of several names for one address the public, plain and short one comes first.
  std::ranges::sort(symbols, {}, [](const Symbol& each) {
    return std::tuple(each.address, each.size == 0, each.name.find_first_not_of('_'),
                      each.unit != 0, each.name.substr(0, each.name.find('@')).size(), each.name);
  });
  return symbols;
}

}  // namespace

FunctionTable::FunctionTable(const ElfFile& file, const ElfFile* debug_file) : file_(file) {
  read_imports();
  read_symbols(debug_file != nullptr && debug_file->section(".symtab") != nullptr ? *debug_file
                                                                                  : file);
  read_stubs();
  read_unwind_entries();
  for (const ElfFile::Section& section : file.sections()) {
    if ((section.header.sh_flags & SHF_EXECINSTR) == 0) continue;
    loose_starts_.insert(
        {section.header.sh_offset, section.header.sh_offset + section.header.sh_size});
  }
}

void FunctionTable::read_imports() {
  const ElfFile::Section* table = file_.section(".dynsym");
  if (table == nullptr) return;
  Elf_Data* symbols = elf_getdata(table->handle, nullptr);
  for (const ElfFile::Section& section : file_.sections()) {
    if (section.header.sh_type != SHT_RELA || (section.header.sh_flags & SHF_ALLOC) == 0) continue;
    Elf_Data* data = elf_getdata(section.handle, nullptr);
    GElf_Rela entry;
    for (int index = 0; gelf_getrela(data, index, &entry) != nullptr; ++index) {
      const auto type = GELF_R_TYPE(entry.r_info);
      GElf_Sym symbol;
      if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
          gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol) != nullptr) {
        imports_[entry.r_offset] = name_in(file_, table->header, symbol);
      }
    }
  }
}

void FunctionTable::read_symbols(const ElfFile& source) {
  const std::vector<Symbol> symbols = code_symbols(source);
  std::map<std::pair<std::string_view, int>, Function*> by_name;
  const auto add = [&](const Symbol& symbol, const mangling::SplitSymbol& split,
                       std::uint64_t offset) {
    auto found = by_name.find({split.function, symbol.unit});
    // The pieces of a global function are local.
    if (found == by_name.end() && split.function != symbol.name) {
      found = by_name.find({split.function, 0});
    }
    const bool known = found != by_name.end() && !split.function.empty();
    Function& function = known ? *found->second : functions_.emplace_back();
    if (!known) function.symbol = split.function.empty() ? symbol.name : split.function;
    by_name.try_emplace({split.function, symbol.unit}, &function);
    if (claim({offset, offset + symbol.size}, function) && split.piece == mangling::Piece::whole) {
      function.entries.push_back(offset);
    }
  };
  for (const bool suffixed : {false, true}) {
    for (const Symbol& symbol : symbols) {
      const mangling::SplitSymbol split = mangling::split_symbol(symbol.name);
      const auto offset = file_.offset_of(symbol.address);
      if (!offset || suffixed == (split.function == symbol.name.substr(0, symbol.name.find('@'))))
        continue;
      if (symbol.size == 0) {
        labels_.try_emplace(*offset, symbol.name);
        if (!symbol.is_label) loose_starts_.insert(*offset);
      } else if (span_at(*offset) == nullptr) {
        add(symbol, split, *offset);
      }
    }
  }
}

void FunctionTable::read_stubs() {
  for (const ElfFile::Section& section : file_.sections()) {
    if (!section.name.starts_with(".plt")) continue;
    const GElf_Shdr& header = section.header;
    const std::uint64_t size = header.sh_entsize == 8 ? 8 : 16;
    for (std::uint64_t at = header.sh_offset; at < header.sh_offset + header.sh_size; at += size) {
      if (at >= file_.bytes().size()) break;
      std::string_view name;
      // A stub may open with a landing pad, and with the number of its slot.
      for (const int skipped : {0, 4, 10}) {
        if (name.empty()) name = import_used_at(at + skipped);
      }
      claim({at, at + size}, functions_.emplace_back(Function{name, true, {}, {at}}));
    }
  }
}

void FunctionTable::read_unwind_entries() {
  const ElfFile::Section* section = file_.section(".eh_frame");
  Elf_Data* data = section != nullptr ? elf_getdata(section->handle, nullptr) : nullptr;
  if (data == nullptr || data->d_buf == nullptr) return;
  Dwarf_CFI_Entry entry;
  for (Dwarf_Off at = 0; dwarf_next_cfi(file_.bytes().data(), data, true, at, &at, &entry) == 0;) {
    if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < 8) continue;
    // Compilers write a 32-bit distance to the code, then its size.
    std::int32_t fields[2];
    std::memcpy(fields, entry.fde.start, sizeof fields);
    const auto offset =
        file_.offset_of(section->header.sh_addr +
                        (entry.fde.start - static_cast<std::uint8_t*>(data->d_buf)) + fields[0]);
    if (!offset || fields[1] <= 0 || span_at(*offset) != nullptr) continue;
    const auto label = labels_.find(*offset);
    claim({*offset, *offset + fields[1]},
          functions_.emplace_back(
              Function{label != labels_.end() ? label->second : "", false, {}, {*offset}}));
  }
}

const FunctionTable::Span* FunctionTable::span_at(std::uint64_t offset) const {
  const auto next = spans_.upper_bound(offset);
  if (next == spans_.begin() || std::prev(next)->second.end <= offset) return nullptr;
  return &std::prev(next)->second;
}

bool FunctionTable::claim(Range range, Function& function) {
  if (span_at(range.begin) != nullptr) return false;
  const auto next = spans_.upper_bound(range.begin);
  if (next != spans_.end()) range.end = std::min(range.end, next->first);
  spans_.emplace_hint(next, range.begin, Span{range.end, &function});
  function.code.insert(std::ranges::upper_bound(function.code, range), range);
  return true;
}

const Function& FunctionTable::at(std::uint64_t offset) {
  if (const Span* span = span_at(offset)) return *span->function;
  Range gap{0, std::max<std::uint64_t>(file_.bytes().size(), offset + 1)};
  const auto span = spans_.upper_bound(offset);
  if (span != spans_.end()) gap.end = span->first;
  if (span != spans_.begin()) gap.begin = std::prev(span)->second.end;
  const auto start = loose_starts_.upper_bound(offset);
  if (start != loose_starts_.end()) gap.end = std::min(gap.end, *start);
  if (start != loose_starts_.begin()) gap.begin = std::max(gap.begin, *std::prev(start));
  const auto label = labels_.find(gap.begin);
  const std::string_view name = label != labels_.end() ? label->second : "";
  return loose_functions_.try_emplace(gap, Function{name, false, {gap}, {gap.begin}}).first->second;
}

std::string_view FunctionTable::import_used_at(std::uint64_t offset) const {
  isa::Instruction instruction;
  const auto address = file_.address_of(offset);
  if (!isa::host_is_x86 || !address || offset >= file_.bytes().size() ||
      !isa::decode(file_.bytes().subspan(offset), instruction)) {
    return {};
  }
  const isa::Flow flow = instruction.flow();
  const ZydisDecodedOperand& operand = instruction.operand[0];
  if ((flow != isa::Flow::indirect_jump && flow != isa::Flow::indirect_call) ||
      operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.base != ZYDIS_REGISTER_RIP) {
    return {};
  }
  const auto found = imports_.find(*address + instruction.info.length + operand.mem.disp.value);
  return found != imports_.end() ? found->second : "";
}

}  // namespace rafter::symbols
