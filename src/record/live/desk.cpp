#include "record/live/desk.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <filesystem>
#include <thread>

namespace rafter::record {
namespace {

namespace fs = std::filesystem;

constexpr const char* desk_name = "rafter-desk";

// The file holds a request, a reply, and then the reply's bytes: a profile, or an error and its
// hint.
struct Reply {
  std::uint32_t number = 0;
  std::uint32_t is_error = 0;
  std::uint64_t size = 0;
};
constexpr off_t reply_at = sizeof(Desk::Request);
constexpr off_t bytes_at = reply_at + sizeof(Reply);

template <class Value>
Value read_at(const Descriptor& file, off_t offset) {
  Value value;
  return pread(file.get(), &value, sizeof value, offset) == sizeof value ? value : Value();
}

void reply(const Descriptor& file, std::uint32_t number, bool is_error, std::string_view bytes) {
  const bool is_whole =
      pwrite(file.get(), bytes.data(), bytes.size(), bytes_at) == std::ssize(bytes);
  if (!is_whole && !is_error)
    return reply(file, number, true,
                 "the profile does not fit in memory\nraise the recording's 'ulimit -f'");
  const Reply head{number, is_error ? 1U : 0U, bytes.size()};
  std::ignore = pwrite(file.get(), &head, sizeof head, reply_at);
}

bool is_desk(const fs::path& link) {
  std::error_code gone;
  return fs::read_symlink(link, gone).string().starts_with(fmt::format("/memfd:{} ", desk_name));
}

fs::path desk_of(pid_t recorder) {
  std::error_code error;
  for (fs::directory_iterator each(fmt::format("/proc/{}/fd", recorder), error), end; each != end;
       each.increment(error)) {
    if (is_desk(each->path())) return each->path();
  }
  if (error == std::errc::permission_denied) {
    throw Error(ExitStatus::bad_input, fmt::format("process {} belongs to another user", recorder),
                "only its owner can take a snapshot");
  }
  throw Error(ExitStatus::bad_input,
              error
                  ? fmt::format("there is no process {}", recorder)
                  : fmt::format("process {} is not a 'rafter record' that is recording", recorder),
              "give the id of 'rafter record' itself, as 'pgrep -x rafter' shows it");
}

}  // namespace

Desk::Desk() : file_(memfd_create(desk_name, MFD_CLOEXEC)) {}

std::optional<Desk::Request> Desk::next() {
  const auto request = read_at<Request>(file_, 0);
  return std::exchange(taken_, request.number) != request.number ? std::optional(request)
                                                                 : std::nullopt;
}

void Desk::answer(std::string_view profile) const { reply(file_, taken_, false, profile); }

void Desk::refuse(const Error& error) const {
  reply(file_, taken_, true, fmt::format("{}\n{}", error.what(), error.hint()));
}

std::string ask_for_snapshot(pid_t recorder, bool resets) {
  const fs::path path = desk_of(recorder);
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  flock(file.get(), LOCK_EX);
  const auto await_reply = [&] {
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
      const bool is_open = file && is_desk(path);
      const auto head = read_at<Reply>(file, reply_at);
      if (file && head.number == read_at<Desk::Request>(file, 0).number) return head;
      if (!is_open)
        throw Error(ExitStatus::bad_input, "the recording has ended",
                    "use the profile that it writes");
    }
  };
  // Whoever asked before may have gone without waiting.
  const Desk::Request request{await_reply().number + 1, resets ? 1U : 0U};
  std::ignore = pwrite(file.get(), &request, sizeof request, 0);
  const Reply head = await_reply();
  std::string bytes(head.size, '\0');
  std::ignore = pread(file.get(), bytes.data(), bytes.size(), bytes_at);
  std::ignore = ftruncate(file.get(), bytes_at);
  if (head.is_error == 0) return bytes;
  const std::size_t line_end = bytes.rfind('\n');
  throw Error(ExitStatus::bad_input, bytes.substr(0, line_end), bytes.substr(line_end + 1));
}

}  // namespace rafter::record
