// Keeps what is private out of the profiles, pages and pictures that people pass around.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rafter {

inline constexpr std::string_view mask = "***";

// Replaces each password, token and key in a command by the mask, and returns them. They are known
// by the name before them, by their place in a URL, or by a well-known prefix.
std::vector<std::string> mask_secrets(std::vector<std::string>& command);

// For text that may quote them. One of under four letters could be any part of it, and stays.
std::string without(const std::vector<std::string>& secrets, std::string text);

// With "~" for the home folder, wherever a path starts with it.
std::string with_tilde(std::string_view text);

}  // namespace rafter
