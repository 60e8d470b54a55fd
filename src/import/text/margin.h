// What a launcher, a log or a document puts before each line of a report: "3: ", "12:00:01 ", "> ".
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rafter::import {

class Margin {
 public:
  struct Line {
    std::string_view text;
    std::string_view rank;  // empty unless the margin names one
  };

  // The margins that `line` may have, with the most marks first. The empty one is among them.
  static std::vector<Margin> all_of(std::string_view line);

  // A line that lacks the margin stays whole.
  Line strip(std::string_view line) const;
  // Whether it is `other` and an indent.
  bool indents(const Margin& other) const {
    return marks_ == other.marks_ && other.indent_.empty();
  }
  bool is_comment() const { return marks_.find('#') != std::string::npos; }

 private:
  std::string marks_;  // a letter for the kind of each
  std::string indent_;
};

}  // namespace rafter::import
