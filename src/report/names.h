// Names as tables and labels show them.
#pragma once

#include <string>
#include <string_view>

#include "model/profile.h"

namespace rafter::report {

// Its short form, in so many characters: outer scopes go first.
std::string short_name(std::string_view name, std::size_t width);

// The short name and the line, in at most `width` characters: "CalcHourglass…:1010".
std::string label(const Kernel& kernel, std::size_t width);

// "a.c:12", without the folder.
std::string place_of(const std::string& file, std::optional<int> line);

// The command, or else the first file that the profile was imported from; and its window, if any.
std::string title_of(const Profile& profile, std::size_t width);

// In characters, not bytes.
std::size_t text_width(std::string_view text);

// Valid UTF-8 with no control character and "~" for the home folder, ending in "…" if it had to be
// cut to `width`.
std::string fitted(std::string_view text, std::size_t width);

}  // namespace rafter::report
