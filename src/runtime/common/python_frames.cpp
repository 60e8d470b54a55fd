#include "runtime/common/python_frames.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "runtime/common/system_call.h"

namespace rafter::runtime {
namespace {

constexpr std::array layouts{
    PythonLayout{10, 176, 0, 24, 32, 24, 0, 92, 40, 104, 112, 120, 0, 48, 72},
    PythonLayout{11, 152, 56, 8, 32, 48, 69, 56, 72, 112, 128, 136, 184, 48, 72},
    PythonLayout{12, 136, 56, 0, 0, 8, 70, 56, 68, 112, 128, 136, 192, 40, 56},
    PythonLayout{13, 152, 0, 72, 0, 8, 70, 56, 68, 112, 128, 136, 200, 40, 56},
    PythonLayout{14, 152, 0, 72, 0, 8, 74, 56, 68, 112, 128, 136, 208, 40, 56},
    PythonLayout{15, 176, 0, 72, 0, 8, 74, 56, 68, 112, 128, 136, 208, 40, 56},
};
// These are the same in all of them.
constexpr int next_thread = 8;
constexpr int length = 16;
constexpr int text_state = 32;
constexpr int bytes_data = 32;
constexpr int first_owner_in_c = 3;

constexpr int most_frames = 128;
constexpr std::size_t longest_text = 400;
static_assert(2 * longest_text <= python_text_bytes);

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
  if (minor == 10) return word_at(word_at(runtime + 40) + 8);
  if (minor < 13) return word_at(word_at(runtime + 48) + (minor == 11 ? 16 : 72));
  // From 3.13 on, the runtime begins with a table of its own offsets.
  const Copy<80> offsets(runtime);
  return word_at(word_at(runtime + offsets.at(40) + 8) + offsets.at(72));
}

std::uint64_t frame_of_thread(const PythonLayout& layout, std::uint64_t state) {
  if (layout.native_frame != 0) state = word_at(state + layout.native_frame);
  return word_at(state + layout.current_frame);
}

char* put_utf8(char* out, std::uint32_t point) {
  const int tails = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  *out++ = static_cast<char>(tails == 0 ? point : 0xff80U >> tails | point >> 6 * tails);
  for (int tail = tails - 1; tail >= 0; --tail)
    *out++ = static_cast<char>(0x80 | (point >> 6 * tail & 63));
  return out;
}

}  // namespace

char* put_python_text(char* out, std::uint64_t object, const PythonLayout& layout) {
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

PythonLines::PythonLines(const PythonLayout& layout, std::uint64_t table, int first_line)
    : has_pairs_(layout.minor == 10),
      table_(table),
      size_(std::min<std::uint64_t>(word_at(table + length), 1 << 20)),
      line_(first_line) {}

unsigned PythonLines::byte_at(std::uint64_t index) {
  if (const std::uint64_t start = index - index % chunk_.size(); start != chunk_start_)
    read_memory(table_ + bytes_data + (chunk_start_ = start), chunk_.data(), chunk_.size());
  return chunk_[index % chunk_.size()];
}

// In 3.10 an entry is two bytes: its length in bytes, and what it adds to the line. Later it starts
// with a byte 1KKKKLLL: its kind, and its length in instructions less one.
bool PythonLines::next() {
  if (read_ >= size_) return false;
  const unsigned first = byte_at(read_++);
  if (has_pairs_) {
    end_ += first / 2;
    const auto added = static_cast<int>(byte_at(read_++) ^ 128) - 128;
    if (added != -128) line_ += added;
    return true;
  }
  end_ += (first & 7) + 1;
  const int kind = static_cast<int>(first >> 3 & 15);
  if (kind >= 10 && kind <= 12) line_ += kind - 10;
  unsigned delta = 0;
  // Of the next six bits of a line delta, if one is being read.
  for (int shift = kind == 13 || kind == 14 ? 0 : -1; read_ < size_ && byte_at(read_) < 128;) {
    const unsigned byte = byte_at(read_++);
    if (shift < 0 || shift >= 30) continue;
    delta |= (byte & 63) << shift;
    shift = (byte & 64) != 0 ? shift + 6 : -1;
  }
  line_ += static_cast<int>(delta >> 1) * ((delta & 1) != 0 ? -1 : 1);
  return true;
}

void note_python_symbol(std::string_view name, std::uint64_t address) {
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    // A program's own copy of a library's variable is the one in use, and is seen first.
    if (name == python_symbols[index] && addresses[index] == 0) addresses[index] = address;
  }
}

bool has_python() { return addresses[3] != 0; }

std::uint64_t python_code_type() { return addresses[5]; }

const PythonLayout* python_layout() {
  const int minor = addresses[1] != 0   ? static_cast<int>(word_at(addresses[1]) >> 16) - 0x300
                    : addresses[4] != 0 ? 10
                                        : 0;
  const auto* found = std::ranges::find(layouts, minor, &PythonLayout::minor);
  return found != layouts.end() && addresses[2] == 0 ? found : nullptr;
}

std::uint64_t python_thread(const PythonLayout& layout, std::uint64_t thread_pointer) {
  std::uint64_t own = 0;
  std::uint64_t state = first_thread(layout.minor);
  for (int count = 0; state != 0 && count < 1024; ++count) {
    const Copy<184> thread(state);
    if (thread.at(layout.thread_id) == thread_pointer) own = state;
    if (own == state && frame_of_thread(layout, own) != 0) break;
    state = thread.at(next_thread);
  }
  return own;
}

void append_python_frames(wire::Slot& slot) {
  if (!has_python()) return;
  const PythonLayout* known = python_layout();
  slot.header.python =
      known != nullptr ? wire::PythonState::readable : wire::PythonState::unknown_version;
  if (known == nullptr) return;
  const PythonLayout& layout = *known;

  std::uint64_t frame = frame_of_thread(layout, python_thread(layout, ask_for_thread_pointer()));
  char* const start = slot.data.data() + slot.header.size;
  char* out = start;
  for (int count = 0;
       frame != 0 && count < most_frames && out + 3 * python_text_bytes < slot.data.end();
       ++count) {
    const Copy<104> fields(frame);
    frame = fields.at(layout.previous);
    const std::uint64_t code_at = fields.at(layout.code) & ~7UL;
    if (code_at == 0 ||
        (layout.owner != 0 && fields.at<std::uint8_t>(layout.owner) >= first_owner_in_c))
      continue;
    const Copy<144> code(code_at);
    if (std::ranges::count(import_files, code.at(layout.file_name)) != 0) continue;
    const std::int64_t index = layout.index_at(fields.at(layout.position), code_at);
    PythonLines lines(layout, code.at(layout.line_table), code.at<int>(layout.first_line));
    while (lines.end() <= index && lines.next()) {
    }
    const int line = lines.line();
    std::memcpy(out, &line, sizeof line);
    char* file = put_python_text(out + sizeof line, code.at(layout.name), layout);
    char* end = put_python_text(file, code.at(layout.file_name), layout);
    if (std::string_view(file).starts_with("<frozen importlib")) {
      import_files[import_files[0] == 0 ? 0 : 1] = code.at(layout.file_name);
    } else {
      out = end;
    }
  }
  slot.header.python_bytes = out - start;
  slot.header.size += slot.header.python_bytes;
}

}  // namespace rafter::runtime
