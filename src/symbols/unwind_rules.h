// How to get from a frame to its caller's, as the call frame information says.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace rafter::symbols {

// By DWARF number.
#ifdef __x86_64__
// rax rdx rcx rbx rsi rdi rbp rsp r8-r15, then the program counter.
inline constexpr int frame_pointer = 6;
inline constexpr int stack_pointer = 7;
inline constexpr int return_address = 16;
inline constexpr int program_counter = 16;
#else
inline constexpr int frame_pointer = 29;
inline constexpr int return_address = 30;
inline constexpr int stack_pointer = 31;
inline constexpr int program_counter = 32;
#endif
using Registers = std::array<std::optional<std::uint64_t>, program_counter + 1>;

// The 8 bytes at an address of the program, if they are known.
using ReadWord = std::function<std::optional<std::uint64_t>(std::uint64_t address)>;

struct UnwindRules {
  struct Step {  // of a DWARF expression
    std::uint8_t operation = 0;
    std::uint64_t first = 0;
    std::uint64_t second = 0;
  };
  struct Rule {
    int number = 0;                // of the register
    std::vector<Step> expression;  // gives the caller's value; empty if that is lost
  };

  std::vector<Step> frame_address;
  std::vector<Rule> changed;  // every other register keeps its value
  bool outermost = false;     // `_start` or a thread's first function: it has no caller
  bool signal_frame = false;  // the caller was interrupted: its program counter follows no call

  std::optional<std::uint64_t> frame_at(const Registers& registers, const ReadWord& read) const;
  // Nothing if the frame is the outermost, or if the return address cannot be found.
  std::optional<Registers> caller(const Registers& registers, const ReadWord& read) const;
};

}  // namespace rafter::symbols
