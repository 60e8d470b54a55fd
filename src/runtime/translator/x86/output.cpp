#include "runtime/translator/x86/output.h"

namespace rafter::runtime {

void Output::add_site(std::uint64_t address, Site::Kind kind, wire::CounterId units) {
  Site& site = trace.sites.emplace_back(state);
  site.code_offset = code.here() - trace.entry;
  site.offset = address - trace.start;
  const bool would_repeat_hook = has_entry_hook && site.offset == 0 && kind == Site::Kind::clean;
  site.kind = would_repeat_hook ? Site::Kind::faults_only : kind;
  site.own_bytes = std::min<std::uint64_t>(code.here() - copied_until, UINT8_MAX);
  site.units = units;
}

void Output::add_note(const Step& step, wire::Note::Kind kind, wire::CounterId counter) {
  notes.push_back(
      {kind, static_cast<std::uint16_t>(step.address - block->steps.front().address), counter});
}

Exit& Output::leave(Assembler& stream, const Exit& exit) {
  const bool is_marker =
      exit.hook == Hook::swab || exit.hook == Hook::likwid_start || exit.hook == Hook::likwid_stop;
  const std::uint32_t number = exits.add(exit);
  exits[number].stub = stream.here();
  stream.store_constant(slot(GS_EXIT), static_cast<std::int32_t>(number), false);
  stream.jump_through(slot(is_marker ? GS_ENTER_CALLED : GS_ENTER));
  return exits[number];
}

void Output::exit_to(Assembler& stream, std::uint64_t target, int condition) {
  Exit& exit =
      leave(region.cold, {.kind = Exit::Kind::branch, .mode = trace.mode, .target = target});
  exit.code = condition < 0 ? stream.jump(exit.stub) : stream.branch(condition, exit.stub);
}

Register borrow(isa::RegisterSet& taken) {
  for (const int number : {11, 10, 9, 8, 7, 6, 2, 1, 15, 14, 3, 13, 12, 0, 5}) {
    if ((taken >> number & 1) != 0) continue;
    taken |= isa::RegisterSet{1} << number;
    return static_cast<Register>(number);
  }
  return no_register;
}

}  // namespace rafter::runtime
