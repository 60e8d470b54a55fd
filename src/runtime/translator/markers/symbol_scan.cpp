#include "runtime/translator/markers/symbol_scan.h"

#include <sys/mman.h>

#include <cstdlib>
#include <span>
#include <string>

#include "mangling/demangle.h"
#include "runtime/common/python_frames.h"
#include "runtime/translator/code/code_map.h"
#include "runtime/translator/code/hooks.h"
#include "runtime/translator/code/python_code.h"
#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/errands.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/markers/jit_objects.h"
#include "runtime/translator/objects/allocations.h"
#include "runtime/translator/python/tracking.h"
#include "runtime/translator/traffic/owners.h"

namespace rafter::runtime {
namespace {

// The forms of `operator new` differ after its size. gfortran's `allocate` calls `malloc`.
Hook allocator_called(std::string_view name) {
  if (name == "malloc" || name.starts_with("_Znwm") || name.starts_with("_Znam"))
    return Hook::malloc;
  if (name == "calloc") return Hook::calloc;
  if (name == "realloc") return Hook::realloc;
  if (name == "memalign" || name == "aligned_alloc") return Hook::memalign;
  if (name == "posix_memalign") return Hook::posix_memalign;
  return name == "free" ? Hook::free : Hook::none;
}

struct Scan {
  std::uint32_t module;
  bool is_program;
};

// Whether the function that a user calls `wanted` is entered at this symbol. Where its first lines
// were inlined, a ".part" is its only entry.
bool is_entry_of(std::string_view symbol, std::string_view wanted) {
  const auto has = [&](std::string_view part) { return symbol.find(part) != std::string::npos; };
  return has(mangling::literal_part(wanted)) && !has(".cold") && !has("._omp_fn") &&
         mangling::is_called(mangling::demangle(symbol.substr(0, symbol.find('.'))), wanted);
}

void examine(const char* name, const Elf64_Sym& symbol, std::uint64_t address, Scan scan) {
  // A library's small variables are many, and their traffic slight.
  if (arena::settings().objects && ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT &&
      symbol.st_size >= (scan.is_program ? 16 : 4096)) {
    note_global(name, scan.module, address, symbol.st_size);
  }
  const std::string_view text = name;
  note_python_symbol(text, address);
  note_jit_symbol(text, scan.module, address);
  if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) return;
  if (const Hook hook = arena::settings().objects ? allocator_called(text) : Hook::none;
      hook != Hook::none) {
    hooks::set(address, hook, symbol.st_size);
  }
  if (python_code::is_followed()) python::note_function(text, address);
  const char* wanted = arena::settings().function.data();
  if (text == "swab") hooks::set(address, Hook::swab);
  if (text == "likwid_markerStartRegion") hooks::set(address, Hook::likwid_start);
  if (text == "likwid_markerStopRegion") hooks::set(address, Hook::likwid_stop);
  // The runtime library asks for the driver's other functions through the second.
  if (text == "cuInit" || text.starts_with("cuGetProcAddress"))
    hooks::set(address, Hook::starts_cuda);
  if (*wanted != '\0' && is_entry_of(name, wanted)) hooks::set(address, Hook::function_entry);
}

// Empty if the table does not lie within the file.
template <class Item>
std::span<const Item> table_in(std::span<const char> file, std::uint64_t offset,
                               std::uint64_t bytes) {
  if (offset > file.size() || bytes > file.size() - offset) return {};
  return {reinterpret_cast<const Item*>(file.data() + offset), bytes / sizeof(Item)};
}

// The kernel knows such a sequence by its address, which translation changes. In a program that the
// translator has started, it refuses them; in one that was running, they are in use.
bool has_restartable_sequences(std::span<const char> bytes) {
  const std::string_view code(bytes.data(), bytes.size());
  const std::string_view signature(reinterpret_cast<const char*>(&wire::sequence_signature),
                                   sizeof wire::sequence_signature);
  for (std::size_t at = 0; (at = code.find(signature, at + 1)) != code.npos;) {
    const bool is_constant_of_move = (code[at - 1] & 0xf8) == 0xb8;  // as where it is registered
    if (!is_constant_of_move) return true;
  }
  return false;
}

// An extension module is any that uses the interpreter's functions.
struct PythonRole {
  bool interprets = false;
  bool extends = false;

  void consider(const char* name, bool is_defined) {
    if (name[0] == '_') ++name;
    if (name[0] != 'P' || name[1] != 'y') return;
    interprets = interprets || (is_defined && std::strcmp(name, "Py_Initialize") == 0);
    extends = extends || !is_defined;
  }
  void note(std::uint64_t begin, std::uint64_t end) const {
    if (!arena::settings().python_places) return;
    if (interprets) python_code::add_interpreter(begin, end);
    if (extends && !interprets) python_code::add_extension(begin, end);
  }
};

void scan(std::span<const char> file, std::uint64_t offset, std::uint64_t start, Scan scan) {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(file.data());
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return;
  const auto segments =
      table_in<Elf64_Phdr>(file, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  const auto code = std::ranges::find_if(segments, [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
           page_floor(segment.p_offset) == offset;
  });
  if (code == segments.end()) return;
  if (errands::is_attached &&
      has_restartable_sequences(table_in<char>(file, code->p_offset, code->p_filesz)))
    errands::give_up(wire::Refusal::restartable_sequences, code_map::path_of(scan.module));
  const std::uint64_t bias = start - page_floor(code->p_vaddr);
  for (const Elf64_Phdr& segment : arena::settings().objects ? segments : segments.first(0)) {
    if (segment.p_type != PT_LOAD) continue;
    if ((segment.p_flags & PF_X) != 0) {
      owners::paint(bias + segment.p_vaddr, segment.p_memsz, wire::code_object);
    } else {
      note_global(nullptr, scan.module, bias + segment.p_vaddr, segment.p_memsz, segment.p_offset);
    }
  }
  const auto sections =
      table_in<Elf64_Shdr>(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  PythonRole role;
  for (const Elf64_Shdr& section : sections) {
    if ((section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM) ||
        section.sh_link >= sections.size())
      continue;
    const auto names = table_in<char>(file, sections[section.sh_link].sh_offset,
                                      sections[section.sh_link].sh_size);
    if (names.empty() || names.back() != '\0') continue;
    for (const Elf64_Sym& symbol : table_in<Elf64_Sym>(file, section.sh_offset, section.sh_size)) {
      if (symbol.st_name >= names.size()) continue;
      const bool is_defined = symbol.st_shndx != SHN_UNDEF;
      role.consider(&names[symbol.st_name], is_defined);
      if (is_defined) examine(&names[symbol.st_name], symbol, bias + symbol.st_value, scan);
    }
  }
  role.note(start, bias + code->p_vaddr + code->p_memsz);
}

}  // namespace

void scan_symbols(int file, std::string_view path, std::uint64_t offset, std::uint64_t start,
                  bool is_program) {
  const std::uint32_t module = code_map::module_number(path, file);
  path.remove_prefix(path.rfind('/') + 1);
  if (path == "librafter-cupti.so") errands::give_up(wire::Refusal::starts_cuda);
  const bool may_have_any =
      is_program || errands::is_attached || arena::settings().objects ||
      arena::settings().function[0] != '\0' || python_code::is_followed() ||
      std::ranges::any_of(std::array{"libc.", "libc-", "liblikwid", "libpython", "libcuda."},
                          [&](const char* name) { return path.starts_with(name); });
  struct stat status{};
  if (!may_have_any || fstat(file, &status) != 0 ||
      std::cmp_less(status.st_size, sizeof(Elf64_Ehdr)))
    return;
  void* bytes = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED) return;
  scan({static_cast<const char*>(bytes), static_cast<std::size_t>(status.st_size)}, offset, start,
       {module, is_program});
  munmap(bytes, status.st_size);
}

}  // namespace rafter::runtime
