#include "symbols/jit_code.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <fstream>
#include <iterator>

namespace rafter::symbols {
namespace {

constexpr std::uint64_t window_bytes = 1 << 18;
// A block that begins in a window may end beyond it.
constexpr std::uint64_t window_stride = window_bytes + (1 << 14);

}  // namespace

std::string perf_map_of(int process) { return fmt::format("/tmp/perf-{}.map", process); }

std::uint64_t JitCode::offset_of(int process, std::uint64_t address) {
  const Place window{process, address - address % window_bytes};
  const auto [entry, added] = window_numbers_.try_emplace(window, windows_.size());
  if (added) {
    windows_.push_back(window);
    processes_.insert(process);
  }
  return entry->second * window_stride + address % window_bytes;
}

JitCode::Place JitCode::place_of(std::uint64_t offset) const {
  if (offset / window_stride >= windows_.size()) return {};
  const auto [process, begin] = windows_[offset / window_stride];
  return {process, begin + offset % window_stride};
}

void JitCode::add(int process, JitSymbol symbol) {
  if (symbol.size == 0 || symbol.address + symbol.size < symbol.address) return;
  const JitSymbol* earlier = named_at(process, symbol.address);
  symbols_.erase(symbols_.lower_bound({process, (earlier != nullptr ? *earlier : symbol).address}),
                 symbols_.lower_bound({process, symbol.address + symbol.size}));
  const Place place{process, symbol.address};
  symbols_.emplace(place, std::move(symbol));
}

const JitSymbol* JitCode::named_at(int process, std::uint64_t address) const {
  const auto after = symbols_.upper_bound({process, address});
  if (after == symbols_.begin()) return nullptr;
  const auto& [place, symbol] = *std::prev(after);
  return place.first == process && address - symbol.address < symbol.size ? &symbol : nullptr;
}

void JitCode::note_mapping(const std::string& path) {
  const std::size_t name = path.rfind("/jit-");
  int process = 0;
  if (name != std::string::npos && path.ends_with(".dump") &&
      std::from_chars(&path[name + 5], &path.back(), process).ec == std::errc())
    dumps_[process] = path;
}

// Anyone can write to /tmp, and an earlier process of the same number may have.
void JitCode::read_new(int process, const std::string& path,
                       std::vector<JitSymbol> (*read)(std::string_view&)) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mtime + 1 < started_ && kill(process, 0) != 0))
    return;
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(bytes_read_[path]));
  const std::string text(std::istreambuf_iterator<char>(file), {});
  std::string_view rest = text;
  for (JitSymbol& symbol : read(rest)) add(process, std::move(symbol));
  bytes_read_[path] += text.size() - rest.size();
}

void JitCode::read_names(int process) {
  read_new(process, perf_map_of(process), read_perf_map);
  if (dumps_.contains(process)) read_new(process, dumps_[process], read_jitdump);
}

const Function* JitCode::function_at(std::uint64_t offset) {
  const auto [process, address] = place_of(offset);
  const JitSymbol* symbol = named_at(process, address);
  if (symbol == nullptr) return nullptr;
  auto& [key, function] = *functions_.try_emplace({symbol->name, symbol->file, symbol->line}).first;
  function.symbol = std::get<0>(key);
  if (function.range_at(offset).contains(offset)) return &function;
  const std::uint64_t inside = offset % window_stride;
  const Range range{
      offset - std::min(inside, address - symbol->address),
      offset + std::min(window_stride - inside, symbol->address + symbol->size - address)};
  std::erase_if(function.code,
                [&](Range other) { return other.begin < range.end && range.begin < other.end; });
  function.code.insert(std::ranges::upper_bound(function.code, range), range);
  return &function;
}

Frame JitCode::place_at(std::uint64_t offset) {
  const auto [process, address] = place_of(offset);
  const JitSymbol* symbol = named_at(process, address);
  if (symbol == nullptr) return {};
  const auto after =
      std::ranges::upper_bound(symbol->lines, address, {}, &JitSymbol::Line::address);
  // Julia names the files of its own library from its own folder.
  const std::string file = symbol->file.starts_with("./") && symbol->file.ends_with(".jl")
                               ? "<julia>" + symbol->file.substr(1)
                               : symbol->file;
  return {.file = file,
          .line = after != symbol->lines.begin() ? after[-1].line : symbol->line,
          .declared_file = file,
          .declared_line = symbol->line};
}

void JitCode::write(std::uint64_t offset, std::span<const std::uint8_t> text) {
  bytes_.resize(std::max(bytes_.size(), offset + text.size()));
  written_.resize(bytes_.size());
  for (const std::uint8_t byte : text) {
    bytes_[offset] = byte;
    written_[offset++] = true;
  }
}

}  // namespace rafter::symbols
