#include "collect/sampling/sampler.h"

#include <iterator>
#include <sstream>

#include "launch/family.h"
#include "wire/samples.h"

namespace rafter::collect {
namespace {

constexpr int frame_pointer = 6;  // on x86-64, where the translator runs

// Nothing unless the thread is asleep.
std::optional<CallPath> blocked_path(int thread, const AddressSpace* space,
                                     symbols::Catalog& catalog) {
  // The call's number and arguments, then the stack pointer and the program counter.
  std::istringstream text(launch::read_process_file(thread, "syscall"));
  const std::vector<std::string> words{std::istream_iterator<std::string>(text), {}};
  if (words.size() < 3 || space == nullptr) return std::nullopt;
  wire::Waiting waiting{.program_counter = std::stoull(words.back(), nullptr, 16),
                        .stack_pointer = std::stoull(words[words.size() - 2], nullptr, 16)};
  const std::string top = read_thread_memory(thread, waiting.stack_pointer, 256);
  const std::size_t marked = top.find(
      std::string_view(reinterpret_cast<const char*>(&wire::Waiting::mark), sizeof waiting.marked));
  symbols::Registers registers;
  if (marked != std::string::npos) {
    top.copy(reinterpret_cast<char*>(&waiting), sizeof waiting, marked);
    registers[frame_pointer] = waiting.frame_pointer;
  }
  const std::uint64_t stack_pointer = waiting.stack_pointer;
  registers[symbols::stack_pointer] = stack_pointer;
  registers[symbols::program_counter] = waiting.program_counter;
  CallPath path = unwind(catalog, *space, registers,
                         read_thread_memory(thread, stack_pointer, wire::most_stack_bytes), thread);
  return path.frames.empty() ? std::nullopt : std::optional(std::move(path));
}

}  // namespace

void note_where_blocked(int first_process, Sampler& sampler, symbols::Catalog& catalog,
                        CallPaths& paths, TimeLedger& ledger) {
  const double now = launch::monotonic_seconds();
  const Sample latest = ledger.latest();
  if (paths.selects() && latest.thread != latest.process) {
    if (const auto path = blocked_path(latest.process, sampler.space_of(latest.process), catalog)) {
      ledger.note_first_thread(latest.process, paths.place(*path));
    }
  }
  if (now - latest.time < 0.02) return;
  for (const auto& [process, thread] :
       {std::pair(latest.process, latest.thread), std::pair(first_process, first_process)}) {
    if (!ledger.ranks().of_process(process)) continue;
    if (const auto path = blocked_path(thread, sampler.space_of(process), catalog)) {
      return ledger.note_blocked(now, paths.place(*path));
    }
  }
}

}  // namespace rafter::collect
