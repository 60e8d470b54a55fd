#include "base/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <random>

#include "base/descriptor.h"
#include "base/error.h"

namespace rafter {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view old_suffix = ".old";

// Its name does not grow with the target's, which may already be as long as a name can be.
class Temporary {
 public:
  explicit Temporary(const fs::path& target)
      : path_(target.parent_path() / fmt::format(".rafter-{:08x}", std::random_device()())),
        file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {}
  Temporary(const Temporary&) = delete;
  ~Temporary() {
    if (file_) unlink(path_.c_str());
  }

  const char* path() const { return path_.c_str(); }
  const Descriptor& file() const { return file_; }

 private:
  fs::path path_;
  Descriptor file_;
};

// Sets errno when it returns false.
bool write_all(int file, std::string_view bytes) {
  // Passing `ulimit -f` is to be an error like a full disk, not the end of the process.
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  while (!bytes.empty()) {
    const ssize_t written = ::write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) break;
    if (written > 0) bytes.remove_prefix(written);
  }
  std::signal(SIGXFSZ, handler);
  return bytes.empty();
}

const char* remedy(int error) {
  switch (error) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "free some space, or write to another disk with -o";
    case ENOENT:
      return "create its folder, or choose another path with -o";
    default:
      return "choose a file that you may write with -o";
  }
}

fs::path behind_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int links = 0; links < most_links && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

}  // namespace

OutputFile::OutputFile(const std::string& path, Earlier earlier) : name_(path), earlier_(earlier) {
  if (path.empty()) fail(EINVAL);
  std::error_code ignored;
  // /dev/stdout may lead to a regular file, which the shell has open and which must stay.
  in_place_ = fs::is_other(path, ignored) || path == "/dev/stdout" || path == "/dev/stderr" ||
              path.starts_with("/dev/fd/");
  target_ = in_place_ ? fs::path(path) : behind_links(path);
  check_replaceable("");
  if (in_place_) return;
  if (earlier == Earlier::keep_as_old && fs::exists(target_, ignored)) {
    check_replaceable(old_suffix);
  }
  // One byte, because a full disk still has room for an empty file.
  const Temporary trial(target_);
  if (!trial.file() || !write_all(trial.file().get(), "\n")) fail(errno);
}

void OutputFile::write(std::string_view bytes) const {
  if (in_place_) {
    const Descriptor file(open(target_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!file || !write_all(file.get(), bytes)) fail(errno);
    return;
  }
  const Temporary temporary(target_);
  const Descriptor& file = temporary.file();
  if (!file) fail(errno);
  struct stat replaced{};
  const bool replaces = stat(target_.c_str(), &replaced) == 0;
  if (replaces) fchmod(file.get(), replaced.st_mode & ACCESSPERMS);
  if (!write_all(file.get(), bytes) || fdatasync(file.get()) != 0) fail(errno);

  const std::string old = target_.string().append(old_suffix);
  const bool keeps = replaces && earlier_ == Earlier::keep_as_old;
  if (keeps && rename(target_.c_str(), old.c_str()) != 0 && errno != ENOENT) {
    fail(errno, old_suffix);
  }
  if (rename(temporary.path(), target_.c_str()) != 0) {
    const int error = errno;
    if (keeps) rename(old.c_str(), target_.c_str());
    fail(error);
  }
}

void OutputFile::check_replaceable(std::string_view suffix) const {
  const std::string path = target_.string().append(suffix);
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) fail(EISDIR, suffix);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail(errno, suffix);
}

void OutputFile::fail(int error, std::string_view suffix) const {
  throw Error(ExitStatus::bad_input,
              fmt::format("cannot write '{}{}': {}", name_, suffix, std::strerror(error)),
              remedy(error));
}

void write_standard_output(std::string_view bytes) {
  if (write_all(STDOUT_FILENO, bytes)) return;
  const int error = errno;
  throw Error(ExitStatus::bad_input,
              fmt::format("cannot write to standard output: {}", std::strerror(error)),
              remedy(error));
}

}  // namespace rafter
