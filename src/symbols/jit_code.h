// The code that processes generate, as one module. A JIT may name its code only as it ends, so each
// stretch of addresses gets its offsets when it is first met, and its names whenever they come.
#pragma once

#include <ctime>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "symbols/frame.h"
#include "symbols/function_table.h"
#include "symbols/jit_files.h"

namespace rafter::symbols {

std::string perf_map_of(int process);

class JitCode {
 public:
  std::uint64_t offset_of(int process, std::uint64_t address);

  // It replaces any that it overlaps.
  void add(int process, JitSymbol symbol);
  // A process makes its jitdump file known by mapping it.
  void note_mapping(const std::string& path);
  // Takes what is new in the process's perf map and jitdump file.
  void read_names(int process);
  // Those that have been given an offset.
  const std::set<int>& processes() const { return processes_; }
  bool is_named(int process, std::uint64_t address) {
    return named_at(process, address) != nullptr;
  }

  // Null if it has no name. Copies of one function, as tiers make them, are one.
  const Function* function_at(std::uint64_t offset);
  // Without the name.
  Frame place_at(std::uint64_t offset);

  // They are zero where none were written.
  std::span<const std::uint8_t> bytes() const { return bytes_; }
  bool is_written(std::uint64_t offset) const {
    return offset < written_.size() && written_[offset];
  }
  void write(std::uint64_t offset, std::span<const std::uint8_t> text);

 private:
  using Place = std::pair<int, std::uint64_t>;  // a process and an address

  const JitSymbol* named_at(int process, std::uint64_t address) const;
  Place place_of(std::uint64_t offset) const;
  void read_new(int process, const std::string& path,
                std::vector<JitSymbol> (*read)(std::string_view&));

  std::time_t started_ = std::time(nullptr);
  std::map<Place, std::uint64_t> window_numbers_;
  std::vector<Place> windows_;
  std::set<int> processes_;
  std::map<Place, JitSymbol> symbols_;
  std::map<std::tuple<std::string, std::string, int>, Function> functions_;
  std::map<int, std::string> dumps_;
  std::map<std::string, std::size_t> bytes_read_;
  std::vector<std::uint8_t> bytes_;
  std::vector<bool> written_;
};

}  // namespace rafter::symbols
