#include "mangling/demangle.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

// From libiberty, whose header clashes with the C library's. Null if the symbol is not Rust's.
extern "C" char* rust_demangle(const char* symbol, int options);

namespace rafter::mangling {
namespace {

constexpr auto npos = std::string_view::npos;

constexpr std::string_view keyword = "operator";

bool is_of_identifier(char letter) {
  const int small = letter | 0x20;
  return (small >= 'a' && small <= 'z') || (letter >= '0' && letter <= '9') || letter == '_';
}

bool starts_operator(std::string_view name, std::size_t at) {
  const std::size_t end = at + keyword.size();
  return name.substr(at).starts_with(keyword) && (at == 0 || !is_of_identifier(name[at - 1])) &&
         (end == name.size() || !is_of_identifier(name[end]));
}

// Of the sign after the keyword, whose brackets open nothing.
std::size_t sign_length(std::string_view rest) {
  if (rest.starts_with("()") || rest.starts_with("[]")) return 2;
  for (const std::string_view sign : {" new[]", " delete[]", "<=>", "<<", ">>", "->", "<", ">"}) {
    if (rest.starts_with(sign)) return sign.size();
  }
  return 0;
}

std::string without_arguments(std::string_view name) {
  std::string kept;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (starts_operator(name, at)) {
      const std::size_t length = keyword.size() + sign_length(name.substr(at + keyword.size()));
      if (depth == 0) kept += name.substr(at, length);
      at += length - 1;
      continue;
    }
    const char letter = name[at];
    if (letter == '<' || letter == '(' || letter == '[') ++depth;
    if (depth == 0) kept += letter;
    if ((letter == '>' || letter == ')' || letter == ']') && depth > 0) --depth;
  }
  for (const std::string_view qualifier : {" &&", " &", " const", " "}) {
    if (kept.ends_with(qualifier)) kept.resize(kept.size() - qualifier.size());
  }
  return kept;
}

bool ends_in_name(std::string_view name, std::string_view wanted) {
  if (!name.ends_with(wanted)) return false;
  name.remove_suffix(wanted.size());
  return name.empty() || name.ends_with("::") || name.ends_with(' ');
}

using Allocated = std::unique_ptr<char, decltype(&std::free)>;

void replace_each(std::string& text, std::string_view part, std::string_view by) {
  for (std::size_t at = 0; (at = text.find(part, at)) != npos; at += by.size())
    text.replace(at, part.size(), by);
}

// "Grid<f64>::step", of "<Grid<f64> as Solver>::step".
std::string as_written_in_rust(std::string name) {
  std::size_t type_end = npos;
  int depth = 0;
  for (std::size_t at = 0; name.starts_with('<') && at < name.size(); ++at) {
    if (name[at] == '<') ++depth;
    if (depth == 1 && name.compare(at, 4, " as ") == 0) type_end = std::min(type_end, at);
    if (name[at] != '>' || name[at - 1] == '-' || --depth != 0) continue;
    name = name.substr(1, std::min(type_end, at) - 1) + name.substr(at + 1);
    break;
  }
  replace_each(name, "::<", "<");
  replace_each(name, "{{closure}}", "{closure}");
  return name;
}

}  // namespace

bool is_of_rust(std::string_view symbol) {
  constexpr std::size_t hash_length = 20;  // "17h", 16 digits and "E"
  return (symbol.starts_with("_R") && symbol.size() > 2 && symbol[2] >= 'A' && symbol[2] <= 'Z') ||
         (symbol.starts_with("_ZN") && symbol.ends_with('E') && symbol.size() > hash_length &&
          symbol.substr(symbol.size() - hash_length).starts_with("17h"));
}

SplitSymbol split_symbol(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('@'));
  if (symbol.find('.') == npos) return {symbol};
  SplitSymbol split{symbol};
  const auto cut_at = [&](std::string_view suffix) {
    const std::size_t at = symbol.find(suffix);
    split.function = split.function.substr(0, at);
    return at != npos;
  };
  // Only known suffixes go: Go's own names are full of dots.
  for (const char* suffix : {".isra.", ".constprop.", ".lto_priv.", ".llvm.", ".localalias",
                             ".specialized.", ".__uniq.", ".simdclone."}) {
    cut_at(suffix);
  }
  for (const char* suffix : {".cold", ".part.", "._omp_fn.", "._omp_cpyfn.", "._loopfn.",
                             ".omp_outlined", ".omp_task_entry", ".DIR.OMP.", ".extracted"}) {
    if (cut_at(suffix)) split.piece = Piece::fragment;
  }
  // Nested functions, of C and Fortran, are numbered.
  const std::size_t dot = split.function.rfind('.');
  if (dot != npos && split.function.find_first_not_of("0123456789", dot + 1) == npos) {
    split.function = split.function.substr(0, dot);
  }
  return split;
}

std::string demangle(std::string_view symbol) {
  std::string name(symbol);
  if (const std::size_t at = name.find("_MOD_"); name.starts_with("__") && at != npos && at > 2) {
    return name.substr(2, at - 2) + "::" + name.substr(at + 5);
  }
  if (const Allocated text(is_of_rust(name) ? rust_demangle(name.c_str(), 0) : nullptr, &std::free);
      text)
    return as_written_in_rust(text.get());
  if (!name.starts_with("_Z")) return name;
  const Allocated text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  return text ? text.get() : name;
}

bool is_called(std::string_view name, std::string_view wanted) {
  return ends_in_name(name, wanted) || ends_in_name(without_arguments(name), wanted) ||
         ends_in_name(name.substr(0, name.rfind('(')), wanted) ||
         (name.ends_with('_') && name.substr(0, name.size() - 1) == wanted);
}

std::string_view literal_part(std::string_view wanted) {
  wanted = wanted.substr(0, std::min(wanted.find(keyword), wanted.find_first_of("<([{")));
  wanted = wanted.substr(0, wanted.find_last_not_of(": ") + 1);
  wanted.remove_prefix(wanted.find_last_of(":~ ") + 1);
  return wanted == "std" ? "" : wanted;
}

}  // namespace rafter::mangling
