// The modules that a recording met, shared by its passes. Not safe for two threads at once.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "symbols/code_address.h"
#include "symbols/module.h"

namespace rafter::symbols {

// All code that is in no file.
inline constexpr CodeAddress generated_code{};
// Stands for time that no sample saw.
inline constexpr CodeAddress unsampled{ModuleId{1}};
// Generated code that keeps its place, so that it can be named; see JitCode.
inline constexpr ModuleId jit_module{2};

class Catalog {
 public:
  Catalog();

  // `path` is as /proc/PID/maps gives it: a file, "[vdso]", or anything else for generated code.
  // It opens the file, so call it as soon as a mapping is seen: a file that is deleted or replaced
  // later keeps its names. Copies of one build are one module.
  ModuleId module_at(std::string_view path);
  // Of the file that was there when it was mapped, and had been modified at that time. If another
  // took its place before it could be opened, the module has no file.
  ModuleId module_at(std::string_view path, std::uint64_t modified_ns);

  static CodeAddress address(ModuleId module, std::uint64_t file_offset) {
    return module == generated_code.module ? generated_code : CodeAddress{module, file_offset};
  }

  JitCode& jit() { return jit_; }

  // Asked about a file that is gone or replaced: for that version of it, or else for the last.
  struct Copy {
    std::uint64_t modified_ns = 0;
    std::string_view bytes;
  };
  std::function<std::optional<Copy>(const std::string& path, std::optional<std::uint64_t>)>
      kept_copies;

  Module& operator[](ModuleId id) { return modules_[static_cast<std::size_t>(id)]; }
  std::size_t size() const { return modules_.size(); }

  // Each stage of a recording reads its own parts of the files, which add up to most of them.
  void release_pages() const {
    for (const Module& module : modules_) module.release_pages();
  }

 private:
  std::optional<ModuleId> kept_module(const std::string& name,
                                      std::optional<std::uint64_t> modified_ns);

  JitCode jit_;
  std::deque<Module> modules_;
  // By path, time of modification and inode.
  std::map<std::tuple<std::string, std::uint64_t, std::uint64_t>, ModuleId> by_file_;
  std::map<std::string, ModuleId> by_build_;
  std::map<std::string, ModuleId, std::less<>> by_path_;
};

}  // namespace rafter::symbols
