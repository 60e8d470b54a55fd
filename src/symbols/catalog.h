// The modules that a recording met, shared by its passes. Not safe for two threads at once.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/code_address.h"
#include "symbols/unwind_rules.h"

namespace rafter::symbols {

struct Frame {
  std::string name;  // of the source function, or `module+0xOFFSET`
  std::string file;  // empty, with line 0, if unknown
  int line = 0;      // of the instruction, or of the call to the next frame
};

class Catalog {
 public:
  // `path` is as /proc/PID/maps gives it: a file, "[vdso]", or anything else for generated code,
  // all of which is one module. It opens the file, so call it as soon as a mapping is seen, and
  // once per mapping: a file that is deleted or replaced later keeps its names.
  ModuleId module_at(std::string_view path);
  CodeAddress address(ModuleId module, std::uint64_t file_offset) const;
  // The file's name without its folder, "[vdso]" or "[generated]".
  std::string module_name(ModuleId module) const;

  // Whether a thread at `address` is spinning until another thread or process is ready.
  bool is_spin_wait(CodeAddress address);

  // The function at `address`, then each function inlined there; never empty. For a return
  // address, pass the byte before it. Reading a module's debug information can take 0.1 s and
  // more, so ask `function_name` about code that is not hot.
  std::vector<Frame> frames_at(CodeAddress address);
  std::string function_name(CodeAddress address);

  // Null if the module has none there. They last as long as the catalog. For a return address,
  // pass the byte before it.
  const UnwindRules* unwind_rules(CodeAddress address);

  // The code, in the modules met so far, of every function called `name`, with or without its
  // namespaces and parameters: clones, cold parts and OpenMP bodies too.
  std::vector<CodeRange> ranges_of(std::string_view name);

 private:
  std::vector<std::string> paths_;
};

}  // namespace rafter::symbols
