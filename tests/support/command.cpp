#include "support/command.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

#include "base/text.h"

namespace rafter::test {
namespace {

void redirect(int descriptor, const std::string& path, int flags) {
  const int file = open(path.c_str(), flags, 0666);
  dup2(file, descriptor);
  close(file);
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "rafter-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::generic_category());
  path_ = pattern;
  std::filesystem::permissions(path_, std::filesystem::perms::all);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Outcome run(const std::vector<std::string>& command, const RunOptions& options) {
  const TemporaryFolder streams;
  write_file(streams / "in", options.input);
  const pid_t child = fork();
  if (child == 0) {
    redirect(STDIN_FILENO, streams / "in", O_RDONLY);
    redirect(STDOUT_FILENO, streams / "out", O_WRONLY | O_CREAT);
    redirect(STDERR_FILENO, streams / "err", O_WRONLY | O_CREAT);
    closefrom(STDERR_FILENO + 1);
    setenv("XDG_CACHE_HOME", RAFTER_BUILD_DIR "/test-cache", 1);
    unsetenv("DEBUGINFOD_URLS");
    for (const std::string& entry : options.environment) putenv(const_cast<char*>(entry.c_str()));
    if (!options.folder.empty()) std::filesystem::current_path(options.folder);
    if (options.before_exec) options.before_exec();
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
    words.push_back(nullptr);
    execvp(words[0], words.data());
    _exit(127);
  }
  int status = 0;
  waitpid(child, &status, 0);
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {signal != 0 ? 128 + signal : WEXITSTATUS(status), signal, read_file(streams / "out"),
          read_file(streams / "err")};
}

Outcome run_rafter(std::vector<std::string> arguments, const RunOptions& options) {
  arguments.insert(arguments.begin(), RAFTER_BUILD_DIR "/bin/rafter");
  const std::vector<std::string_view> emulator = words_of(RAFTER_EMULATOR);
  arguments.insert(arguments.begin(), emulator.begin(), emulator.end());
  return run(arguments, options);
}

std::string program(const std::string& name) { return RAFTER_BUILD_DIR "/programs/" + name; }

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void write_file(const std::filesystem::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

}  // namespace rafter::test
