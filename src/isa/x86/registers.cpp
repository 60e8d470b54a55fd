#include "isa/x86/registers.h"

namespace rafter::isa::x86 {

RegisterSet set_of(ZydisRegister name) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15) {
    return RegisterSet{1} << (whole - ZYDIS_REGISTER_RAX);
  }
  if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31) {
    return RegisterSet{1} << (first_vector_register + whole - ZYDIS_REGISTER_ZMM0);
  }
  return 0;
}

RegisterUse register_use(const Decoded& instruction) {
  RegisterUse use;
  if (instruction.mnemonic() == ZYDIS_MNEMONIC_NOP) return use;
  for (const ZydisDecodedOperand& operand : instruction.operands()) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      use.addressing |= set_of(operand.mem.base) | set_of(operand.mem.index);
    } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const RegisterSet set = set_of(operand.reg.value);
      const bool whole = operand.actions == ZYDIS_OPERAND_ACTION_WRITE && operand.size >= 32;
      if (!whole) use.read |= set;
      if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) use.written |= set;
    }
  }
  use.read |= use.addressing;
  return use;
}

}  // namespace rafter::isa::x86
