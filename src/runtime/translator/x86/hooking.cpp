#include "runtime/translator/x86/hooking.h"

#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/x86/transfers.h"

namespace rafter::runtime {
namespace {

Exit& leave_for(Assembler& stream, const Output& out, Hook hook) {
  return Output::leave(stream, {.kind = Exit::Kind::hook, .hook = hook, .target = out.trace.start});
}

// Notes the size for the allocator's return, and leaves only for a large block. At a function's
// entry the flags are dead.
void emit_allocator_entry(Output& out, Hook hook) {
  Assembler& code = out.code;
  const Register size = hook == Hook::calloc ? r11 : hook == Hook::realloc ? rsi : rdi;
  if (hook == Hook::calloc) {
    code.store(slot(GS_R11), r11);
    code.instruction({0x8b}, r11, rdi);
    code.instruction({0x0f, 0xaf}, r11, rsi);  // imul
  }
  code.store(slot(GS_BLOCK_SIZE), size);
  code.instruction({0x81}, 7, size);  // cmp
  code.value<std::uint32_t>(wire::largest_small_block);
  if (hook == Hook::calloc) code.load(r11, slot(GS_R11));
  Exit& exit = leave_for(out.region.cold, out, hook);
  code.branch(Assembler::above, exit.stub);
  exit.code = code.here();
}

// Small blocks return here too, and so may any jump, with its flags alive.
void emit_allocator_return(Output& out) {
  Assembler& code = out.code;
  code.store(slot(GS_RCX), rcx);
  code.load(rcx, slot(GS_ALLOCATING));
  std::uint8_t* nothing_to_do = code.short_branch(Assembler::jrcxz);
  code.load(rcx, slot(GS_RCX));
  Exit& exit = leave_for(code, out, Hook::allocator_return);
  code.land(nothing_to_do);
  code.load(rcx, slot(GS_RCX));
  exit.code = code.here();
}

// For a marker the function does nothing, so none of it runs.
void emit_marker(Output& out) {
  static_assert(wire::begin_marker == wire::end_marker + 1);
  Assembler& code = out.code;
  code.lea(rax, at(rdx, -wire::end_marker));
  code.instruction({0x83}, 7, rax);  // cmp
  code.bytes({1});
  std::uint8_t* is_no_marker = code.short_branch(0x70 | Assembler::above);
  Exit& exit = leave_for(code, out, Hook::swab);
  exit.code = code.here();
  emit_own_return(code);
  code.land(is_no_marker);
}

}  // namespace

std::uint64_t function_called_before(std::uint64_t return_address) {
  struct [[gnu::packed]] {
    std::uint8_t opcode;
    std::int32_t distance;
  } call{};
  return copy_in(call, return_address - sizeof call) && call.opcode == 0xe8
             ? return_address + call.distance
             : 0;
}

std::uint64_t stub_called_before(std::uint64_t return_address, std::uint64_t function) {
  const auto target_at = [](std::uint64_t displacement) {
    std::int32_t distance = 0;
    return copy_in(distance, displacement) ? displacement + sizeof distance + distance : 0;
  };
  const std::uint64_t stub = function_called_before(return_address);
  std::array<char, 8> bytes{};
  if (stub == 0 || !copy_in(bytes, stub)) return 0;
  std::string_view code(bytes.data(), bytes.size());
  for (const std::string_view prefix : {"\xf3\x0f\x1e\xfa", "\xf2"}) {  // endbr64; bnd
    if (code.starts_with(prefix)) code.remove_prefix(prefix.size());
  }
  std::uint64_t target = 0;
  if (!code.starts_with("\xff\x25") ||
      !copy_in(target, target_at(stub + bytes.size() - code.size() + 2)) || target != function)
    return 0;
  return stub;
}

void emit_hooks(Output& out) {
  // These may run twice for one call.
  if (const Hook hook = hooks::about_code_at(out.trace.start); hook != Hook::none) {
    Exit& exit = leave_for(out.code, out, hook);
    exit.code = out.code.here();
  }
  for (const bool about_objects : {false, true}) {
    const Hook hook = hooks::at(out.trace.start, about_objects);
    const bool is_entry = hook != Hook::none && hook != Hook::allocator_return &&
                          hook != Hook::function_return && hook != Hook::operator_return;
    out.has_entry_hook = out.has_entry_hook || is_entry;
    if (hook == Hook::swab) {
      emit_marker(out);
    } else if (hook == Hook::malloc || hook == Hook::calloc || hook == Hook::realloc) {
      emit_allocator_entry(out, hook);
    } else if (hook == Hook::allocator_return) {
      emit_allocator_return(out);
    } else if (hook != Hook::none && hook != Hook::free) {
      Exit& exit = leave_for(out.code, out, hook);
      exit.code = out.code.here();
    }
  }
}

}  // namespace rafter::runtime
