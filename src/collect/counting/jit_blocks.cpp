#include "collect/counting/jit_blocks.h"

#include <ranges>

#include "mangling/demangle.h"

namespace rafter::collect {
namespace {

// Numba tags each function with its options, and puts a script's in the module `__main__`.
std::string without_tags(std::string name) {
  for (std::size_t at = 0; (at = name.find("[abi:")) != std::string::npos;)
    name.erase(at, std::min(name.find(']', at), name.size() - 1) + 1 - at);
  constexpr std::string_view script = "__main__::";
  return name.starts_with(script) ? name.substr(script.size()) : name;
}

}  // namespace

void JitBlocks::begin_process(int process, std::span<const LoggedBlock> log, bool names_late) {
  process_ = process;
  names_late_ = names_late;
  if (log.empty()) return;
  for (const LoggedBlock& each : log) {
    if (each.entry.kind != wire::EntryKind::jit_symbol) continue;
    const std::string symbol(each.text.begin(), each.text.end());
    code_.add(process, symbols::jit_symbol(each.entry.offset, each.entry.counter,
                                           without_tags(mangling::demangle(symbol))));
  }
  code_.read_names(process);
  for (const LoggedBlock& each : std::views::reverse(log)) offset_of(each);
}

// A JIT patches the constants in its calls, which changes no instruction's shape.
std::optional<std::uint64_t> JitBlocks::offset_of(const LoggedBlock& block) {
  const wire::LogEntry& entry = block.entry;
  if (entry.module != 0 ||
      (entry.kind != wire::EntryKind::block && entry.kind != wire::EntryKind::shortfall) ||
      !(names_late_ || code_.is_named(process_, entry.offset)))
    return std::nullopt;
  const std::uint64_t start = code_.offset_of(process_, entry.offset);
  for (const bool writes : {false, true}) {
    for (std::size_t at = 0; at < block.text.size();) {
      const Shape& shape = shape_of(block.text.subspan(at));
      if (code_.is_written(start + at)) {
        const auto known = shapes_.find(start + at);
        if (!writes && (known == shapes_.end() || known->second != &shape)) return std::nullopt;
      } else if (writes) {
        shapes_[start + at] = &shape;
        code_.write(start + at, block.text.subspan(at, shape.length));
      }
      at += shape.length;
    }
  }
  return start;
}

}  // namespace rafter::collect
