#include "launch/channels.h"

#include <fmt/format.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "launch/pipe.h"

namespace rafter::launch {
namespace {

std::string path_of(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

// The standard streams of a hidden run are its own, by whatever name it opens them.
bool is_standard(const struct stat& file) {
  return std::ranges::any_of(std::array{0, 1, 2}, [&](int stream) {
    struct stat own{};
    return fstat(stream, &own) == 0 && own.st_dev == file.st_dev && own.st_ino == file.st_ino;
  });
}

// A word may be an option with its value, or a script.
std::optional<std::string> pipe_named_in(const std::vector<std::string>& command) {
  for (const std::string& word : command) {
    std::vector<std::string_view> names = words_of(word, " \t\n=,:;<>|&()'\"");
    names.emplace_back(word);
    for (const std::string_view name : names) {
      struct stat file{};
      if (stat(std::string(name).c_str(), &file) == 0 && S_ISFIFO(file.st_mode) &&
          !is_standard(file))
        return std::string(name);
    }
  }
  return std::nullopt;
}

std::vector<int> inherited_descriptors() {
  std::vector<int> numbers;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int number = std::stoi(entry.path().filename());
    if (number > STDERR_FILENO && fcntl(number, F_GETFD) == 0) numbers.push_back(number);
  }
  return numbers;
}

std::set<int> fired_watches(int events) {
  std::set<int> watches;
  for (inotify_event event{}; read(events, &event, sizeof event) > 0;) watches.insert(event.wd);
  return watches;
}

// Some sandboxes take a watch on a pipe, and never report on it.
bool reports_on_pipes(int events) {
  const Pipe trial;
  const int watch =
      inotify_add_watch(events, path_of(trial.reader.get()).c_str(), IN_ACCESS | IN_ONESHOT);
  char byte = 0;
  return write(trial.writer.get(), &byte, 1) == 1 && read(trial.reader.get(), &byte, 1) == 1 &&
         fired_watches(events).contains(watch);
}

}  // namespace

Channels::Channels(const std::vector<std::string>& command) : named_(pipe_named_in(command)) {
  std::vector<int> numbers = inherited_descriptors();
  if (isatty(STDIN_FILENO) != 0) numbers.push_back(STDIN_FILENO);
  if (numbers.empty()) return;
  events_ = Descriptor(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  const bool can_watch = reports_on_pipes(events_.get());
  for (const int number : numbers) add(number, can_watch);
}

void Channels::add(int number, bool can_watch) {
  struct stat file{};
  if (fstat(number, &file) != 0) return;
  const bool is_terminal = isatty(number) != 0;
  if (!is_terminal && !S_ISFIFO(file.st_mode) && !S_ISSOCK(file.st_mode)) {
    if (const off_t position = lseek(number, 0, SEEK_CUR); position >= 0)
      inherited_.push_back({number, position});
    return;
  }
  const bool writes = !is_terminal && (fcntl(number, F_GETFL) & O_ACCMODE) != O_RDONLY;
  const std::uint32_t uses = IN_MASK_ADD | IN_ONESHOT | IN_ACCESS | (writes ? IN_MODIFY : 0);
  inherited_.push_back(
      {.number = number,
       .unread = unread_bytes(number),
       .watch = can_watch && !S_ISSOCK(file.st_mode)
                    ? inotify_add_watch(events_.get(), path_of(number).c_str(), uses)
                    : -1});
}

std::optional<std::string> Channels::used() const {
  if (named_) return fmt::format("it was given the pipe {}", in_quotes(*named_));
  const std::set<int> fired = fired_watches(events_.get());
  for (const auto& [number, position, unread, watch] : inherited_) {
    if (position < 0 && watch < 0) {
      return number == STDIN_FILENO
                 ? "it may have read from the terminal (add </dev/null if it does not)"
                 : fmt::format("it may have used descriptor {0} (add {0}<&- if it does not)",
                               number);
    }
    // Older kernels do not report what `splice` takes.
    if (position >= 0 ? lseek(number, 0, SEEK_CUR) != position
                      : fired.contains(watch) || unread_bytes(number) < unread) {
      return isatty(number) != 0 ? "it read from the terminal"
                                 : fmt::format("it used descriptor {}", number);
    }
  }
  return std::nullopt;
}

}  // namespace rafter::launch
