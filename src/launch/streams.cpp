#include "launch/streams.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>

namespace rafter::launch {
namespace {

constexpr std::size_t chunk_bytes = 1 << 16;
constexpr std::size_t most_kept_bytes = 256 << 20;
constexpr std::size_t tail_bytes = 2000;

// Waits for descriptors in a thread that may be asked to stop.
class Waiter {
 public:
  explicit Waiter(const std::stop_token& stop) : on_stop_(stop, Wake{stopped_.get()}) {}

  // False once the thread is to stop.
  bool wait(int descriptor, short events, const timespec* limit = nullptr) const {
    std::array<pollfd, 2> watched{{{stopped_.get(), POLLIN}, {descriptor, events}}};
    ppoll(watched.data(), watched.size(), limit, nullptr);
    return watched[0].revents == 0;
  }

 private:
  struct Wake {
    int event;
    void operator()() const { eventfd_write(event, 1); }
  };
  Descriptor stopped_{eventfd(0, EFD_CLOEXEC)};
  std::stop_callback<Wake> on_stop_;
};

void feed(const Waiter& waiter, int program, const std::deque<std::string>& chunks) {
  for (std::string_view rest : chunks) {
    while (!rest.empty()) {
      if (!waiter.wait(program, POLLOUT)) return;
      const ssize_t written = write(program, rest.data(), rest.size());
      if (written < 0 && errno != EAGAIN) return;
      rest.remove_prefix(std::max(written, 0L));
    }
  }
}

}  // namespace

Input::Input(bool will_repeat) {
  struct stat status{};
  if (!will_repeat || fstat(STDIN_FILENO, &status) != 0) return;
  if (isatty(STDIN_FILENO) != 0) kind_ = Kind::terminal;
  if (S_ISREG(status.st_mode)) kind_ = Kind::file;
  if (S_ISFIFO(status.st_mode)) kind_ = Kind::pipe;
  if (S_ISSOCK(status.st_mode)) kind_ = Kind::socket;
  start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
}

Descriptor Input::begin_pass() {
  const bool first = std::exchange(first_, false);
  if (kind_ == Kind::pipe || kind_ == Kind::socket) {
    Pipe pipe;
    fcntl(pipe.writer.get(), F_SETFL, O_NONBLOCK);
    feeder_ = std::jthread(
        [this, first, given = std::move(pipe.writer)](const std::stop_token& stop) mutable {
          const Descriptor program = std::move(given);
          if (first) return pass_on_and_keep(stop, program.get());
          feed(Waiter(stop), program.get(), kept_);
        });
    return std::move(pipe.reader);
  }
  if (first || kind_ == Kind::inherited) return Descriptor();
  // A description of its own leaves the shared position where the first pass left it.
  Descriptor again(
      open(kind_ == Kind::file ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC));
  lseek(again ? again.get() : STDIN_FILENO, start_, SEEK_SET);
  return again;
}

void Input::end_pass() { feeder_ = {}; }

// Input is shown to the program without being taken, and is taken once the program has read it.
// What it leaves unread stays for whoever reads after Rafter.
void Input::pass_on_and_keep(const std::stop_token& stop, int program) {
  const Waiter waiter(stop);
  std::string peeked(chunk_bytes, '\0');
  while (waiter.wait(STDIN_FILENO, POLLIN)) {
    ssize_t shown = kind_ == Kind::pipe
                        ? tee(STDIN_FILENO, program, chunk_bytes, SPLICE_F_NONBLOCK)
                        : recv(STDIN_FILENO, peeked.data(), peeked.size(), MSG_PEEK);
    if (kind_ == Kind::socket && shown > 0) shown = write(program, peeked.data(), shown);
    if (shown < 0 && errno == EAGAIN) continue;
    if (shown <= 0) return;
    timespec pause{0, 10'000};
    while (unread_bytes(program) > 0 && waiter.wait(-1, 0, &pause)) {
      pause.tv_nsec = std::min(pause.tv_nsec * 3 / 2, 10'000'000L);
    }
    keep(peeked, shown - unread_bytes(program));
  }
}

// In memory, because the program may need all the room that its disk has.
void Input::keep(std::string& buffer, ssize_t size) {
  if (size == 0) return;
  kept_bytes_ += size;
  if (read(STDIN_FILENO, buffer.data(), size) != size || kept_bytes_ > most_kept_bytes)
    lost_ = true;
  try {
    if (!lost_) kept_.emplace_back(buffer, 0, size);
  } catch (const std::bad_alloc&) {
    lost_ = true;
  }
  if (lost_) kept_.clear();
}

HiddenOutput::HiddenOutput()
    : reader_([this](const std::stop_token& stop) {
        const Waiter waiter(stop);
        const int source = pipe_.reader.get();
        std::string chunk(chunk_bytes, '\0');
        for (bool running = true; running;) {
          running = waiter.wait(source, POLLIN);
          if (unread_bytes(source) == 0) continue;
          tail_.append(chunk, 0, std::max(read(source, chunk.data(), chunk.size()), 0L));
          if (tail_.size() > tail_bytes) tail_.erase(0, tail_.size() - tail_bytes);
        }
      }) {}

std::string HiddenOutput::finish() {
  reader_ = {};
  return tail_;
}

}  // namespace rafter::launch
