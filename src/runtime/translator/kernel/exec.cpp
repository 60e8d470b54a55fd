#include <cerrno>
#include <map>

#include "runtime/translator/clock/lifetime.h"
#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/errands.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/kernel/families.h"
#include "runtime/translator/meeting/meeting.h"
#include "runtime/translator/native/departure.h"
#include "runtime/translator/signals/signals.h"
#include "wire/loader_call.h"

namespace rafter::runtime {
namespace {

using wire::ExecutableKind;

bool read_words(std::uint64_t array, std::vector<std::string>& words) {
  words.clear();
  for (std::uint64_t pointer = 0; array != 0; array += sizeof pointer) {
    if (!copy_in(pointer, array)) return false;
    if (pointer == 0) break;
    const char* word = checked_text(pointer);
    if (word == nullptr) return false;
    words.emplace_back(word);
  }
  return true;
}

// A name that still holds once the descriptor is closed.
std::string path_from(int folder, const char* path) {
  if (folder == AT_FDCWD || *path == '/') return resolve_own_executable(path);
  wire::Path start{};
  const std::string link = "/proc/thread-self/fd/" + std::to_string(folder);
  if (readlink(link.c_str(), start.data(), start.size() - 1) < 0) return "";
  if (access(start.data(), F_OK) != 0 && fcntl(folder, F_GETFD) == 0)
    link.copy((start = {}).data(), link.size());
  return std::string(start.data()) + (*path != '\0' ? "/" : "") + path;
}

// Turns the call into one that starts the loader, and returns the descriptor that it passes on.
// Otherwise the call is left to fail, or to run its program natively, and the result is negative.
int redirect(Call& call) {
  const RuntimeLock lock;
  const bool is_at = call.number == SYS_execveat;
  std::uint64_t* given = call.arguments.data() + (is_at ? 1 : 0);
  const char* name = checked_text(given[0]);
  if (name != nullptr) given[0] = address_of(resolve_own_executable(name));
  if (arena::head().lets_go) return -1;
  // A `vfork` child cannot free them. Natively, it has the thread pointer of its waiting parent.
  static std::map<std::uint64_t, ExecWords> by_thread_pointer;
  ExecWords& words =
      call.thread != nullptr ? call.thread->exec : by_thread_pointer[lock.program_pointer];
  if (name == nullptr || !read_words(given[1], words.arguments) ||
      !read_words(given[2], words.environment))
    return -1;
  const std::string path = path_from(is_at ? static_cast<int>(call.arguments[0]) : AT_FDCWD, name);
  const ExecutableKind kind = wire::kind_of_executable(path.c_str());
  if (kind == ExecutableKind::invalid && !path.ends_with(" (deleted)")) return -1;

  const wire::Settings& settings = arena::settings();
  const bool can_follow = (kind == ExecutableKind::glibc || kind == ExecutableKind::standalone) &&
                          access(settings.loader.data(), X_OK) == 0;
  const int descriptor = can_follow ? open(settings.arena_path.data(), O_RDWR) : -1;
  if (descriptor < 0) {
    arena::note_refusal(wire::Refusal::child_not_followed, path);
    return -1;
  }
  wire::prepare_loader_call(path, descriptor, words.arguments, words.environment);
  words.pointers.clear();
  for (std::vector<std::string>* list : {&words.arguments, &words.environment}) {
    for (std::string& word : *list) words.pointers.push_back(word.data());
    words.pointers.push_back(nullptr);
  }
  call.number = SYS_execve;
  call.arguments = {address_of(settings.loader.data()), address_of(words.pointers.data()),
                    address_of(&words.pointers[words.arguments.size() + 1])};
  return descriptor;
}

long exec_natively(Call& call) {
  // No handler of the program's may run while the lock is held.
  const SignalSet mask = set_mask(all_signals);
  const int descriptor = redirect(call);
  set_mask(mask);
  const long error = call.make();
  if (descriptor >= 0) system_call(SYS_close, descriptor);
  return error;
}

}  // namespace

Result exec_call(Call& call) {
  if (call.number != SYS_execve && call.number != SYS_execveat) return std::nullopt;
  if (call.thread == nullptr) return exec_natively(call);
  Thread& thread = *call.thread;
  if (errands::is_attached) {
    if (thread.borrows_process) depart_from_system_call(thread, call.next - system_call_length);
    errands::give_up(wire::Refusal::runs_another_program);
    return SYSTEM_CALL_NOT_MADE;
  }
  const int descriptor = redirect(call);
  retire(thread);
  if (!thread.borrows_process) arena::process().leaving = true;
  const long error = call.wait();
  if (descriptor >= 0) system_call(SYS_close, descriptor);
  if (!meeting::has_left(thread)) adopt(thread);
  return error;
}

}  // namespace rafter::runtime
