#include "runtime/translator/native/diversions.h"

#include <sys/mman.h>

#include <algorithm>

#include "isa/x86/registers.h"
#include "runtime/translator/code/code_map.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/native/sampler.h"
#include "runtime/translator/x86/regions.h"

namespace rafter::runtime {
namespace {

constexpr std::uint64_t jump_bytes = 5;
constexpr std::uint64_t skipped_red_zone = 128;
constexpr std::string_view system_call_bytes = "\x0f\x05";
constexpr std::uint64_t farthest_number = 40;  // bytes before its system call
constexpr std::array<std::uint32_t, 11> diverted{
    SYS_readlink, SYS_readlinkat,      SYS_open,        SYS_openat,
    SYS_stat,     SYS_newfstatat,      SYS_statx,       SYS_execve,
    SYS_execveat, SYS_set_robust_list, SYS_rt_sigaction};

std::uint32_t static_program = 0;

// Copies whole instructions from `begin` until `end` is reached. Returns where they end, or 0 if
// one cannot be moved. With `keeps_number`, only the first may set rax, and none may branch.
std::uint64_t displace(Assembler& code, std::uint64_t begin, std::uint64_t end, bool keeps_number) {
  std::uint64_t at = begin;
  for (isa::x86::Decoded instruction; at < end; at += instruction.info.length) {
    const ZydisDecodedInstruction& info = instruction.info;
    std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
    if (!copy_in(bytes, at) || !isa::x86::decode(bytes, instruction)) return 0;
    if (keeps_number && at != begin &&
        (isa::x86::register_use(instruction).written & 1U << rax) != 0)
      return 0;
    if (instruction.flow() == isa::Flow::branch && !keeps_number && (info.opcode & 0xf0) != 0xe0) {
      code.fixed_branch(info.opcode & 15, instruction.target(at));
      continue;
    }
    if (instruction.flow() != isa::Flow::next) return 0;
    const auto moved = static_cast<std::int32_t>(info.raw.disp.value + at - code.here());
    std::uint8_t* copy = code.copy(std::span(bytes).first(info.length));
    if ((info.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0)
      std::memcpy(copy + info.raw.disp.offset, &moved, sizeof moved);
  }
  return at;
}

void write_jump(std::uint64_t from, std::uint64_t to) {
  const auto mapping = code_map::mapping_from(from);
  void* first_page = pointer_to<void>(page_floor(from));
  const std::uint64_t size = from + jump_bytes - page_floor(from);
  if (!mapping || mapping->shared ||
      mprotect(first_page, size, mapping->protection | PROT_WRITE) != 0)
    return;
  Assembler code(from);
  code.bytes({0xe9});
  code.value<std::uint32_t>(to - (from + jump_bytes));
  mprotect(first_page, size, mapping->protection);
}

// `number` is a `mov eax` that lies shortly before `call`.
void divert_system_call(std::uint64_t number, std::uint64_t call) {
  Assembler& code = regions::near(number).cold;
  const std::uint64_t stub = code.here();
  if (!code.reaches(number) || displace(code, number, call, true) != call) return;
  code.lea(rsp, at(rsp, -skipped_red_zone));
  code.load_constant(r11, address_of(rafter_native_call));
  code.instruction({0xff}, 2, r11, false);  // call
  code.lea(rsp, at(rsp, skipped_red_zone));
  std::uint8_t* is_to_be_made = code.short_branch(Assembler::jrcxz);
  code.jump(call + system_call_bytes.size());
  code.land(is_to_be_made);
  code.jump(call);
  write_jump(number, stub);
}

void divert_system_calls_in(std::string_view text) {
  for (std::size_t call = farthest_number;
       (call = text.find(system_call_bytes, call + 1)) != text.npos;) {
    for (std::size_t at = call - jump_bytes; at > call - farthest_number; --at) {
      std::uint32_t number = 0;
      std::memcpy(&number, &text[at + 1], sizeof number);
      const bool is_for_r8 = (text[at - 1] & 0xf1) == 0x41;
      if (text[at] != '\xb8' || is_for_r8 || std::ranges::find(diverted, number) == diverted.end())
        continue;
      divert_system_call(address_of(&text[at]), address_of(&text[call]));
      break;
    }
  }
}

void divert_marker(std::uint64_t entry, Hook hook) {
  const auto is_in_the_way = [&](const Thread* thread) {
    return thread->in_use && thread->stands_at - entry - 1 < jump_bytes - 1;
  };
  Assembler& code = regions::near(entry).cold;
  const std::uint64_t stub = code.here();
  if (!code.reaches(entry) || std::ranges::any_of(all_threads(), is_in_the_way)) return;
  code.bytes({0x57, 0x56, 0x52});  // push rdi, rsi, rdx
  if (hook != Hook::swab)
    code.load_constant(rdx, hook == Hook::likwid_start ? wire::begin_marker : wire::end_marker);
  code.load_constant(rax, address_of(native_sampler::mark));
  code.bytes({0xff, 0xd0, 0x5a, 0x5e, 0x5f});  // call rax; pop rdx, rsi, rdi
  const std::uint64_t rest = displace(code, entry, entry + jump_bytes, false);
  if (rest == 0) return;
  code.jump(rest);
  write_jump(entry, stub);
}

bool is_c_library(std::uint32_t module) {
  std::string_view name = code_map::path_of(module);
  name.remove_prefix(name.rfind('/') + 1);
  return module != 0 &&
         (module == static_program ||
          std::ranges::any_of(std::array{"libc.so", "libc-", "libpthread", "ld-"},
                              [&](const char* start) { return name.starts_with(start); }));
}

}  // namespace

void note_static_program(std::uint64_t entry) {
  static_program = code_map::mapping_from(entry).value_or(code_map::Mapping()).module;
}

void divert_system_calls_and_markers() {
  for (const auto& [begin, mapping] : code_map::all()) {
    if ((mapping.protection & PROT_EXEC) != 0 && is_c_library(mapping.module))
      divert_system_calls_in({pointer_to<char>(begin), mapping.end - begin});
  }
  for (const auto& [entry, hook] : hooks::of_regions()) {
    if (hook == Hook::swab || hook == Hook::likwid_start || hook == Hook::likwid_stop)
      divert_marker(entry, hook);
  }
}

}  // namespace rafter::runtime
