// The modules that a recording met, shared by its passes. Not safe for two threads at once.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/code_address.h"

namespace rafter::symbols {

class Catalog {
 public:
  // `path` is as /proc/PID/maps gives it: a file, "[vdso]", or anything else for generated code,
  // all of which is one module.
  ModuleId module_at(std::string_view path);
  CodeAddress address(ModuleId module, std::uint64_t file_offset) const;

  // Whether a thread at `address` is spinning until another thread or process is ready.
  bool is_spin_wait(CodeAddress address);

 private:
  std::vector<std::string> paths_;
};

}  // namespace rafter::symbols
