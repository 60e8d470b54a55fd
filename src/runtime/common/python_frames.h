// Reads a thread's Python frames straight from CPython's memory, in a signal handler. The thread
// may be halfway through changing them, so no pointer is trusted.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "wire/samples.h"

namespace rafter::runtime {

// The second came with 3.11, and the fifth with 3.10. The third is defined only by builds without
// the interpreter lock, whose objects differ.
inline constexpr std::array python_symbols{
    "_PyRuntime",    "Py_Version",     "_Py_MergeZeroLocalRefcount",
    "Py_Initialize", "PyGC_IsEnabled", "PyCode_Type"};

// Any other name is ignored.
void note_python_symbol(std::string_view name, std::uint64_t address);

bool has_python();

// Those of the calling thread, whose %fs must be the program's.
void append_python_frames(wire::Slot& slot);

// Offsets in CPython's structures, from its headers.
struct PythonLayout {
  int minor;
  // Of a thread.
  int thread_id;
  int native_frame;  // a pointer on the way to the current frame, or 0
  int current_frame;
  // Of a frame.
  int code;
  int previous;
  int owner;     // 0 if it has none
  int position;  // a word that grows with the index of the instruction that is running
  // Of code.
  int first_line;
  int file_name;
  int name;
  int line_table;
  int instructions;  // 0 if they lie elsewhere: the index is then the position's upper half
  // Of a string.
  int ascii_text;
  int wide_text;

  std::int64_t index_at(std::uint64_t word, std::uint64_t of_code) const {
    return instructions == 0 ? static_cast<std::int64_t>(word) >> 32
                             : static_cast<std::int64_t>(word - of_code - instructions) / 2;
  }
  std::uint64_t position_of(std::uint64_t index, std::uint64_t of_code) const {
    return instructions == 0 ? index << 32 : of_code + instructions + 2 * index;
  }
};

// Null if the version is not known.
const PythonLayout* python_layout();
std::uint64_t python_code_type();

// The state of the thread with that thread pointer, one that has a frame if there are several; or
// 0.
std::uint64_t python_thread(const PythonLayout& layout, std::uint64_t thread_pointer);

// Writes a string in UTF-8, with a zero after it, and returns the end of that.
inline constexpr std::size_t python_text_bytes = 800;  // at most
char* put_python_text(char* out, std::uint64_t object, const PythonLayout& layout);

// Goes through the stretches of a code object's instructions that have one line.
class PythonLines {
 public:
  PythonLines(const PythonLayout& layout, std::uint64_t table, int first_line);

  bool next();  // false after the last
  int line() const { return line_; }
  std::int64_t end() const { return end_; }  // the index of the instruction after the stretch

 private:
  unsigned byte_at(std::uint64_t index);

  bool has_pairs_;
  std::uint64_t table_;
  std::uint64_t size_;
  std::uint64_t read_ = 0;
  std::uint64_t chunk_start_ = UINT64_MAX;
  std::array<std::uint8_t, 256> chunk_{};
  int line_;
  std::int64_t end_ = 0;
};

}  // namespace rafter::runtime
