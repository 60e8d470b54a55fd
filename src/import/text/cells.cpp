#include "import/text/cells.h"

#include <new>

#include "base/text.h"

namespace rafter::import {

Cells::Cells() {
  csv_init(&parser_, CSV_REPALL_NL);
  csv_set_blk_size(&parser_, 1 << 16);
}

Cells::~Cells() { csv_free(&parser_); }

bool Cells::split(std::string_view line, char separator) {
  if (is_open_) csv_fini(&parser_, nullptr, nullptr, nullptr);
  csv_set_delim(&parser_, separator);
  text_.clear();
  ends_.clear();
  return feed(line);
}

bool Cells::go_on(std::string_view line) { return feed(line); }

bool Cells::feed(std::string_view line) {
  const auto on_cell = [](void* bytes, std::size_t size, void* self) {
    Cells& cells = *static_cast<Cells*>(self);
    cells.text_ += trimmed({static_cast<const char*>(bytes), size});
    cells.ends_.push_back(cells.text_.size());
  };
  const auto on_row = [](int, void* self) { static_cast<Cells*>(self)->is_open_ = false; };
  is_open_ = true;
  for (const std::string_view part : {line, std::string_view("\n")}) {
    if (csv_parse(&parser_, part.data(), part.size(), on_cell, on_row, this) != part.size()) {
      throw std::bad_alloc();
    }
  }
  return !is_open_;
}

std::string_view Cells::operator[](std::size_t index) const {
  if (index >= ends_.size()) return {};
  const std::size_t start = index == 0 ? 0 : ends_[index - 1];
  return {text_.data() + start, ends_[index] - start};
}

bool Cells::is_blank() const { return text_.empty(); }

bool Ruler::is_rule(std::string_view line) {
  return has(line, "---") && line.find_first_not_of("- \t") == line.npos;
}

Ruler::Ruler(std::string_view rule) {
  for (const std::string_view dashes : words_of(rule))
    starts_.push_back(dashes.data() - rule.data());
}

std::vector<std::string_view> Ruler::cells(std::string_view line) const {
  std::vector<std::string_view> cells;
  for (std::size_t index = 0; index < starts_.size(); ++index) {
    const std::size_t start = index == 0 ? 0 : std::min(starts_[index], line.size());
    const std::size_t end = index + 1 < starts_.size() ? starts_[index + 1] : line.size();
    cells.push_back(trimmed(line.substr(start, end - start)));
  }
  return cells;
}

}  // namespace rafter::import
