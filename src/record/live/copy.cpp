#include "record/live/copy.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <sstream>

#include "launch/pipe.h"

namespace rafter::record {
namespace {

std::string name_of_file(const Descriptor& file) { return fmt::format("/dev/fd/{}", file.get()); }

}  // namespace

Copy::Copy(const std::function<void(const std::string&)>& work)
    : file_(launch::checked(memfd_create("rafter-profile", MFD_CLOEXEC), "make shared memory")),
      child_(launch::checked(fork(), "start a process")) {
  if (child_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "profile-writer");
  try {
    work(name_of_file(file_));
    _exit(0);
  } catch (const std::exception& error) {
    std::ofstream(name_of_file(file_)) << error.what();
    _exit(1);
  }
}

Copy::~Copy() {
  if (child_ == 0) return;
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
}

void Copy::give_way() const {
  setpriority(PRIO_PROCESS, child_, getpriority(PRIO_PROCESS, 0) + 10);
}

bool Copy::is_done() {
  if (child_ != 0 && waitpid(child_, &status_, WNOHANG) != 0) child_ = 0;
  return child_ == 0;
}

std::string Copy::result() {
  if (child_ != 0) waitpid(std::exchange(child_, 0), &status_, 0);
  std::ostringstream bytes;
  bytes << std::ifstream(name_of_file(file_)).rdbuf();
  if (status_ == 0) return bytes.str();
  throw Error(ExitStatus::own_failure,
              "cannot make the profile: " +
                  (WIFEXITED(status_) ? bytes.str() : strsignal(WTERMSIG(status_))),
              "the recording goes on");
}

}  // namespace rafter::record
