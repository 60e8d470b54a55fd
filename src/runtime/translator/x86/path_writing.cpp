#include "runtime/translator/x86/path_writing.h"

#include "wire/paths.h"

namespace rafter::runtime {
namespace {

// `compute` puts the word in rax, from the program's registers.
void append_word(Assembler& code, const auto& compute) {
  code.store(slot(GS_RAX), rax);
  code.store(slot(GS_RDX), rdx);
  compute();
  code.load(rdx, slot(GS_PATH));
  code.store(at(rdx), rax);
  code.lea(rdx, at(rdx, 8));
  code.store(slot(GS_PATH), rdx);
  code.load(rdx, slot(GS_RDX));
  code.load(rax, slot(GS_RAX));
}

// The path is full when the third byte of its pointer comes round to zero.
void check_path(Assembler& code) {
  code.store(slot(GS_RAX), rcx);
  code.instruction({0x0f, 0xb6}, rcx, slot(GS_PATH + 2), false);  // movzx
  std::uint8_t* is_full = code.short_branch(Assembler::jrcxz);
  code.load(rcx, slot(GS_RAX));
  std::uint8_t* has_room = code.short_branch(0xeb);
  code.land(is_full);
  code.load(rcx, slot(GS_RAX));
  Exit& exit = Output::leave(code, {.kind = Exit::Kind::path_full});
  code.land(has_room);
  exit.code = code.here();
}

}  // namespace

void write_path(Output& out, const Step& step) {
  Assembler& code = out.code;
  if (&step == &out.block->steps.front()) {
    check_path(code);
    out.add_site(step.address);  // so that a thread whose path is full stops at once
    const wire::PathBlock block{step.address, out.block->steps.back().next() - step.address};
    append_word(code, [&] { code.load_constant(rax, block.word()); });
  }
  if (!step.known) return;
  for (const ZydisDecodedOperand& operand : step.instruction.operands()) {
    if (!isa::x86::reaches_memory(step.instruction, operand)) continue;
    Memory memory = memory_of(step.instruction, operand, step.next());
    memory.segment = 0;
    const bool pushes = memory.base == rsp && operand.actions == ZYDIS_OPERAND_ACTION_WRITE &&
                        operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    if (pushes) memory.displacement -= 8;
    append_word(code, [&] {
      const bool is_fixed =
          memory.relative || (memory.base == no_register && memory.index == no_register);
      is_fixed ? code.load_constant(rax, memory.displacement & ~wire::PathBlock::mark)
               : code.lea(rax, memory);
    });
  }
}

}  // namespace rafter::runtime
