#include "symbols/jit_files.h"

#include <algorithm>
#include <charconv>
#include <tuple>
#include <utility>

#include "base/text.h"

namespace rafter::symbols {
namespace {

bool remove_any_prefix(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  const auto* found =
      std::ranges::find_if(prefixes, [&](std::string_view each) { return text.starts_with(each); });
  if (found != prefixes.end()) text.remove_prefix(found->size());
  return found != prefixes.end();
}

// Takes digits, and the mark before them, off the end. 0 if they are not there.
int remove_number(std::string_view& text, char mark) {
  const std::size_t at = text.rfind(mark);
  int number = 0;
  if (at == std::string_view::npos || !all_digits(text.substr(at + 1))) return number;
  std::from_chars(text.data() + at + 1, text.data() + text.size(), number);
  text = text.substr(0, at);
  return number;
}

// "*smooth /a/b.js:1:19", where the sign is that of the compiler's tier.
void read_v8_name(std::string_view text, JitSymbol& symbol) {
  remove_any_prefix(text, {"~", "^", "+", "*'", "*"});
  const int last = remove_number(text, ':');
  const int before = remove_number(text, ':');
  std::size_t space = text.rfind(' ');
  for (const char* start : {" /", " file://"}) space = std::min(space, text.find(start));
  symbol.name = text.substr(0, last != 0 ? space : text.size());
  if (symbol.name.empty()) symbol.name = "<anonymous>";
  if (last == 0 || space == std::string_view::npos) return;
  text.remove_prefix(space + 1);
  remove_any_prefix(text, {"file://"});
  symbol.file = text;
  symbol.line = before != 0 ? before : last;
}

bool take_hexadecimal(std::string_view& line, std::uint64_t& number) {
  remove_any_prefix(line, {"0x"});
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), number, 16);
  line = trimmed(line.substr(end - line.data()));
  return error == std::errc();
}

// Past the end, it gives zeros.
template <class Number>
Number take_field(std::string_view& bytes) {
  Number number = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&number), sizeof number));
  return number;
}

std::string_view take_string(std::string_view& bytes) {
  const std::string_view text = bytes.substr(0, bytes.find('\0'));
  bytes.remove_prefix(std::min(bytes.size(), text.size() + 1));
  return text;
}

// Code that was inlined from another file keeps the last line of the function's own.
void read_jit_lines(std::string_view record, JitSymbol& symbol) {
  if (take_field<std::uint64_t>(record) != symbol.address) return;
  // Most writers allow for the header of the ELF file that perf makes of the code.
  constexpr std::uint64_t elf_header_bytes = 0x40;
  std::uint64_t shift = 0;
  std::string_view file;
  for (auto left = take_field<std::uint64_t>(record); left > 0 && !record.empty(); --left) {
    const auto address = take_field<std::uint64_t>(record);
    const int line = take_field<std::int32_t>(record);
    take_field<std::int32_t>(record);  // the column
    const std::string_view named = take_string(record);
    if (file.empty() && address >= symbol.address + elf_header_bytes) shift = elf_header_bytes;
    if (named != "\xff") file = named;  // which stands for the one before
    if (line <= 0) continue;
    if (symbol.file.empty()) std::tie(symbol.file, symbol.line) = std::pair(file, line);
    if (file == symbol.file) symbol.lines.push_back({address - shift, line});
  }
  std::ranges::stable_sort(symbol.lines, {}, &JitSymbol::Line::address);
}

}  // namespace

JitSymbol jit_symbol(std::uint64_t address, std::uint64_t size, std::string_view text) {
  JitSymbol symbol{address, size};
  if (remove_any_prefix(text, {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"})) {
    read_v8_name(text, symbol);
    return symbol;
  }
  if (remove_any_prefix(text, {"julia_", "japi1_", "japi3_"})) remove_number(text, '_');
  symbol.name = text;
  return symbol;
}

std::vector<JitSymbol> read_perf_map(std::string_view& rest) {
  std::vector<JitSymbol> symbols;
  for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos;
       rest.remove_prefix(end + 1)) {
    std::string_view line = trimmed(rest.substr(0, end));
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    if (take_hexadecimal(line, address) && take_hexadecimal(line, size) && !line.empty())
      symbols.push_back(jit_symbol(address, size, line));
  }
  return symbols;
}

std::vector<JitSymbol> read_jitdump(std::string_view& rest) {
  constexpr std::uint32_t code_load = 0;
  constexpr std::uint32_t debug_info = 2;
  constexpr std::uint32_t magic = 0x4a69'5444;
  constexpr std::size_t record_head_bytes = 16;
  std::vector<JitSymbol> symbols;
  std::vector<std::string_view> lines;  // they come before their code
  for (std::string_view next = rest; next.size() >= record_head_bytes;) {
    std::string_view fields = next;
    const auto kind = take_field<std::uint32_t>(fields);
    if (kind == magic) take_field<std::uint32_t>(fields);  // the version
    const auto size = take_field<std::uint32_t>(fields);
    if (size < record_head_bytes || size > next.size()) break;
    fields = next.substr(record_head_bytes, size - record_head_bytes);
    next.remove_prefix(size);
    if (kind == debug_info) lines.push_back(fields);
    if (kind != code_load) continue;
    take_field<std::uint64_t>(fields);  // the process and the thread
    take_field<std::uint64_t>(fields);  // the address again
    const auto address = take_field<std::uint64_t>(fields);
    const auto code_bytes = take_field<std::uint64_t>(fields);
    take_field<std::uint64_t>(fields);  // its number
    JitSymbol& symbol = symbols.emplace_back(jit_symbol(address, code_bytes, take_string(fields)));
    for (const std::string_view record : std::exchange(lines, {})) read_jit_lines(record, symbol);
    rest = next;
  }
  return symbols;
}

}  // namespace rafter::symbols
