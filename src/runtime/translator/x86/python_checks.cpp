#include "runtime/translator/x86/python_checks.h"

#include "runtime/translator/code/python_code.h"
#include "runtime/translator/x86/output.h"

namespace rafter::runtime {

void emit_python_checks(Assembler& code, std::uint64_t address, Lookup table) {
  using python::Watch;
  constexpr int short_branch = 0x70;
  constexpr int compare = 0x3b;
  if (!python_code::is_followed() || python_code::is_interpreter(address)) return;
  const bool is_extension = python_code::is_extension(address);
  if (!is_extension && table != Lookup::call) return;

  // Hand-written code may pass even a callee something in the flags.
  code.save_flags();
  code.load_constant(rcx, address_of(&python_code::changes));
  code.load(rcx, at(rcx));
  code.instruction({compare}, rcx, slot(GS_PYTHON_SEEN));
  std::vector<std::uint8_t*> failures;
  int fails = Assembler::not_equal;
  for (std::size_t index = 0; is_extension && index < python::Watches().size(); ++index) {
    failures.push_back(code.short_branch(short_branch | std::exchange(fails, Assembler::above)));
    const std::size_t watch = offsetof(ThreadState, watches) + index * sizeof(Watch);
    if (index == 0) code.load(r11, slot(GS_THREAD));
    code.load(rcx, at(r11, watch + offsetof(Watch, word)));
    code.load(rcx, at(rcx));
    code.instruction({0x2b}, rcx, at(r11, watch + offsetof(Watch, low)));  // sub
    code.instruction({compare}, rcx, at(r11, watch + offsetof(Watch, span)));
  }
  std::uint8_t* passes = code.short_branch(short_branch | (fails ^ 1));
  for (std::uint8_t* failure : failures) code.land(failure);
  code.restore_flags();
  Exit& exit = Output::leave(code, {.kind = Exit::Kind::hook,
                                    .hook = is_extension ? Hook::python_call : Hook::python_change,
                                    .target = address});
  exit.code = code.here();
  code.save_flags();
  code.land(passes);
  code.restore_flags();
}

}  // namespace rafter::runtime
