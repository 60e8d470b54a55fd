#include "runtime/translator/x86/induction.h"

namespace rafter::runtime {
namespace {

bool fits(std::int64_t value) { return value > INT32_MIN / 2 && value < INT32_MAX / 2; }

}  // namespace

std::optional<std::int64_t> constant_added(const Step& step) {
  const ZydisDecodedOperand* operands = step.instruction.operand;
  if (!step.known || operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER || operands[0].size < 32)
    return {};
  const ZydisMnemonic mnemonic = step.instruction.mnemonic();
  if (mnemonic == ZYDIS_MNEMONIC_INC) return 1;
  if (mnemonic == ZYDIS_MNEMONIC_DEC) return -1;
  if ((mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
      operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    const std::int64_t constant = static_cast<std::int32_t>(operands[1].imm.value.s);
    return mnemonic == ZYDIS_MNEMONIC_ADD ? constant : -constant;
  }
  if (mnemonic == ZYDIS_MNEMONIC_LEA && operands[1].mem.index == ZYDIS_REGISTER_NONE &&
      register_of(operands[1].mem.base) == register_of(operands[0].reg.value)) {
    return operands[1].mem.disp.value;
  }
  return {};
}

Induction::Induction(std::span<const Step> loop) : loop_(loop), per_trip_(after(loop)) {}

Induction::Offsets Induction::after(std::span<const Step> steps) {
  Offsets offsets;
  offsets.fill(0);
  for (const Step& step : steps) {
    const std::optional<std::int64_t> added = constant_added(step);
    for (std::size_t name = 0; name < no_register; ++name) {
      std::optional<std::int64_t>& offset = offsets[name];
      if ((step.use.written >> name & 1) != 0)
        offset = offset && added ? *offset + *added : std::optional<std::int64_t>();
    }
  }
  return offsets;
}

std::optional<std::int32_t> Induction::from_top(const Step& step, Memory& memory) const {
  if (memory.narrow || !per_trip_[memory.base] || !per_trip_[memory.index]) return {};
  const auto moved = [&](const Offsets& offsets) {
    return offsets[memory.base].value_or(0) + memory.scale * offsets[memory.index].value_or(0);
  };
  const std::int64_t stride = moved(per_trip_);
  const std::int64_t displacement =
      static_cast<std::int64_t>(memory.displacement) + moved(after({loop_.data(), &step}));
  if (!fits(stride) || !fits(displacement)) return {};
  memory.displacement = displacement;
  return stride;
}

}  // namespace rafter::runtime
