// One program or library. Each of its tables is read when it is first needed.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "symbols/debug_info.h"
#include "symbols/elf_file.h"
#include "symbols/frame.h"
#include "symbols/function_table.h"
#include "symbols/jit_code.h"
#include "symbols/spin.h"
#include "symbols/unwind_rules.h"

namespace rafter::symbols {

// Every offset is one in the module's file. For a return address, pass the byte before it.
class Module {
 public:
  // `file` is null for generated code, and for a file that could not be read.
  Module(std::string path, std::unique_ptr<ElfFile> file);
  // `code` outlives it.
  Module(std::string path, JitCode& code);
  ~Module();

  const std::string& path() const { return path_; }
  const std::string& name() const { return name_; }  // without its folder
  const ElfFile* file() const { return file_.get(); }
  std::span<const std::uint8_t> bytes() const;
  bool belongs_to_system() const;
  // Whether none of it can be the user's own, whatever its debug information says.
  bool is_library() const;
  // An MPI library, or a transport or process manager under one.
  bool is_of_mpi() const { return is_of_mpi_; }

  // As in ElfFile.
  void release_pages() const;

  void add_call_target(std::uint64_t offset);
  const Function& function_at(std::uint64_t offset);
  const std::string& name_of(const Function& function);

  // The function at `offset`, then each function inlined there; never empty. Reading debug
  // information can take 0.1 s and more, so ask only about hot code.
  std::vector<Frame> frames_at(std::uint64_t offset);

  // As in DebugInfo, once `frames_at` has been asked.
  std::string producer_at(std::uint64_t offset);
  bool lacks_split_units() const;
  // These two are as slow as `frames_at`.
  bool has_lines();
  std::vector<Dwarf_Die> entries_at(std::uint64_t offset);

  // The symbol of another module that the call which ends there goes to, or "".
  std::string_view import_called_by(std::uint64_t last_byte);

  // Null if there are none. They last as long as the module.
  const UnwindRules* unwind_rules(std::uint64_t offset);

  // Whether a thread there is spinning until another thread or process is ready.
  bool is_spin_wait(std::uint64_t offset);

 private:
  FunctionTable& functions();
  DebugInfo& debug_info();
  bool calls_yield(std::uint64_t offset);

  std::string path_;
  std::string name_;
  bool is_of_mpi_ = false;
  std::unique_ptr<ElfFile> file_;
  std::unique_ptr<ElfFile> debug_file_;
  std::unique_ptr<ElfFile> unpacked_file_;
  JitCode* jit_ = nullptr;
  std::optional<FunctionTable> functions_;
  std::optional<DebugInfo> debug_info_;
  Dwarf_CFI* frame_info_ = nullptr;
  Function whole_;
  std::unordered_map<const Function*, std::string> names_;
  std::unordered_map<std::uint64_t, std::optional<UnwindRules>> unwind_rules_;
  SpinWaits spin_waits_{bytes(), [this](std::uint64_t offset) { return calls_yield(offset); }};
};

}  // namespace rafter::symbols
