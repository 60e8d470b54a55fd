#include "runtime/translator/x86/copying.h"

#include "runtime/translator/x86/path_writing.h"

namespace rafter::runtime {
namespace {

// One that can stand for %rip in the instruction's ModRM byte, with no change to its prefixes.
Register spare_base(const Step& step) {
  const ZydisDecodedInstruction& info = step.instruction.info;
  bool extended = info.raw.rex.B != 0;
  if (info.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX) extended = info.raw.vex.B == 0;
  if (info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) extended = info.raw.evex.B == 0;
  if (info.encoding == ZYDIS_INSTRUCTION_ENCODING_XOP) extended = info.raw.xop.B == 0;
  isa::RegisterSet taken = step.touched() | (extended ? 0x10ff : 0xff00);
  return borrow(taken);
}

void copy_instruction(Output& out, const Step& step, Site::Kind kind, wire::CounterId units) {
  Assembler& code = out.code;
  const int at = step.rip_displacement_at;
  std::int32_t displacement = 0;
  if (at != 0) std::memcpy(&displacement, &step.bytes[at], sizeof displacement);
  const std::uint64_t operand = step.next() + displacement;
  const Register far = at != 0 && !code.reaches(operand) ? spare_base(step) : no_register;
  if (far != no_register) {
    code.store(slot(GS_FAR), far);
    code.load_constant(far, operand);
  }
  out.state.borrowed.far = far;
  out.add_site(step.address, kind, units);
  out.state.borrowed.far = no_register;
  std::uint8_t* copied = code.copy(step.bytes);
  out.copied_until = code.here();
  if (at == 0) return;
  displacement = far != no_register ? 0 : static_cast<std::int32_t>(operand - code.here());
  std::memcpy(copied + at, &displacement, sizeof displacement);
  if (far == no_register) return;
  copied[at - 1] = 0x80 | (copied[at - 1] & 0x38) | (far & 7);
  code.load(far, slot(GS_FAR));
}

}  // namespace

void record_step(Output& out, const Step& step, Recorder& recorder) {
  // A thread that is summoned stops here, and not after the whole string has been recorded.
  if (step.cost.unit == isa::Unit::repetition) out.add_site(step.address);
  recorder.before(step);
  if (out.trace.mode == Mode::following) write_path(out, step);
}

void emit_step(Output& out, const Step& step, UnitCounter& unit_counter) {
  const wire::CounterId units = unit_counter.before(out, step);
  const Step& last = out.block->steps.back();
  if (&step + 1 == &last && last.flow == isa::Flow::branch)
    out.code.prepare_jump(step.bytes.size() +
                          (out.block->loops && out.block->copies == 1 ? last.bytes.size() : 6));
  Site::Kind kind = units == 0 ? Site::Kind::clean : Site::Kind::faults_only;
  if (step.cost.unit == isa::Unit::repetition) kind = Site::Kind::repeating;
  copy_instruction(out, step, kind, units);
  unit_counter.after(out, step, units);
}

}  // namespace rafter::runtime
