#include <asmjit/arm/a64assembler.h>

#include <array>

#include "machine/kernels/generators.h"
#include "machine/kernels/sve.h"

namespace rafter::machine {
namespace {

using namespace asmjit::a64;
using asmjit::Label;

// The vector registers that a callee need not preserve are 0 to 7 and 16 to 31.
constexpr int scratch_registers = 24;
VecV scratch(int number) { return VecV(number < 8 ? number : number + 8); }

Vec shaped(const VecV& whole, Precision precision, int bits) {
  switch (precision) {
    case Precision::fp64:
      return bits == 0 ? Vec(whole.d()) : Vec(whole.d2());
    case Precision::fp32:
      return bits == 0 ? Vec(whole.s()) : Vec(whole.s4());
    case Precision::int8:
      return whole.b16();
    default:
      return bits == 0 ? Vec(whole.h()) : Vec(whole.h8());
  }
}

// Fills x9 and every scratch vector.
void load_operands(Assembler& a, Precision precision, int bits) {
  a.mov(x9, operand_bits(precision));
  if (bits > 128) a.embedUInt32(sve::all_lanes_on);
  for (int number = 0; number < scratch_registers; ++number) {
    bits > 128 ? a.embedUInt32(sve::duplicate(scratch(number).id(), x9.id()))
               : a.dup(scratch(number).d2(), x9);
  }
}

void arithmetic(Assembler& a, const InstructionClass& kind, int number) {
  if (kind.bits > 128) {
    for (const std::uint32_t word :
         sve::arithmetic(kind, scratch(number).id(), scratch(scratch_registers - 1).id()))
      a.embedUInt32(word);
    return;
  }
  const Vec result = shaped(scratch(number), kind.precision, kind.bits);
  const Vec source = shaped(scratch(scratch_registers - 1), kind.precision, kind.bits);
  switch (kind.operation) {
    case Operation::add:
      a.fadd(result, source, source);
      break;
    case Operation::multiply:
      a.fmul(result, source, source);
      break;
    case Operation::divide:
      a.fdiv(result, source, source);
      break;
    case Operation::square_root:
      a.fsqrt(result, source);
      break;
    case Operation::dot:
      a.emit(kind.precision == Precision::bf16 ? Inst::kIdBfdot_v : Inst::kIdSdot_v,
             scratch(number).s4(), source, source);
      break;
    default:
      kind.bits == 0 ? a.fmadd(result, source, source, result) : a.fmla(result, source, source);
  }
}

void access(Assembler& a, int bits, char use, const Mem& place, int number) {
  const bool reads = use == 'r';
  const Gp word = reads ? w10 : w9;
  if (bits > 128) {
    a.embedUInt32(
        sve::access(reads, scratch(number).id(), place.baseId(), 8 * place.offsetLo32() / bits));
  } else if (bits == 128) {
    a.emit(reads ? Inst::kIdLdr_v : Inst::kIdStr_v, scratch(number).q(), place);
  } else if (bits >= 32) {
    a.emit(reads ? Inst::kIdLdr : Inst::kIdStr, bits == 64 ? Gp(word.x()) : word, place);
  } else if (bits == 16) {
    a.emit(reads ? Inst::kIdLdrh : Inst::kIdStrh, word, place);
  } else {
    a.emit(reads ? Inst::kIdLdrb : Inst::kIdStrb, word, place);
  }
}

}  // namespace

Code aarch64_compute(const Recipe& recipe) {
  CodeBuilder builder(asmjit::Arch::kAArch64);
  Assembler a(builder.holder());
  InstructionClass kind = recipe.instructions;
  load_operands(a, kind.precision, kind.bits);
  const Label start = a.newLabel();
  a.bind(start);
  for (int index = 0; index < instructions_per_iteration; ++index) {
    kind.operation = recipe.operation_at(index);
    arithmetic(a, kind, index % 16);
  }
  a.subs(x0, x0, 1);
  a.b_ne(start);
  a.ret(x30);
  return builder.finish();
}

Code aarch64_stream(const Pattern& pattern) {
  CodeBuilder builder(asmjit::Arch::kAArch64);
  Assembler a(builder.holder());
  const std::array<Gp, 4> cursors = {x4, x5, x6, x7};
  load_operands(a, Precision::fp64, pattern.bits);
  a.add(x2, x2, x0);

  const Label repeat = a.newLabel();
  const Label start = a.newLabel();
  a.bind(repeat);
  a.mov(x4, x0);
  for (std::size_t array = 1; array < pattern.arrays.size(); ++array) {
    a.add(cursors.at(array), cursors.at(array - 1), x1);
  }
  a.bind(start);
  for (int step = 0; step < steps_per_iteration; ++step) {
    for (std::size_t array = 0; array < pattern.arrays.size(); ++array) {
      const Mem place = ptr(cursors.at(array), step * pattern.step_bytes());
      const char use = pattern.arrays[array];
      if (use == 'u') access(a, pattern.bits, 'r', place, step);
      if (use != 's') {
        access(a, pattern.bits, use, place, step);
      } else if (pattern.bits > 128) {
        a.add(x11, cursors.at(array), place.offsetLo32());
        a.embedUInt32(sve::streaming_store(scratch(step).id(), x11.id()));
      } else if (step % 2 == 0) {
        // NEON's stores that pass the caches exist only for pairs of registers.
        a.stnp(scratch(step).q(), scratch(step + 1).q(), place);
      }
    }
  }
  for (std::size_t array = 0; array < pattern.arrays.size(); ++array) {
    a.add(cursors.at(array), cursors.at(array), steps_per_iteration * pattern.step_bytes());
  }
  a.cmp(x4, x2);
  a.b_lo(start);
  a.subs(x3, x3, 1);
  a.b_ne(repeat);
  a.ret(x30);
  return builder.finish();
}

}  // namespace rafter::machine
