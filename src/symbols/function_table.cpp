#include "symbols/function_table.h"

#include <elfutils/libdw.h>

#include <algorithm>
#include <cstring>

#include "isa/instruction.h"
#include "mangling/demangle.h"

namespace rafter::symbols {
namespace {

// The first of `items` that ends after `offset`. Their ranges ascend and do not overlap.
auto first_past(auto&& items, std::uint64_t offset) {
  return std::partition_point(items.begin(), items.end(),
                              [&](const auto& each) { return each.range.end <= offset; });
}

// Shortens `gap` to what lies between `next` and the item before it.
void narrow(Range& gap, const auto& items, auto next) {
  if (next != items.end()) gap.end = std::min(gap.end, next->range.begin);
  if (next != items.begin()) gap.begin = std::max(gap.begin, std::prev(next)->range.end);
}

std::unordered_map<std::uint64_t, const char*> imports_of(const ElfFile& file) {
  std::unordered_map<std::uint64_t, const char*> imports;
  const ElfFile::Section* table = file.section(".dynsym");
  if (table == nullptr) return imports;
  Elf_Data* symbols = elf_getdata(table->handle, nullptr);
  for (const ElfFile::Section& section : file.sections()) {
    if (section.header.sh_type != SHT_RELA || (section.header.sh_flags & SHF_ALLOC) == 0) continue;
    Elf_Data* data = elf_getdata(section.handle, nullptr);
    GElf_Rela entry;
    for (int index = 0; gelf_getrela(data, index, &entry) != nullptr; ++index) {
      const auto type = GELF_R_TYPE(entry.r_info);
      GElf_Sym symbol;
      if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
          gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol) != nullptr) {
        imports[entry.r_offset] = name_in(file, table->header, symbol);
      }
    }
  }
  return imports;
}

std::vector<Range> stubs_of(const ElfFile& file) {
  std::vector<Range> stubs;
  for (const ElfFile::Section& section : file.sections()) {
    if (!section.name.starts_with(".plt")) continue;
    const GElf_Shdr& header = section.header;
    const std::uint64_t size = header.sh_entsize == 8 ? 8 : 16;
    const std::uint64_t end = std::min(header.sh_offset + header.sh_size, file.bytes().size());
    for (std::uint64_t at = header.sh_offset; at < end; at += size)
      stubs.push_back({at, at + size});
  }
  return stubs;
}

std::vector<Range> unwind_entries_of(const ElfFile& file) {
  std::vector<Range> entries;
  const ElfFile::Section* section = file.section(".eh_frame");
  Elf_Data* data = section != nullptr ? elf_getdata(section->handle, nullptr) : nullptr;
  if (data == nullptr || data->d_buf == nullptr) return entries;
  Dwarf_CFI_Entry entry;
  for (Dwarf_Off at = 0; dwarf_next_cfi(file.bytes().data(), data, true, at, &at, &entry) == 0;) {
    if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < 8) continue;
    // Compilers write a 32-bit distance to the code, then its size.
    std::int32_t fields[2];
    std::memcpy(fields, entry.fde.start, sizeof fields);
    const auto offset =
        file.offset_of(section->header.sh_addr +
                       (entry.fde.start - static_cast<std::uint8_t*>(data->d_buf)) + fields[0]);
    if (offset && fields[1] > 0) entries.push_back({*offset, *offset + fields[1]});
  }
  return entries;
}

}  // namespace

Range Function::range_at(std::uint64_t offset) const {
  const auto found = std::ranges::upper_bound(code, offset, {}, &Range::end);
  return found != code.end() && found->contains(offset) ? *found : Range();
}

FunctionTable::FunctionTable(const ElfFile& file, const ElfFile* debug_file)
    : file_(file),
      symbols_(file, debug_file != nullptr && debug_file->section(".symtab") != nullptr
                         ? *debug_file
                         : file),
      by_symbol_(symbols_.sized().size()) {
  for (const SymbolTable::Symbol& symbol : symbols_.unsized()) {
    if (!symbol.is_label) loose_starts_.insert(symbol.range.begin);
  }
  for (const ElfFile::Section& section : file.sections()) {
    if ((section.header.sh_flags & SHF_EXECINSTR) == 0) continue;
    loose_starts_.insert(
        {section.header.sh_offset, section.header.sh_offset + section.header.sh_size});
  }
}

const Function& FunctionTable::function_of(std::uint32_t symbol) {
  if (by_symbol_[symbol] != nullptr) return *by_symbol_[symbol];
  const std::vector<std::uint32_t> relatives = symbols_.relatives_of(symbol);
  std::map<std::pair<std::string_view, int>, Function*> by_name;
  for (const bool suffixed : {false, true}) {
    for (const std::uint32_t index : relatives) {
      const SymbolTable::Symbol& part = symbols_.sized()[index];
      const std::string_view name = part.name;
      const mangling::SplitSymbol split = mangling::split_symbol(name);
      if (suffixed == (split.function == name.substr(0, name.find('@')))) continue;
      auto found = by_name.find({split.function, part.unit});
      // The pieces of a global function are local.
      if (found == by_name.end() && split.function != name)
        found = by_name.find({split.function, 0});
      const bool known = found != by_name.end() && !split.function.empty();
      Function& function = known ? *found->second : functions_.emplace_back();
      if (!known) function.symbol = split.function.empty() ? name : split.function;
      by_name.try_emplace({split.function, part.unit}, &function);
      function.code.insert(std::ranges::upper_bound(function.code, part.range), part.range);
      if (split.piece == mangling::Piece::whole) function.entries.push_back(part.range.begin);
      by_symbol_[index] = &function;
    }
  }
  return *by_symbol_[symbol];
}

std::vector<FunctionTable::Span>& FunctionTable::spans() {
  if (spans_) return *spans_;
  const std::vector<Range> stubs = stubs_of(file_);
  const std::vector<Range> entries = unwind_entries_of(file_);
  std::vector<Span>& all = spans_.emplace();
  all.reserve(stubs.size() + entries.size());
  for (const Range range : stubs) all.push_back({range, true});
  for (const Range range : entries) all.push_back({range});
  std::ranges::stable_sort(all, {}, [](const Span& each) { return each.range.begin; });
  const auto symbols = symbols_.sized();
  auto symbol = symbols.begin();
  std::size_t kept = 0;
  for (Span span : all) {
    while (symbol != symbols.end() && symbol->range.end <= span.range.begin) ++symbol;
    if (symbol != symbols.end()) span.range.end = std::min(span.range.end, symbol->range.begin);
    if (span.range.begin < span.range.end &&
        (kept == 0 || all[kept - 1].range.end <= span.range.begin))
      all[kept++] = span;
  }
  all.resize(kept);
  all.shrink_to_fit();
  return all;
}

const Function& FunctionTable::function_of(Span& span) {
  if (span.function != nullptr) return *span.function;
  const std::uint64_t begin = span.range.begin;
  std::string_view name = span.is_stub ? "" : label_at(begin);
  // A stub may open with a landing pad, and with the number of its slot.
  for (const int skipped : {0, 4, 10}) {
    if (span.is_stub && name.empty()) name = import_used_at(begin + skipped);
  }
  span.function = &functions_.emplace_back(Function{name, span.is_stub, {span.range}, {begin}});
  return *span.function;
}

std::string_view FunctionTable::label_at(std::uint64_t offset) const {
  const auto labels = symbols_.unsized();
  const auto found =
      std::ranges::lower_bound(labels, Range{offset, offset}, {}, &SymbolTable::Symbol::range);
  return found != labels.end() && found->range.begin == offset ? found->name : "";
}

const Function& FunctionTable::loose_function_at(std::uint64_t offset, Range gap) {
  const auto start = loose_starts_.upper_bound(offset);
  if (start != loose_starts_.end()) gap.end = std::min(gap.end, *start);
  if (start != loose_starts_.begin()) gap.begin = std::max(gap.begin, *std::prev(start));
  return loose_functions_.try_emplace(gap, Function{label_at(gap.begin), false, {gap}, {gap.begin}})
      .first->second;
}

const Function& FunctionTable::at(std::uint64_t offset) {
  const auto symbols = symbols_.sized();
  const auto symbol = first_past(symbols, offset);
  if (symbol != symbols.end() && symbol->range.contains(offset))
    return function_of(symbol - symbols.begin());
  const auto span = first_past(spans(), offset);
  if (span != spans().end() && span->range.contains(offset)) return function_of(*span);
  Range gap{0, std::max<std::uint64_t>(file_.bytes().size(), offset + 1)};
  narrow(gap, symbols, symbol);
  narrow(gap, spans(), span);
  return loose_function_at(offset, gap);
}

std::string_view FunctionTable::import_used_at(std::uint64_t offset) {
  const auto address = file_.address_of(offset);
  const isa::Instruction instruction = isa::decode(file_.bytes(), offset);
  const isa::Operand& operand = instruction.operands[0];
  if (!address || operand.kind != isa::Operand::Kind::relative ||
      (instruction.flow != isa::Flow::indirect_jump &&
       instruction.flow != isa::Flow::indirect_call))
    return {};
  if (!imports_) imports_ = imports_of(file_);
  const auto found = imports_->find(*address + instruction.length + operand.displacement);
  return found != imports_->end() ? found->second : "";
}

}  // namespace rafter::symbols
