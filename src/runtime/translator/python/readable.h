// Reads words of the program's memory that may not be there, most often without a system call.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "runtime/translator/code/python_code.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/core/stubs.h"

namespace rafter::runtime::python {

class Readable {
 public:
  // 0 if it cannot be read.
  std::uint64_t word(std::uint64_t address) {
    std::uint64_t value = 0;
    Page& page = pages_[address / page_bytes % pages_.size()];
    const Page now{page_floor(address), python_code::unmappings + 1};
    if (page == now && page_floor(address + sizeof value - 1) == now.start) {
      std::memcpy(&value, pointer_to<void>(address), sizeof value);
    } else if (copy_in(value, address)) {
      page = now;
    }
    return value;
  }

 private:
  struct Page {
    std::uint64_t start;
    std::uint64_t age;
    bool operator==(const Page&) const = default;
  };
  std::array<Page, 1024> pages_;
};

}  // namespace rafter::runtime::python
