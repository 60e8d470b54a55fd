// The compiler that built some code, by what it says of itself, so that advice is in its words and
// asks for no flag that is on.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "model/profile.h"

namespace rafter::analysis {

class Compiler {
 public:
  explicit Compiler(const CodeTraits& code);

  bool is_fortran() const;
  bool is_rust() const;
  bool is_clang() const;

  // Flags are as GCC spells them. One that another implies is on too.
  bool has(std::string_view flag) const;
  // Those that are not on, as this compiler spells them; empty if it has none left.
  std::string missing(std::initializer_list<std::string_view> flags) const;

  // "'#pragma omp simd CLAUSE'", with the flag that it needs.
  std::string simd_directive(std::string_view clause = "") const;
  // The flag that makes it tell why it has not vectorised a loop.
  std::string_view vector_report() const;

 private:
  std::string producer_;
  bool sse_only_;
  bool unoptimised_;
};

}  // namespace rafter::analysis
