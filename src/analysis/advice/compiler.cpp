#include "analysis/advice/compiler.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace rafter::analysis {

Compiler::Compiler(const CodeTraits& code)
    : producer_(code.compiler.value_or("")),
      sse_only_(code.sse_only),
      unoptimised_(code.unoptimised) {}

bool Compiler::is_fortran() const {
  return rafter::has(producer_, "Fortran") || rafter::has(producer_, "flang");
}
bool Compiler::is_rust() const { return rafter::has(producer_, "rustc"); }
bool Compiler::is_clang() const { return rafter::has(producer_, "clang") && !is_rust(); }

bool Compiler::has(std::string_view flag) const {
  // GCC records what `native` stood for, and Clang no flags at all, so the code itself is asked.
  if (flag == "-march=native") return !sse_only_;
  if (flag == "-O3" && is_rust()) return !unoptimised_;
  const bool is_fast_math =
      flag == "-ffast-math" || flag == "-fno-math-errno" || flag == "-freciprocal-math";
  const std::string opposite = flag.starts_with("-fno-") ? fmt::format("-f{}", flag.substr(5))
                                                         : fmt::format("-fno-{}", flag.substr(2));
  bool is_on = flag == "-fno-math-errno" && (is_fortran() || is_rust());
  // That is how GCC starts, but for the strict standards.
  if (flag == "-ffp-contract=fast")
    is_on = producer_.starts_with("GNU") && !rafter::has(producer_, "-std=c");
  bool is_fast = false;
  for (const std::string_view word : words_of(producer_)) {
    if (word.starts_with("-O")) is_fast = word == "-Ofast";
    if (word == flag || (is_fast_math && word == "-ffast-math") ||
        (flag == "-fopenmp-simd" && word == "-fopenmp")) {
      is_on = true;
    } else if (word == opposite ||
               word.starts_with(flag == "-O3" ? "-O" : flag.substr(0, flag.find('=')))) {
      is_on = false;
    }
  }
  return is_on || (is_fast && (is_fast_math || flag == "-O3"));
}

std::string Compiler::missing(std::initializer_list<std::string_view> flags) const {
  std::vector<std::string_view> words;
  for (const std::string_view flag : flags) {
    if (has(flag)) continue;
    if (!is_rust()) {
      words.push_back(flag);
    } else if (flag == "-march=native") {
      words.insert(words.begin(), "RUSTFLAGS='-C target-cpu=native'");
    } else if (flag == "-O3") {
      words.emplace_back("cargo build --release");
    }
  }
  return fmt::format("{}", fmt::join(words, " "));
}

std::string Compiler::simd_directive(std::string_view clause) const {
  return fmt::format("'{} simd{}{}'{}", is_fortran() ? "!$omp" : "#pragma omp",
                     clause.empty() ? "" : " ", clause,
                     has("-fopenmp-simd") ? "" : " with -fopenmp-simd");
}

std::string_view Compiler::vector_report() const {
  return is_rust()    ? "RUSTFLAGS='-C remark=loop-vectorize'"
         : is_clang() ? "-Rpass-analysis=loop-vectorize"
                      : "-fopt-info-vec-missed";
}

}  // namespace rafter::analysis
