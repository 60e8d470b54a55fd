#include "collect/refusals.h"

#include <fmt/format.h>

#include "base/install.h"

namespace rafter::collect {
namespace {

using wire::Refusal;

Warning not_counted(const std::string& reason) {
  return {"not-counted", fmt::format("FLOPs and bytes are unknown, because {}.", reason)};
}

std::string place_of_refusal(const wire::ArenaHead& head) {
  return head.refused_at.front() != '\0' ? head.refused_at.data() : "the program";
}

std::string cause_of(Refusal refusal, const std::string& where) {
  switch (refusal) {
    case Refusal::uses_gs:
      return where + " uses the %gs register, which the translator needs for itself";
    case Refusal::shadow_stack:
      return where + " turns on a shadow stack: run it without one";
    case Refusal::far_transfer:
      return where + " makes a far jump, call or return, which the translator cannot follow";
    case Refusal::unknown_instruction:
      return where +
             " has an instruction that is newer than Rafter's decoder: build it for an older "
             "processor";
    case Refusal::out_of_memory:
      return "the translator could not map memory: raise 'ulimit -v' and 'ulimit -f'";
    case Refusal::too_much_code:
      return "there was no room for more translated code: record a shorter run";
    case Refusal::cannot_load:
      return where + " could not be loaded";
    case Refusal::old_processor:
      return "this processor has no XSAVE instruction";
    case Refusal::thread_is_stuck:
      return "a thread could not be stopped at the start of a window";
    case Refusal::restartable_sequences:
      return where + " has restartable sequences, which would not be atomic in the translator";
    case Refusal::runs_another_program:
      return "it ran another program";
    case Refusal::host_is_silent:
      return "Rafter was suspended";
    default:
      return "it started CUDA, which Rafter does not translate";
  }
}

}  // namespace

std::optional<Warning> why_untranslatable(const launch::Command& command) {
  if (access(injected_file("rafter-loader").c_str(), X_OK) != 0) {
    return not_counted("'lib/rafter/rafter-loader' is missing beside Rafter's 'bin'");
  }
  switch (command.kind) {
    case wire::ExecutableKind::privileged:
      return not_counted(
          "the program is setuid or setgid, and would lose its rights in the translator");
    case wire::ExecutableKind::foreign:
      return not_counted(
          "the program is 32-bit or for another processor, and the translator runs only x86-64");
    case wire::ExecutableKind::unreadable:
      return not_counted("the program's file cannot be read");
    default:
      return std::nullopt;
  }
}

std::string cause_of_refusal(const wire::ArenaHead& head) {
  return cause_of(head.refusal, place_of_refusal(head));
}

std::optional<Warning> why_incomplete(const wire::ArenaHead& head) {
  const std::string where = place_of_refusal(head);
  if (head.refusal == Refusal::none) {
    if (head.processes != 0) return std::nullopt;
    return not_counted("Rafter's loader did not start: check that Zydis is installed");
  }
  if (head.refusal == Refusal::child_not_followed) {
    return Warning{
        "child-not-counted",
        fmt::format("The work of {} is not counted: it is setuid, 32-bit or unreadable, or it was "
                    "started as another user or in another namespace. Record it on its own.",
                    where)};
  }
  return Warning{
      "not-counted",
      fmt::format("Counts are incomplete: the total, and what ran after a process went on "
                  "natively, have times alone. It did so because {}.",
                  cause_of(head.refusal, where))};
}

}  // namespace rafter::collect
