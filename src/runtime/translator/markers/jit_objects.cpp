#include "runtime/translator/markers/jit_objects.h"

#include <elf.h>

#include <map>

#include "runtime/translator/code/code_map.h"
#include "runtime/translator/code/hooks.h"
#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/thread/translating.h"

namespace rafter::runtime {
namespace {

struct JitDescriptor {
  static constexpr std::uint32_t registers = 1;
  std::uint32_t version;
  std::uint32_t action;
  std::uint64_t entry;
};

struct JitEntry {
  std::uint64_t next;
  std::uint64_t previous;
  std::uint64_t image;
  std::uint64_t size;
};

std::map<std::uint32_t, std::uint64_t> jit_descriptors;  // by module

void log_functions(const JitEntry& entry) {
  const auto read = [&](auto& into, std::uint64_t table, std::uint64_t index) {
    const std::uint64_t offset = table + index * sizeof into;
    return offset < entry.size && copy_in(into, entry.image + offset);
  };
  Elf64_Ehdr head{};
  if (!read(head, 0, 0) || std::memcmp(head.e_ident, ELFMAG, SELFMAG) != 0) return;
  Elf64_Shdr table{};
  for (unsigned index = 0; table.sh_type != SHT_SYMTAB; ++index) {
    if (index == head.e_shnum || !read(table, head.e_shoff, index)) return;
  }
  Elf64_Shdr names{};
  Elf64_Sym symbol{};
  if (!read(names, head.e_shoff, table.sh_link)) return;
  for (std::uint64_t index = 0;
       index < table.sh_size / sizeof symbol && read(symbol, table.sh_offset, index); ++index) {
    Elf64_Shdr section{};
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || !read(section, head.e_shoff, symbol.st_shndx))
      continue;
    const char* name = checked_text(entry.image + names.sh_offset + symbol.st_name);
    if (name == nullptr) continue;
    // The JIT has written into each section's header where it put that section.
    arena::log({.kind = wire::EntryKind::jit_symbol,
                .counter = static_cast<std::uint32_t>(symbol.st_size),
                .offset = symbol.st_value + (head.e_type == ET_REL ? section.sh_addr : 0)},
               {}, {reinterpret_cast<const std::uint8_t*>(name), strnlen(name, 4096)});
  }
}

}  // namespace

void note_jit_symbol(std::string_view name, std::uint32_t module, std::uint64_t address) {
  if (name == "__jit_debug_descriptor") jit_descriptors[module] = address;
  if (name == "__jit_debug_register_code") hooks::set(address, Hook::registers_code);
}

void log_jit_object(Thread& thread, std::uint64_t hooked) {
  const Translating translating(thread);
  static JitEntry last{};
  const auto code = code_map::code_at(hooked);
  JitDescriptor descriptor{};
  JitEntry entry{};
  // A linker may have made other empty functions one with this.
  if (code && copy_in(descriptor, jit_descriptors[code->module]) &&
      descriptor.action == JitDescriptor::registers && copy_in(entry, descriptor.entry) &&
      (entry.image != last.image || entry.size != last.size))
    log_functions(last = entry);
}

}  // namespace rafter::runtime
