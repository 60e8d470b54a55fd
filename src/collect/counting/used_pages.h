// Which of a bank's counters may be other than zero. A Python program has hundreds of banks, each
// of which uses few; and to read a page of shared memory is to allocate it.
#pragma once

#include <vector>

#include "wire/arena.h"

namespace rafter::collect {

struct UsedPages {
  static constexpr std::size_t per_page = 4096 / sizeof(std::uint64_t);
  static constexpr std::size_t in_bank = wire::most_counters / per_page;

  std::vector<bool> pages = std::vector<bool>(in_bank);

  bool hold(wire::CounterId counter) const {
    return counter < wire::most_counters && pages[counter / per_page];
  }
};

}  // namespace rafter::collect
