// The statements of a Python file, and how its loops nest. The translator and the host must agree
// on where a statement begins.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace rafter::wire {

class PythonOutline {
 public:
  // One logical line.
  struct Statement {
    int first = 0;
    int last = 0;
    int loop = 0;      // the first line of the innermost loop around it; 0 if there is none
    std::string code;  // on one line, without comments, and with its strings emptied

    bool begins_with(std::string_view word) const {
      return code.starts_with(word) && (code.size() == word.size() || !is_word(code[word.size()]));
    }
    bool is_loop() const {
      return begins_with("for") || begins_with("while") || begins_with("async for");
    }
  };

  static bool is_word(char letter) {
    return (letter & 0x80) != 0 || letter == '_' || (letter >= '0' && letter <= '9') ||
           ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
  }

  explicit PythonOutline(std::string_view text = {}) : rest_(text) {
    if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
    std::vector<std::pair<std::size_t, int>> loops;  // that are open: indentation and line
    while (!rest_.empty()) {
      const std::size_t indent = std::min(rest_.find_first_not_of(" \t\f"), rest_.size());
      rest_.remove_prefix(indent);
      Statement statement = take_statement();
      if (statement.code.empty()) continue;
      while (!loops.empty() && loops.back().first >= indent) loops.pop_back();
      if (!loops.empty()) statement.loop = loops.back().second;
      if (statement.is_loop()) loops.emplace_back(indent, statement.first);
      statements_.push_back(std::move(statement));
    }
  }

  // Null if the line is part of none.
  const Statement* at(int line) const {
    const auto found = std::ranges::lower_bound(statements_, line, {}, &Statement::last);
    return found != statements_.end() && found->first <= line ? &*found : nullptr;
  }

 private:
  // The next character, with any kind of line ending as one '\n'.
  char take() {
    if (rest_.starts_with("\r\n")) rest_.remove_prefix(1);
    const char letter = rest_.empty() || rest_.front() == '\r' ? '\n' : rest_.front();
    if (!rest_.empty()) rest_.remove_prefix(1);
    if (letter == '\n') ++line_;
    return letter;
  }

  void skip_string(char quote) {
    const std::string triple(3, quote);
    const bool is_long = rest_.starts_with(triple.substr(1));
    const std::string_view end = std::string_view(triple).substr(is_long ? 0 : 2);
    if (is_long) rest_.remove_prefix(2);
    while (!rest_.empty() && !rest_.starts_with(end) && (is_long || rest_.front() != '\n')) {
      if (take() == '\\') take();
    }
    if (rest_.starts_with(end)) rest_.remove_prefix(end.size());
  }

  Statement take_statement() {
    Statement statement{.first = line_};
    for (int depth = 0; true;) {
      statement.last = line_;
      const char letter = take();
      if (letter == '\n' && (depth <= 0 || rest_.empty())) return statement;
      if (letter == '#') {
        rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
      } else if (letter == '"' || letter == '\'') {
        skip_string(letter);
        statement.code += "''";
      } else {
        if (letter == '\\') take();
        if (letter == '(' || letter == '[' || letter == '{') ++depth;
        if (letter == ')' || letter == ']' || letter == '}') --depth;
        statement.code += letter == '\n' || letter == '\\' ? ' ' : letter;
      }
    }
  }

  std::string_view rest_;  // only while it is made
  int line_ = 1;
  std::vector<Statement> statements_;
};

}  // namespace rafter::wire
