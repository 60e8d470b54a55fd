#include "launch/shared_memory.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/limits.h"
#include "base/units.h"
#include "launch/pipe.h"

namespace rafter::launch {
namespace {

// The limit on files covers this one too, though it takes no disk.
bool resize(int file, std::size_t size) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit widest{limit.rlim_max, limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &widest);
  const bool done = ftruncate(file, static_cast<off_t>(size)) == 0;
  setrlimit(RLIMIT_FSIZE, &limit);
  return done;
}

}  // namespace

SharedMemory::SharedMemory(std::size_t wanted, std::size_t least)
    : file_(checked(memfd_create("rafter", MFD_CLOEXEC), "make shared memory")), size_(wanted) {
  for (; size_ >= least; size_ /= 2) {
    if (!resize(file_.get(), size_)) continue;
    void* memory = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
    if (memory == MAP_FAILED) continue;
    madvise(memory, size_, MADV_DONTFORK);
    data_ = static_cast<std::byte*>(memory);
    return;
  }
  throw NoSharedMemory(ExitStatus::own_failure,
                       fmt::format("cannot make {} of shared memory under {}",
                                   format_bytes(static_cast<double>(least)),
                                   limits_in_force({RLIMIT_AS, RLIMIT_FSIZE})),
                       "raise that limit");
}

SharedMemory::~SharedMemory() { munmap(data_, size_); }

void SharedMemory::release(std::size_t offset, std::size_t size) const {
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(size));
}

std::string path_of_descriptor(int descriptor) {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

}  // namespace rafter::launch
