#include "runtime/translator/x86/lookup.h"

#include <sys/mman.h>

#include "runtime/translator/x86/python_checks.h"
#include "runtime/translator/x86/regions.h"

namespace rafter::runtime::lookup {
namespace {

using Table = std::array<std::uint64_t, 1 << 16>;

Table* tables;  // in the lowest 2 GiB, where any code can index them without a register
std::atomic<std::uint32_t>* change_count;  // likewise
std::array<bool, modes> is_prepared;

Table& table_of(Lookup table, Mode mode) {
  return tables[2 * static_cast<int>(mode) + static_cast<int>(table)];
}

std::uint64_t& head_of(Lookup table, Mode mode, std::uint64_t address) {
  return table_of(table, mode)[address & 0xffff];
}

// An entry's link lies just before its code.
std::uint64_t& link_of(std::uint64_t entry) { return *pointer_to<std::uint64_t>(entry - 8); }

template <class OnMismatch>
void emit_comparison(Assembler& code, std::uint64_t address, const OnMismatch& on_mismatch) {
  if (address > INT32_MAX) code.load_constant(rcx, -address);
  code.lea(rcx, address > INT32_MAX ? Memory{.base = rcx, .index = r11} : at(r11, -address));
  code.prepare_jump(2);
  std::uint8_t* equal = code.short_branch(Assembler::jrcxz);
  on_mismatch();
  code.land(equal);
}

void emit_restoring(Assembler& code) {
  code.load(rcx, slot(GS_RCX));
  code.load(r11, slot(GS_R11));
}

}  // namespace

void set_up() {
  // Below where any linker puts a program, if that is free.
  constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT;
  constexpr std::size_t size = 2 * modes * sizeof(Table) + sizeof *change_count;
  void* memory = mmap(pointer_to<void>(0xf0000), size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory == MAP_FAILED) pages::run_out();
  pages::note({address_of(memory), size});
  tables = static_cast<Table*>(memory);
  change_count = pointer_to<std::atomic<std::uint32_t>>(address_of(tables + 2 * modes));
  clear();
}

void prepare(Mode mode) {
  if (std::exchange(is_prepared[static_cast<std::size_t>(mode)], true)) return;
  constexpr int populate_for_writing = 23;
  madvise(&table_of(Lookup::jump, mode), 2 * sizeof(Table), populate_for_writing);
  table_of(Lookup::jump, mode).fill(address_of(rafter_jump_miss));
  table_of(Lookup::call, mode).fill(address_of(rafter_call_miss));
}

void clear() {
  is_prepared = {};
  Assembler& code = regions::near(address_of(getpid)).side;
  stray_returns.pad = code.here();
  code.jump_through(slot(GS_STRAY));
  for (const Mode mode : {Mode::counting, Mode::tracing, Mode::following}) {
    stray_returns.searches[static_cast<std::size_t>(mode)] = code.here();
    emit_search(code, Lookup::jump, mode);
  }
  exits.add({});
  exits.add({});
}

std::atomic<std::uint32_t>& region_changes() { return *change_count; }

void emit_search(Assembler& code, Lookup table, Mode mode) {
  code.bytes({0x41, 0x0f, 0xb7, 0xcb});  // movzx ecx, r11w
  code.prepare_jump(7);
  code.jump_through({.index = rcx, .scale = 8, .displacement = address_of(&table_of(table, mode))});
}

void emit_return_pad(Assembler& code, std::uint64_t address, Mode mode) {
  emit_comparison(code, address, [&] { emit_search(code, Lookup::jump, mode); });
  emit_restoring(code);
}

std::uint64_t emit_entry(Assembler& code, std::uint64_t address, Lookup table) {
  code.align(8);
  const std::uint64_t link = code.here();
  code.value<std::uint64_t>(0);
  emit_comparison(code, address, [&] { code.jump_through(absolute(link)); });
  if (*change_count != 0) {
    code.instruction({0x8b}, rcx, {.displacement = address_of(change_count)}, false);
    code.load(r11, slot(GS_CHANGES_SEEN));
    code.instruction({0x8d}, rcx, {.base = rcx, .index = r11}, false);  // lea ecx
    std::uint8_t* seen = code.short_branch(Assembler::jrcxz);
    code.load_constant(r11, address);
    code.jump_far(address_of(rafter_jump_miss));
    code.land(seen);
  }
  emit_python_checks(code, address, table);
  emit_restoring(code);
  return link + 8;
}

void insert(Lookup table, Mode mode, std::uint64_t address, std::uint64_t entry) {
  link_of(entry) = head_of(table, mode, address);
  std::atomic_ref(head_of(table, mode, address)).store(entry);
}

void remove(Lookup table, Mode mode, std::uint64_t address, std::uint64_t entry) {
  std::uint64_t* link = &head_of(table, mode, address);
  while (*link != entry) link = &link_of(*link);
  std::atomic_ref(*link).store(link_of(entry));
}

}  // namespace rafter::runtime::lookup
