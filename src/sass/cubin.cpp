#include "sass/cubin.h"

#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>

#include "mangling/demangle.h"

namespace rafter::sass {
namespace {

template <class Value>
Value read_at(std::string_view bytes, std::size_t offset) {
  Value value{};
  if (offset <= bytes.size() && bytes.size() - offset >= sizeof value)
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

// A private copy, because its line tables need their relocations applied.
class Image {
 public:
  explicit Image(std::string_view bytes)
      : bytes_(bytes), elf_(elf_memory(bytes_.data(), bytes_.size()), elf_end) {
    std::size_t names = 0;
    if (!elf_ || elf_getshdrstrndx(elf_.get(), &names) != 0) return;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
      GElf_Shdr header;
      const char* name = gelf_getshdr(section, &header) != nullptr
                             ? elf_strptr(elf_.get(), names, header.sh_name)
                             : nullptr;
      if (name != nullptr) sections_[name] = {elf_getdata(section, nullptr), header.sh_link};
    }
  }

  void add_kernels(const std::vector<std::string>& wanted,
                   std::map<std::string, KernelImage>& kernels) {
    if (!sections_.contains(".symtab")) return;
    std::map<std::size_t, KernelImage*> by_section;
    const std::size_t symbols =
        contents(".symtab").size() / gelf_fsize(elf_.get(), ELF_T_SYM, 1, EV_CURRENT);
    for (std::size_t index = 0; index < symbols; ++index) {
      const std::string name = name_of(symbol(index));
      if (GELF_ST_TYPE(symbol(index).st_info) != STT_FUNC || !sections_.contains(".text." + name) ||
          std::ranges::count(wanted, name) == 0 || kernels.contains(name))
        continue;
      KernelImage& kernel =
          kernels[name] = {.name = mangling::demangle(name), .parameters = parameters_of(name)};
      by_section[symbol(index).st_shndx] = &kernel;
      for (const auto& [offset, target] : relocations(".nv.constant4"))
        kernel.globals[static_cast<std::int64_t>(offset)] = mangling::demangle(name_of(target));
    }
    for (std::size_t index = 0; index < symbols && !by_section.empty(); ++index) {
      const GElf_Sym function = symbol(index);
      if (GELF_ST_TYPE(function.st_info) != STT_FUNC || !by_section.contains(function.st_shndx))
        continue;
      const std::string name = name_of(function);  // "$KERNEL$FUNCTION"
      by_section[function.st_shndx]->functions[function.st_value] =
          mangling::demangle(name.substr(name.rfind('$') + 1));
    }
    if (!by_section.empty()) add_places(by_section);
  }

 private:
  struct Section {
    Elf_Data* data = nullptr;
    std::size_t link = 0;
  };

  Elf_Data* data_of(const std::string& section) const {
    return sections_.contains(section) ? sections_.at(section).data : nullptr;
  }
  std::string_view contents(const std::string& section) const {
    const Elf_Data* data = data_of(section);
    if (data == nullptr || data->d_buf == nullptr) return "";
    return {static_cast<const char*>(data->d_buf), data->d_size};
  }
  GElf_Sym symbol(std::size_t index) const {
    GElf_Sym found{};
    gelf_getsym(data_of(".symtab"), static_cast<int>(index), &found);
    return found;
  }
  std::string name_of(const GElf_Sym& symbol) const {
    const char* name = elf_strptr(elf_.get(), sections_.at(".symtab").link, symbol.st_name);
    return name != nullptr ? name : "";
  }

  // By offset. An addend is in the symbol's value.
  std::map<std::uint64_t, GElf_Sym> relocations(const std::string& section) const {
    std::map<std::uint64_t, GElf_Sym> all;
    GElf_Rel plain;
    for (int index = 0; gelf_getrel(data_of(".rel" + section), index, &plain) != nullptr; ++index)
      all[plain.r_offset] = symbol(GELF_R_SYM(plain.r_info));
    GElf_Rela added;
    for (int index = 0; gelf_getrela(data_of(".rela" + section), index, &added) != nullptr; ++index)
      (all[added.r_offset] = symbol(GELF_R_SYM(added.r_info))).st_value += added.r_addend;
    return all;
  }

  // Each attribute has a byte for its format, one for its kind, and two for a value or a length.
  std::vector<KernelImage::Parameter> parameters_of(const std::string& kernel) const {
    constexpr char has_length = 4;
    constexpr char parameter_bank = 0x0a;
    constexpr char parameter_info = 0x17;
    constexpr char large_parameter_info = 0x45;
    std::vector<KernelImage::Parameter> parameters;
    std::int64_t base = 0;
    const std::string_view info = contents(".nv.info." + kernel);
    for (std::size_t at = 0; at + 4 <= info.size();
         at += 4 + (info[at] == has_length ? read_at<std::uint16_t>(info, at + 2) : 0)) {
      if (info[at + 1] == parameter_bank) base = read_at<std::uint16_t>(info, at + 8);
      if (info[at + 1] != parameter_info && info[at + 1] != large_parameter_info) continue;
      const std::size_t ordinal = read_at<std::uint16_t>(info, at + 8);
      parameters.resize(std::max(parameters.size(), ordinal + 1));
      parameters[ordinal] = {read_at<std::uint16_t>(info, at + 10),
                             info[at + 1] == parameter_info
                                 ? read_at<std::uint32_t>(info, at + 12) >> 18
                                 : read_at<std::uint16_t>(info, at + 12)};
    }
    for (KernelImage::Parameter& parameter : parameters) parameter.offset += base;
    return parameters;
  }

  static std::vector<symbols::Frame> frames_of(Dwarf* debug, Dwarf_Lines* lines, Dwarf_Line* line) {
    constexpr std::size_t deepest = 64;
    std::vector<symbols::Frame> frames;
    for (; line != nullptr && frames.size() < deepest; line = dwarf_linecontext(lines, line)) {
      symbols::Frame& frame = *frames.emplace(frames.begin());
      const char* name =
          dwarf_linecontext(lines, line) != nullptr ? dwarf_linefunctionname(debug, line) : nullptr;
      const char* file = dwarf_linesrc(line, nullptr, nullptr);
      frame.name = name != nullptr ? mangling::demangle(name) : "";
      frame.file = file != nullptr ? file : "";
      dwarf_lineno(line, &frame.line);
    }
    return frames;
  }

  // Every function's lines start at address zero. Giving them rising addresses keeps their order,
  // which the rows of inlined code rely on.
  void add_places(const std::map<std::size_t, KernelImage*>& by_section) {
    std::vector<std::size_t> sections;
    const std::string_view table = contents(".debug_line");
    for (const auto& [offset, target] : relocations(".debug_line")) {
      if (GELF_ST_TYPE(target.st_info) != STT_FUNC || offset + 8 > table.size() ||
          offset > table.size())
        continue;
      const std::uint64_t address =
          (sections.size() << 32) + target.st_value + read_at<std::uint32_t>(table, offset);
      std::memcpy(static_cast<char*>(data_of(".debug_line")->d_buf) + offset, &address,
                  sizeof address);
      sections.push_back(target.st_shndx);
    }
    const std::unique_ptr<Dwarf, int (*)(Dwarf*)> debug(
        dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr), dwarf_end);
    Dwarf_CU* unit = nullptr;
    Dwarf_Lines* lines = nullptr;
    std::size_t count = 0;
    for (Dwarf_Off offset = 0; debug && dwarf_next_lines(debug.get(), offset, &offset, &unit,
                                                         nullptr, nullptr, &lines, &count) == 0;) {
      for (std::size_t index = 0; index < count; ++index) {
        Dwarf_Line* line = dwarf_onesrcline(lines, index);
        Dwarf_Addr address = 0;
        bool is_end = false;
        if (dwarf_lineaddr(line, &address) != 0 || dwarf_lineendsequence(line, &is_end) != 0 ||
            is_end || address >> 32 >= sections.size())
          continue;
        const auto kernel = by_section.find(sections[address >> 32]);
        if (kernel != by_section.end())
          kernel->second->places[address & UINT32_MAX] = frames_of(debug.get(), lines, line);
      }
    }
  }

  std::string bytes_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::map<std::string, Section> sections_;
};

}  // namespace

std::vector<symbols::Frame> KernelImage::frames_at(std::uint64_t offset) const {
  const auto function = functions.upper_bound(offset);
  const auto place = places.upper_bound(offset);
  std::vector<symbols::Frame> frames =
      place == places.begin() ? std::vector<symbols::Frame>(1) : std::prev(place)->second;
  frames.front().name = function == functions.begin() ? name : std::prev(function)->second;
  return frames;
}

std::map<std::string, KernelImage> find_kernels(std::string_view bytes,
                                                const std::vector<std::string>& wanted) {
  elf_version(EV_CURRENT);
  std::map<std::string, KernelImage> kernels;
  // Nothing but its own header tells where an image ends.
  for (std::size_t at = 0; (at = bytes.find(ELFMAG, at)) != std::string_view::npos; ++at) {
    const auto header = read_at<Elf64_Ehdr>(bytes, at);
    const std::uint64_t size = std::max(header.e_shoff + sizeof(Elf64_Shdr) * header.e_shnum,
                                        header.e_phoff + sizeof(Elf64_Phdr) * header.e_phnum);
    if (header.e_machine != EM_CUDA || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        size < sizeof header || size > bytes.size() - at)
      continue;
    Image(bytes.substr(at, size)).add_kernels(wanted, kernels);
    at += size - 1;
  }
  return kernels;
}

}  // namespace rafter::sass
