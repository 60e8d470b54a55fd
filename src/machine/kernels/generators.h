// What the generators of each architecture share.
#pragma once

#include <asmjit/core.h>

#include "machine/kernels/kernels.h"

namespace rafter::machine {

inline constexpr int instructions_per_iteration = 48;  // of a compute kernel
inline constexpr int steps_per_iteration = 16;         // of a stream kernel

// One way to execute a class of arithmetic.
struct Recipe {
  InstructionClass instructions;
  int add_every = 0;  // for fma_and_add: one instruction in this many is an add

  Operation operation_at(int index) const {
    if (add_every == 0) return instructions.operation;
    return index % add_every == 0 ? Operation::add : Operation::fma;
  }
};

// Eight bytes of elements near 1.23. Their mantissas are full, which dividers take no short cut on.
std::uint64_t operand_bits(Precision precision);

// Collects an assembler's output, and throws on an instruction that it cannot encode.
class CodeBuilder : asmjit::ErrorHandler {
 public:
  explicit CodeBuilder(asmjit::Arch architecture);

  asmjit::CodeHolder* holder() { return &holder_; }
  Code finish() const;

 private:
  void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* origin) override;

  asmjit::CodeHolder holder_;
};

Code x86_compute(const Features& features, const Recipe& recipe);
Code x86_stream(const Features& features, const Pattern& pattern);
Code aarch64_compute(const Recipe& recipe);
Code aarch64_stream(const Pattern& pattern);

}  // namespace rafter::machine
