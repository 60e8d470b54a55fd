#include "runtime/common/python_frames.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "runtime/common/system_call.h"

namespace rafter::runtime {
namespace {

// Offsets in CPython's structures, from its headers.
struct Layout {
  int thread_id;
  int native_frame;  // a pointer on the way to the current frame, or 0
  int current_frame;
  int code;
  int previous;
  int owner;
  int first_line;
  int instructions;
  int ascii_text;
  int wide_text;
};

constexpr int oldest_minor = 11;
constexpr std::array layouts{
    Layout{152, 56, 8, 32, 48, 69, 72, 184, 48, 72},
    Layout{136, 56, 0, 0, 8, 70, 68, 192, 40, 56},
    Layout{152, 0, 72, 0, 8, 70, 68, 200, 40, 56},
    Layout{152, 0, 72, 0, 8, 74, 68, 208, 40, 56},
};
// These are the same in all of them.
constexpr int next_thread = 8;
constexpr int instruction_pointer = 56;
constexpr int file_name = 112;
constexpr int qualified_name = 128;
constexpr int line_table = 136;
constexpr int length = 16;
constexpr int text_state = 32;
constexpr int bytes_data = 32;
constexpr int first_owner_in_c = 3;

constexpr int most_frames = 128;
constexpr std::size_t longest_text = 300;

std::array<std::uint64_t, python_symbols.size()> addresses;
// The file names of the import machinery, whose many frames tell the user nothing.
std::array<std::uint64_t, 2> import_files;

// A copy of the start of an object. What could not be read is zero.
template <std::size_t Size>
class Copy {
 public:
  explicit Copy(std::uint64_t address) { read_memory(address, bytes_.data(), Size); }

  template <class Field = std::uint64_t>
  Field at(std::size_t offset) const {
    Field field{};
    std::memcpy(&field, &bytes_[offset], sizeof field);
    return field;
  }

 private:
  std::array<std::byte, Size> bytes_{};
};

std::uint64_t word_at(std::uint64_t address) { return Copy<8>(address).at(0); }

std::uint64_t first_thread(int minor) {
  const std::uint64_t runtime = addresses[0];
  if (minor < 13) return word_at(word_at(runtime + 48) + (minor == 11 ? 16 : 72));
  // From 3.13 on, the runtime begins with a table of its own offsets.
  const Copy<80> offsets(runtime);
  return word_at(word_at(runtime + offsets.at(40) + 8) + offsets.at(72));
}

// Each entry starts with a byte 1KKKKLLL: its kind, and its length in instructions less one.
int line_at(std::uint64_t table, int line, std::int64_t instruction) {
  const std::uint64_t size = std::min<std::uint64_t>(word_at(table + length), 1 << 20);
  unsigned delta = 0;
  int shift = -1;  // of the next six bits of a line delta, if one is being read
  for (std::uint64_t done = 0; done < size; done += 256) {
    const Copy<256> chunk(table + bytes_data + done);
    for (std::size_t index = 0; index < std::min<std::uint64_t>(256, size - done); ++index) {
      const unsigned byte = chunk.at<std::uint8_t>(index);
      if ((byte & 128) != 0) {
        if (instruction < 0) return line;
        const int kind = static_cast<int>(byte >> 3 & 15);
        instruction -= (byte & 7) + 1;
        if (kind >= 10 && kind <= 12) line += kind - 10;
        shift = kind == 13 || kind == 14 ? 0 : -1;
        delta = 0;
      } else if (shift >= 0 && shift < 30) {
        delta |= (byte & 63) << shift;
        shift = (byte & 64) != 0 ? shift + 6 : -1;
        if (shift < 0) line += static_cast<int>(delta >> 1) * ((delta & 1) != 0 ? -1 : 1);
      }
    }
  }
  return line;
}

char* put_utf8(char* out, std::uint32_t point) {
  const int tails = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  *out++ = static_cast<char>(tails == 0 ? point : 0xff80U >> tails | point >> 6 * tails);
  for (int tail = tails - 1; tail >= 0; --tail)
    *out++ = static_cast<char>(0x80 | (point >> 6 * tail & 63));
  return out;
}

char* put_text(char* out, std::uint64_t object, const Layout& layout) {
  const Copy<72 + longest_text> text(object);
  const unsigned state = text.at<std::uint8_t>(text_state);
  const std::size_t width = state >> 2 & 7;
  const std::size_t start = (state & 64) != 0 ? layout.ascii_text : layout.wide_text;
  for (std::size_t index = 0;
       width != 0 && index < std::min(text.at(length), (longest_text - 4) / width); ++index) {
    const std::uint32_t point =
        text.at<std::uint32_t>(start + index * width) & (width >= 4 ? ~0U : (1U << 8 * width) - 1);
    if (point != 0) out = put_utf8(out, point);
  }
  *out = '\0';
  return out + 1;
}

}  // namespace

void note_python_symbol(std::string_view name, std::uint64_t address) {
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    if (name == python_symbols[index]) addresses[index] = address;
  }
}

bool has_python() { return addresses[3] != 0; }

void append_python_frames(wire::Slot& slot) {
  if (!has_python()) return;
  const int minor = static_cast<int>(word_at(addresses[1]) >> 16) - 0x300;
  const auto index = static_cast<std::size_t>(minor - oldest_minor);
  const bool is_known = index < layouts.size() && addresses[2] == 0;
  slot.header.python = is_known ? wire::PythonState::readable : wire::PythonState::unknown_version;
  if (!is_known) return;
  const Layout& layout = layouts[index];

  const std::uint64_t thread_pointer = ask_for_thread_pointer();
  std::uint64_t frame = 0;
  std::uint64_t state = first_thread(minor);
  for (int count = 0; state != 0 && frame == 0 && count < 1024; ++count) {
    const Copy<160> thread(state);
    if (thread.at(layout.thread_id) == thread_pointer) {
      frame = layout.native_frame != 0
                  ? word_at(thread.at(layout.native_frame) + layout.current_frame)
                  : thread.at(layout.current_frame);
    }
    state = thread.at(next_thread);
  }
  char* const start = slot.data.data() + slot.header.size;
  char* out = start;
  for (int count = 0; frame != 0 && count < most_frames && out + 5 * longest_text < slot.data.end();
       ++count) {
    const Copy<80> fields(frame);
    frame = fields.at(layout.previous);
    const std::uint64_t code_at = fields.at(layout.code) & ~7UL;
    if (code_at == 0 || fields.at<std::uint8_t>(layout.owner) >= first_owner_in_c) continue;
    const Copy<144> code(code_at);
    if (std::ranges::count(import_files, code.at(file_name)) != 0) continue;
    const auto offset =
        static_cast<std::int64_t>(fields.at(instruction_pointer) - code_at) - layout.instructions;
    const int line = line_at(code.at(line_table), code.at<int>(layout.first_line), offset / 2);
    std::memcpy(out, &line, sizeof line);
    char* file = put_text(out + sizeof line, code.at(qualified_name), layout);
    char* end = put_text(file, code.at(file_name), layout);
    if (std::string_view(file).starts_with("<frozen importlib")) {
      import_files[import_files[0] == 0 ? 0 : 1] = code.at(file_name);
    } else {
      out = end;
    }
  }
  slot.header.python_bytes = out - start;
  slot.header.size += slot.header.python_bytes;
}

}  // namespace rafter::runtime
