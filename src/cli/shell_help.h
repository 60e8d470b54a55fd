// The manual page and the shells' completions, made from the verbs themselves.
#pragma once

#include "cli/verb.h"

namespace rafter::cli {

// `kind` is "man", "bash" or "zsh".
std::string shell_help(const std::vector<Verb>& verbs, const std::string& kind);

}  // namespace rafter::cli
