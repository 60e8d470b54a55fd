// Which code a process has where.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "symbols/catalog.h"

namespace rafter::collect {

class AddressSpace {
 public:
  // Replaces whatever lay in [begin, end).
  void map(std::uint64_t begin, std::uint64_t end, symbols::CodeAddress first);
  // Takes the executable mappings from text in the format of /proc/PID/maps.
  void read(std::string_view maps, symbols::Catalog& catalog);

  // From then on, its generated code has addresses in symbols::jit_module.
  void belong_to(int process, symbols::Catalog& catalog) {
    process_ = process;
    jit_ = &catalog.jit();
  }

  std::optional<symbols::CodeAddress> locate(std::uint64_t address) const;

 private:
  struct Mapping {
    std::uint64_t end;
    symbols::CodeAddress first;
  };
  std::map<std::uint64_t, Mapping> mappings_;
  int process_ = 0;
  symbols::JitCode* jit_ = nullptr;
};

}  // namespace rafter::collect
