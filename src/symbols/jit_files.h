// The files in which a JIT compiler tells perf what it has made. Each reader takes the whole
// records off the front of `rest`, so that it can go on when the file has grown.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rafter::symbols {

struct JitSymbol {
  struct Line {
    std::uint64_t address = 0;  // from which on it holds
    int line = 0;
  };

  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::string name;
  std::string file;  // empty, with line 0, if unknown
  int line = 0;
  std::vector<Line> lines;  // ascending; those of `file` alone
};

// With the name that its author knows, and the place, out of what V8 and Julia make of them.
JitSymbol jit_symbol(std::uint64_t address, std::uint64_t size, std::string_view text);

std::vector<JitSymbol> read_perf_map(std::string_view& rest);
std::vector<JitSymbol> read_jitdump(std::string_view& rest);

}  // namespace rafter::symbols
