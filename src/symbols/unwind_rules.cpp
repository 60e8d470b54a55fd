#include "symbols/unwind_rules.h"

#include <dwarf.h>

#include <span>

namespace rafter::symbols {
namespace {

using Value = std::optional<std::uint64_t>;

Value combine(std::uint8_t operation, std::uint64_t left, std::uint64_t right) {
  switch (operation) {
    case DW_OP_plus:
      return left + right;
    case DW_OP_minus:
      return left - right;
    case DW_OP_mul:
      return left * right;
    case DW_OP_and:
      return left & right;
    case DW_OP_shl:
      return left << (right % 64);
    case DW_OP_ge:
      return static_cast<std::int64_t>(left) >= static_cast<std::int64_t>(right);
    default:
      return std::nullopt;
  }
}

// Knows what compilers, linkers and glibc's assembly put in call frame information.
Value evaluate(std::span<const UnwindRules::Step> expression, const Registers& registers,
               Value frame_address, const ReadWord& read) {
  std::array<std::uint64_t, 8> stack{};
  std::size_t depth = 0;
  const auto offset_from = [&](std::uint64_t number, std::uint64_t offset) -> Value {
    if (number >= registers.size() || !registers[number]) return std::nullopt;
    return *registers[number] + offset;
  };
  for (const auto& [operation, first, second] : expression) {
    Value value;
    if (operation == DW_OP_call_frame_cfa) {
      value = frame_address;
    } else if (operation == DW_OP_bregx) {
      value = offset_from(first, second);
    } else if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
      value = offset_from(operation - DW_OP_breg0, first);
    } else if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
      value = operation - DW_OP_lit0;
    } else if (operation >= DW_OP_const1u && operation <= DW_OP_consts) {
      value = first;
    } else if (operation == DW_OP_plus_uconst && depth >= 1) {
      value = stack[--depth] + first;
    } else if (operation == DW_OP_deref && depth >= 1) {
      value = read(stack[--depth]);
    } else if (depth >= 2) {
      depth -= 2;
      value = combine(operation, stack[depth], stack[depth + 1]);
    }
    if (!value || depth == stack.size()) return std::nullopt;
    stack[depth++] = *value;
  }
  return depth == 0 ? Value() : stack[depth - 1];
}

}  // namespace

std::optional<std::uint64_t> UnwindRules::frame_at(const Registers& registers,
                                                   const ReadWord& read) const {
  return evaluate(frame_address, registers, std::nullopt, read);
}

std::optional<Registers> UnwindRules::caller(const Registers& registers,
                                             const ReadWord& read) const {
  const Value frame = frame_at(registers, read);
  if (outermost || !frame) return std::nullopt;
  Registers result = registers;
  result[stack_pointer] = frame;
  result[program_counter].reset();
  for (const Rule& rule : changed) {
    result[rule.number] = evaluate(rule.expression, registers, frame, read);
  }
  if (!result[return_address]) return std::nullopt;
  // Pointer authentication signs a return address in its top bits.
  result[program_counter] = *result[return_address] & 0xffff'ffff'ffff;
  return result;
}

}  // namespace rafter::symbols
