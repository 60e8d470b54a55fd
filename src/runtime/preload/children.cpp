// Carries the sampler into every program that this one starts, whatever environment it is given.
#include <alloca.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime/preload/sampler.h"
#include "wire/executable.h"
#include "wire/preload.h"

namespace rafter::runtime::preload {
namespace {

using Strings = char* const*;
using Spawn = decltype(::posix_spawn);

// Looked up at load time, because the loader's lock may not be taken after `vfork`.
struct Originals {
  decltype(::execve)* execve;
  decltype(::execvpe)* execvpe;
  decltype(::posix_spawn)* posix_spawn;
  decltype(::posix_spawnp)* posix_spawnp;
  decltype(::fexecve)* fexecve;
  // Null before glibc 2.39. They give a descriptor in place of the id.
  Spawn* pidfd_spawn;
  Spawn* pidfd_spawnp;
};

const Originals& originals() {
  static Originals found;
  if (found.posix_spawnp == nullptr) {
    found = {next<decltype(::execve)>("execve"),
             next<decltype(::execvpe)>("execvpe"),
             next<decltype(::posix_spawn)>("posix_spawn"),
             next<decltype(::posix_spawnp)>("posix_spawnp"),
             next<decltype(::fexecve)>("fexecve"),
             next<Spawn>("pidfd_spawn"),
             next<Spawn>("pidfd_spawnp")};
    dlerror();  // the program must not find an error that is not its own
  }
  return found;
}

[[gnu::constructor]] void find_originals() { originals(); }

bool host_is_reachable() { return access(start().library.data(), R_OK) == 0; }

// Calls `launch` with `environment`, plus the sampler if the program at `path` can take it.
template <class Launch>
int with_sampler(const char* path, Strings environment, const Launch& launch) {
  if (!host_is_reachable() || wire::kind_of_executable(path) != wire::ExecutableKind::glibc) {
    return launch(environment);
  }
  std::size_t count = 0;
  const char* earlier = nullptr;
  for (; environment != nullptr && environment[count] != nullptr; ++count) {
    const std::string_view entry = environment[count];
    if (entry.starts_with(wire::mailbox_prefix)) return launch(environment);
    if (earlier == nullptr && entry.starts_with(wire::preload_prefix)) earlier = entry.data();
  }
  const HostPaths& paths = start();
  auto* preload = static_cast<char*>(alloca(128 + (earlier != nullptr ? std::strlen(earlier) : 0)));
  char* end = stpcpy(stpcpy(preload, wire::preload_prefix.begin()), paths.library.data());
  if (earlier != nullptr) stpcpy(stpcpy(end, ":"), earlier + wire::preload_prefix.size());
  std::array<char, 128> mailbox{};
  stpcpy(stpcpy(mailbox.data(), wire::mailbox_prefix.begin()), paths.mailbox.data());

  auto** extended = static_cast<char**>(alloca((count + 3) * sizeof(char*)));
  std::replace_copy(environment, environment + count, extended, const_cast<char*>(earlier),
                    preload);
  if (earlier == nullptr) extended[count++] = preload;
  extended[count++] = mailbox.data();
  extended[count] = nullptr;
  return launch(extended);
}

// Calls `launch` with a variadic list of arguments as an array; the list then stands after them.
template <class Launch>
int with_array(const char* first, va_list rest, const Launch& launch) {
  va_list counting;
  va_copy(counting, rest);
  std::size_t count = 0;
  for (const char* word = first; word != nullptr; word = va_arg(counting, char*)) ++count;
  va_end(counting);
  auto** words = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  for (std::size_t index = 1; index <= count; ++index) words[index] = va_arg(rest, char*);
  return launch(words);
}

// glibc starts the shell of `system` and `popen` where no library can step in. So that shell is
// told to start another, with the sampler, for the command itself.
class ShellCommand {
 public:
  explicit ShellCommand(const char* command) : command_(command) {
    if (command == nullptr || !host_is_reachable()) return;
    wrapped_ = static_cast<char*>(std::malloc(4 * std::strlen(command) + 256));
    if (wrapped_ == nullptr) return;
    char* end =
        wrapped_ + std::sprintf(wrapped_, "%s%s${LD_PRELOAD+:$LD_PRELOAD} %s%s exec /bin/sh -c '",
                                wire::preload_prefix.begin(), start().library.data(),
                                wire::mailbox_prefix.begin(), start().mailbox.data());
    for (const char letter : std::string_view(command)) {
      if (letter == '\'') end = stpcpy(end, R"('\')");
      *end++ = letter;
    }
    stpcpy(end, "' sh");
  }
  ShellCommand(const ShellCommand&) = delete;
  ~ShellCommand() { std::free(wrapped_); }

  const char* text() const { return wrapped_ != nullptr ? wrapped_ : command_; }

 private:
  const char* command_;
  char* wrapped_ = nullptr;
};

int execute(const char* path, Strings arguments, Strings environment) {
  return with_sampler(path, environment,
                      [&](Strings given) { return originals().execve(path, arguments, given); });
}

int search_and_execute(const char* name, Strings arguments, Strings environment) {
  return with_sampler(wire::find_executable(name, getenv("PATH")).data(), environment,
                      [&](Strings given) { return originals().execvpe(name, arguments, given); });
}

// A path to `name` under the descriptor `folder`, or to the descriptor itself if `name` is empty.
wire::Path path_at(int folder, std::string_view name) {
  wire::Path path{};
  char* end = path.data();
  if (folder != AT_FDCWD && !name.starts_with('/')) {
    end = std::to_chars(stpcpy(end, "/proc/self/fd/"), path.end(), folder).ptr;
    if (!name.empty()) *end++ = '/';
  }
  std::copy_n(name.begin(), std::min<std::size_t>(name.size(), path.end() - end - 1), end);
  return path;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved

RAFTER_INTERPOSE int execve(const char* path, Strings arguments, Strings environment) noexcept {
  return execute(path, arguments, environment);
}

RAFTER_INTERPOSE int execvpe(const char* name, Strings arguments, Strings environment) noexcept {
  return search_and_execute(name, arguments, environment);
}

RAFTER_INTERPOSE int execv(const char* path, Strings arguments) noexcept {
  return execute(path, arguments, environ);
}

RAFTER_INTERPOSE int execvp(const char* name, Strings arguments) noexcept {
  return search_and_execute(name, arguments, environ);
}

RAFTER_INTERPOSE int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result =
      with_array(first, rest, [&](Strings words) { return execute(path, words, environ); });
  va_end(rest);
  return result;
}

RAFTER_INTERPOSE int execlp(const char* name, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_array(
      first, rest, [&](Strings words) { return search_and_execute(name, words, environ); });
  va_end(rest);
  return result;
}

RAFTER_INTERPOSE int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_array(
      first, rest, [&](Strings words) { return execute(path, words, va_arg(rest, Strings)); });
  va_end(rest);
  return result;
}

RAFTER_INTERPOSE int posix_spawn(pid_t* child, const char* path,
                                 const posix_spawn_file_actions_t* actions,
                                 const posix_spawnattr_t* attributes, Strings arguments,
                                 Strings environment) {
  return with_sampler(path, environment, [&](Strings given) {
    return originals().posix_spawn(child, path, actions, attributes, arguments, given);
  });
}

RAFTER_INTERPOSE int posix_spawnp(pid_t* child, const char* name,
                                  const posix_spawn_file_actions_t* actions,
                                  const posix_spawnattr_t* attributes, Strings arguments,
                                  Strings environment) {
  return with_sampler(
      wire::find_executable(name, getenv("PATH")).data(), environment, [&](Strings given) {
        return originals().posix_spawnp(child, name, actions, attributes, arguments, given);
      });
}

RAFTER_INTERPOSE int fexecve(int file, Strings arguments, Strings environment) noexcept {
  return with_sampler(path_at(file, "").data(), environment,
                      [&](Strings given) { return originals().fexecve(file, arguments, given); });
}

RAFTER_INTERPOSE int execveat(int folder, const char* name, Strings arguments, Strings environment,
                              int flags) noexcept {
  return with_sampler(path_at(folder, name).data(), environment, [&](Strings given) {
    return static_cast<int>(syscall(SYS_execveat, folder, name, arguments, given, flags));
  });
}

RAFTER_INTERPOSE int pidfd_spawn(int* child, const char* path,
                                 const posix_spawn_file_actions_t* actions,
                                 const posix_spawnattr_t* attributes, Strings arguments,
                                 Strings environment) {
  if (originals().pidfd_spawn == nullptr) return ENOSYS;
  return with_sampler(path, environment, [&](Strings given) {
    return originals().pidfd_spawn(child, path, actions, attributes, arguments, given);
  });
}

RAFTER_INTERPOSE int pidfd_spawnp(int* child, const char* name,
                                  const posix_spawn_file_actions_t* actions,
                                  const posix_spawnattr_t* attributes, Strings arguments,
                                  Strings environment) {
  if (originals().pidfd_spawnp == nullptr) return ENOSYS;
  return with_sampler(
      wire::find_executable(name, getenv("PATH")).data(), environment, [&](Strings given) {
        return originals().pidfd_spawnp(child, name, actions, attributes, arguments, given);
      });
}

RAFTER_INTERPOSE int system(const char* command) {
  return next<int(const char*)>("system")(ShellCommand(command).text());
}

RAFTER_INTERPOSE FILE* popen(const char* command, const char* mode) {
  return next<FILE*(const char*, const char*)>("popen")(ShellCommand(command).text(), mode);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace rafter::runtime::preload
