#include "import/text/tagged_lines.h"

namespace rafter::import {
namespace {

// Empty if `text` does not start with one.
std::string_view stream_tag_at(std::string_view text) {
  if (!text.starts_with('[')) return {};
  const std::size_t close = text.find_first_not_of("0123456789,", 1);
  for (const std::string_view end : {"]<stdout>:", "]<stderr>:"}) {
    if (close != text.npos && text.substr(close).starts_with(end))
      return text.substr(0, close + end.size());
  }
  return {};
}

}  // namespace

std::string_view TaggedLines::mend(std::string_view line) {
  for (std::string_view tag; !(tag = stream_tag_at(line)).empty();) {
    std::size_t end = line.find('[', tag.size());
    while (end != line.npos && stream_tag_at(line.substr(end)).empty())
      end = line.find('[', end + 1);
    const auto open = open_.try_emplace(std::string(tag)).first;
    const std::string_view piece =
        line.substr(0, end).substr(open->second.empty() ? 0 : tag.size());
    open->second += piece;
    open_bytes_ += piece.size();
    if (end == line.npos) {
      whole_ = std::move(open_.extract(open).mapped());
      open_bytes_ -= whole_.size();
      return whole_;
    }
    line.remove_prefix(end);
  }
  return line;
}

}  // namespace rafter::import
