#include "record/launch/shared_memory.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "record/launch/pipe.h"

namespace rafter::record {

SharedMemory::SharedMemory(std::size_t wanted, std::size_t least)
    : file_(checked(memfd_create("rafter", MFD_CLOEXEC), "make shared memory")), size_(wanted) {
  for (; size_ >= least; size_ /= 2) {
    if (ftruncate(file_.get(), static_cast<off_t>(size_)) != 0) continue;
    void* memory = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
    if (memory == MAP_FAILED) continue;
    madvise(memory, size_, MADV_DONTFORK);
    data_ = static_cast<std::byte*>(memory);
    return;
  }
  checked(-1, "make shared memory");
}

SharedMemory::~SharedMemory() { munmap(data_, size_); }

void SharedMemory::release(std::size_t offset, std::size_t size) const {
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(size));
}

std::string path_of_descriptor(int descriptor) {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

}  // namespace rafter::record
