// From the names that compilers write to the names that people wrote.
#pragma once

#include <string>
#include <string_view>

namespace rafter::mangling {

// What a compiler made of a source function.
enum class Piece {
  whole,     // the function, or a specialised copy: entering it is a call
  fragment,  // a cold part, a split-off tail or an OpenMP body
};

struct SplitSymbol {
  std::string_view function;  // still mangled; empty for an OpenMP body that names none
  Piece piece = Piece::whole;
};

// Takes off what follows the function's own symbol: ".cold", ".isra.0", "._omp_fn.3", "@VERSION".
SplitSymbol split_symbol(std::string_view symbol);

// In either of its manglings.
bool is_of_rust(std::string_view symbol);

// Knows C++, Rust and the procedures of Fortran modules. Any other name stays as it is.
std::string demangle(std::string_view symbol);

// Whether `wanted` is the demangled `name`, with or without its scopes, template arguments and
// parameters.
bool is_called(std::string_view name, std::string_view wanted);

// A part of `wanted` that every symbol of that name holds letter for letter, so that most need not
// be demangled. It may be empty.
std::string_view literal_part(std::string_view wanted);

}  // namespace rafter::mangling
