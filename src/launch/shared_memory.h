// Memory that the program's processes share with the host, and that outlasts them.
#pragma once

#include <cstddef>
#include <string>

#include "base/descriptor.h"
#include "base/error.h"

namespace rafter::launch {

class NoSharedMemory : public Error {
  using Error::Error;
};

class SharedMemory {
 public:
  // Pages cost nothing until they are touched. The size is halved, down to `least`, until the
  // limits on files and on the address space allow it. Throws NoSharedMemory if they never do.
  SharedMemory(std::size_t wanted, std::size_t least);
  SharedMemory(const SharedMemory&) = delete;
  ~SharedMemory();

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }
  int descriptor() const { return file_.get(); }

  // Gives the pages back; they then read as zero.
  void release(std::size_t offset, std::size_t size) const;

  // Another file with what this holds now, copied from its start to its end. Throws Error.
  Descriptor copy() const;
  // In a forked child, which has not inherited the memory: takes that file for it.
  void become(Descriptor copy);

 private:
  Descriptor file_;
  std::byte* data_ = nullptr;
  std::size_t size_;
};

// The name by which another process opens one of the host's descriptors.
std::string path_of_descriptor(int descriptor);

}  // namespace rafter::launch
