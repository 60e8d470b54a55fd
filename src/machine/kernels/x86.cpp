#include <asmjit/x86.h>

#include <array>
#include <string>

#include "machine/kernels/generators.h"

namespace rafter::machine {
namespace {

using namespace asmjit::x86;
using asmjit::Label;

Vec vector(int bits, int number) {
  if (bits == 512) return zmm(number);
  if (bits == 256) return ymm(number);
  return xmm(number);
}

asmjit::InstId instruction(const std::string& name) {
  return asmjit::InstAPI::stringToInstId(asmjit::Arch::kX64, name.data(), name.size());
}

// Leaves the upper halves clean for the SSE code that follows, then lays out 64 bytes of operands.
void finish(Assembler& a, const Features& features, const Label& operands, Precision precision) {
  if (features.vector_bits > 128) a.vzeroupper();
  a.ret();
  a.align(asmjit::AlignMode::kZero, 64);
  a.bind(operands);
  a.embedUInt64(operand_bits(precision), 8);
}

void load_operands(Assembler& a, const Features& features, const Label& operands, int bits,
                   int registers) {
  for (int number = 0; number < registers; ++number) {
    a.emit(features.vector_bits > 128 ? Inst::kIdVmovups : Inst::kIdMovups, vector(bits, number),
           ptr(operands));
  }
}

Label loop_start(Assembler& a) {
  const Label start = a.newLabel();
  a.align(asmjit::AlignMode::kCode, 64);
  a.bind(start);
  return start;
}

template <class Emit>
void compute_loop(Assembler& a, Emit emit_instruction) {
  const Label start = loop_start(a);
  for (int index = 0; index < instructions_per_iteration; ++index) emit_instruction(index);
  a.sub(rdi, 1);
  a.jnz(start);
}

// Adds and multiplies accumulate a 1 into the seven registers below it. Divides and square roots
// start from a copy each time, as repeating them would reach a trivial value.
void x87_loop(Assembler& a, Operation operation) {
  const bool accumulates = operation == Operation::add || operation == Operation::multiply;
  for (int pushed = 0; pushed < 7; ++pushed) pushed % 2 == 0 ? a.fldpi() : a.fldl2e();
  if (accumulates) a.fld1();
  compute_loop(a, [&](int index) {
    if (accumulates) {
      a.emit(operation == Operation::add ? Inst::kIdFadd : Inst::kIdFmul, st(1 + index % 7), st0);
    } else {
      a.fld(st0);
      operation == Operation::divide ? a.fdiv(st0, st2) : a.fsqrt();
      a.fstp(st0);
    }
  });
  for (int left = accumulates ? 8 : 7; left > 0; --left) a.fstp(st0);
}

// Embeds the configuration of eight tiles of 16 rows of 64 bytes at `configuration`.
void embed_tile_configuration(Assembler& a, const Label& configuration) {
  a.bind(configuration);
  a.embedUInt8(1);  // the palette
  a.embedUInt8(0, 15);
  a.embedUInt16(64, 8);
  a.embedUInt16(0, 8);
  a.embedUInt8(16, 8);
  a.embedUInt8(0, 8);
}

void tile_loop(Assembler& a, Precision precision, const Label& operands,
               const Label& configuration) {
  a.ldtilecfg(ptr(configuration));
  a.lea(rax, ptr(operands));
  a.xor_(ecx, ecx);  // the distance between rows
  for (int number = 0; number < 8; ++number) a.tileloadd(tmm(number), ptr(rax, rcx));
  compute_loop(a, [&](int index) {
    a.emit(precision == Precision::bf16 ? Inst::kIdTdpbf16ps : Inst::kIdTdpbssd, tmm(index % 6),
           tmm6, tmm7);
  });
  a.tilerelease();
}

std::string sse_name(Operation operation, Precision precision, int bits) {
  if (operation == Operation::dot) return precision == Precision::bf16 ? "dpbf16ps" : "pdpbusd";
  if (precision == Precision::int8) return "paddb";
  std::string name = "add";
  if (operation == Operation::multiply) name = "mul";
  if (operation == Operation::fma) name = "fmadd231";
  if (operation == Operation::divide) name = "div";
  if (operation == Operation::square_root) name = "sqrt";
  name += bits == 0 ? 's' : 'p';
  return name + (precision == Precision::fp64 ? 'd' : (precision == Precision::fp32 ? 's' : 'h'));
}

void vector_loop(Assembler& a, const Features& features, const Recipe& recipe,
                 const Label& operands) {
  const InstructionClass& kind = recipe.instructions;
  // Dot products take longest, so they get the extra registers of AVX-512 to hide that in.
  const bool many = features.vector_bits == 512 && kind.operation == Operation::dot;
  const int accumulators = many ? 24 : 12;
  const Vec left = vector(kind.bits, accumulators);
  const Vec right = vector(kind.bits, accumulators + 1);
  const Vec spare = vector(kind.bits, accumulators + 2);
  load_operands(a, features, operands, kind.bits, accumulators + 2);
  int used = 0;
  compute_loop(a, [&](int index) {
    const Operation operation = recipe.operation_at(index);
    const std::string name = sse_name(operation, kind.precision, kind.bits);
    const bool beside_fma = recipe.add_every != 0 && operation == Operation::add;
    const Vec result = beside_fma ? spare : vector(kind.bits, used++ % accumulators);
    if (features.vector_bits == 128) {
      if (operation == Operation::multiply || operation == Operation::divide) {
        a.movaps(result.xmm(), left.xmm());
      }
      a.emit(instruction(name), result, right);
    } else if (operation == Operation::square_root && kind.bits != 0) {
      a.emit(instruction('v' + name), result, right);
    } else {
      // The assembler's default for this one is the AVX-512 encoding.
      if (kind.precision == Precision::int8 && features.vector_bits < 512) a.vex();
      a.emit(instruction('v' + name), result, left, right);
    }
  });
}

// Narrow accesses go through general registers, which have as many ports as vectors or more.
void access(Assembler& a, const Features& features, int bits, char use, Mem place, int number) {
  place.setSize(bits / 8);
  if (bits <= 64) {
    const Gp stored = bits == 8 ? Gp(bl) : (bits == 16 ? Gp(bx) : (bits == 32 ? Gp(ebx) : Gp(rbx)));
    if (use != 'r') {
      a.mov(place, stored);
    } else if (bits < 32) {
      a.movzx(ebp, place);
    } else {
      a.mov(bits == 32 ? Gp(ebp) : Gp(rbp), place);
    }
    return;
  }
  const std::string prefix = features.vector_bits > 128 ? "v" : "";
  if (use == 'r') {
    a.emit(instruction(prefix + "movaps"), vector(bits, number), place);
  } else {
    a.emit(instruction(prefix + (use == 's' ? "movntps" : "movaps")), place, vector(bits, number));
  }
}

}  // namespace

Code x86_compute(const Features& features, const Recipe& recipe) {
  CodeBuilder builder(asmjit::Arch::kX64);
  Assembler a(builder.holder());
  const InstructionClass& kind = recipe.instructions;
  const Label operands = a.newLabel();
  const Label configuration = a.newLabel();
  if (kind.precision == Precision::x87) {
    x87_loop(a, kind.operation);
  } else if (kind.operation == Operation::tile) {
    tile_loop(a, kind.precision, operands, configuration);
  } else {
    vector_loop(a, features, recipe, operands);
  }
  finish(a, features, operands, kind.precision);
  if (kind.operation == Operation::tile) embed_tile_configuration(a, configuration);
  return builder.finish();
}

Code x86_stream(const Features& features, const Pattern& pattern) {
  CodeBuilder builder(asmjit::Arch::kX64);
  Assembler a(builder.holder());
  const std::array<Gp, 4> cursors = {rax, r8, r9, r10};
  const Label operands = a.newLabel();
  a.push(rbx);
  a.push(rbp);
  // Zeros would not do: some processors skip writing them back.
  a.mov(rbx, operand_bits(Precision::fp64));
  load_operands(a, features, operands, pattern.bits, steps_per_iteration);
  a.add(rdx, rdi);

  const Label repeat = a.newLabel();
  a.bind(repeat);
  a.mov(rax, rdi);
  for (std::size_t array = 1; array < pattern.arrays.size(); ++array) {
    a.lea(cursors.at(array), ptr(cursors.at(array - 1), rsi));
  }
  const Label start = loop_start(a);
  for (int step = 0; step < steps_per_iteration; ++step) {
    for (std::size_t array = 0; array < pattern.arrays.size(); ++array) {
      const Mem place = ptr(cursors.at(array), step * pattern.step_bytes());
      const char use = pattern.arrays[array];
      if (use == 'u') access(a, features, pattern.bits, 'r', place, step);
      access(a, features, pattern.bits, use, place, step);
    }
  }
  for (std::size_t array = 0; array < pattern.arrays.size(); ++array) {
    a.add(cursors.at(array), steps_per_iteration * pattern.step_bytes());
  }
  a.cmp(rax, rdx);
  a.jb(start);
  a.sub(rcx, 1);
  a.jnz(repeat);

  a.pop(rbp);
  a.pop(rbx);
  finish(a, features, operands, Precision::fp64);
  return builder.finish();
}

}  // namespace rafter::machine
