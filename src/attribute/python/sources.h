// The user's Python files.
#pragma once

#include <map>
#include <string>

#include "model/profile.h"
#include "wire/python_outline.h"

namespace rafter::attribute {

class PythonSources {
 public:
  using Statement = wire::PythonOutline::Statement;
  // Null if the file cannot be read.
  const Statement* statement_at(const std::string& file, int line);

 private:
  std::map<std::string, wire::PythonOutline> outlines_;
};

PythonStatement kind_of(const PythonSources::Statement& statement);

// Whether a frame of that file is the user's. Not all that is named like "<string>" is.
bool is_users_python(const std::string& file);

}  // namespace rafter::attribute
