#include "launch/shared_memory.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <climits>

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

Descriptor SharedMemory::copy() const {
  Descriptor copy(checked(memfd_create("rafter-copy", MFD_CLOEXEC), "make shared memory"));
  checked(resize(copy.get(), size_) ? 0 : -1, "make shared memory");
  for (off_t at = 0; (at = lseek(file_.get(), at, SEEK_DATA)) >= 0;) {
    const off_t length = std::min<off_t>(lseek(file_.get(), at, SEEK_HOLE) - at, INT_MAX);
    at += checked(static_cast<int>(pwrite(copy.get(), data_ + at, length, at)), "copy the counts");
  }
  return copy;
}

void SharedMemory::become(Descriptor copy) {
  file_ = std::move(copy);
  const void* memory =
      mmap(data_, size_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file_.get(), 0);
  checked(memory == MAP_FAILED ? -1 : 0, "map the counts");
}

std::string path_of_descriptor(int descriptor) {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

}  // namespace rafter::launch
