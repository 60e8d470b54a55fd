// The name of a row or of a function, and its shorter forms.
#pragma once

#include <string>
#include <string_view>

namespace rafter {

// What a row stands for.
enum class Role {
  code,
  cold_functions,  // those of a module that did next to nothing
  generated,       // code that is in no file
  unsampled,       // time that no sample saw
  interpreter,     // all of CPython's own functions
};

// It does not own its text.
class Name {
 public:
  explicit Name(std::string_view text) : text_(text) {}
  // Of any role but `code`.
  static const char* of(Role role);

  Role role() const;
  // "std::sort<int*>", "(anonymous namespace)::Grid::operator()".
  std::string_view without_parameters() const;
  // Without return type and template arguments too: "std::sort", "Grid::step::lambda".
  std::string short_form() const;
  // Of a lambda, a closure or a functor's operator.
  bool is_callable() const;

 private:
  std::string_view text_;
};

}  // namespace rafter
