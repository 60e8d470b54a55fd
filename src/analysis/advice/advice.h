// What to change, and what that could save. No advice is better than wrong advice.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/findings.h"

namespace rafter::analysis {

struct Advice {
  std::string id;  // stable, for scripts: "not-vectorised"
  std::string evidence;
  std::string change;
  double saved_seconds = 0;            // modelled
  std::vector<const Kernel*> kernels;  // that it is about, the one with most to gain first
  std::optional<int> object;           // its index in Profile::objects
  std::optional<std::string> file;     // the line to change
  std::optional<int> line;
  std::vector<const Kernel*> rows;  // whose time it claims
  bool is_general =
      false;  // it suits any row with that cause, and so yields to one that fits this row
  bool is_of_step = false;  // it is about a GPU's time between its kernels, and claims no row
};

// The one that saves most comes first.
std::vector<Advice> advise(const Profile& profile, const Findings& findings);

// At most three, which do not claim the same seconds.
std::vector<Advice> fix_first(const std::vector<Advice>& all);

// Whether only doing less, or moving fewer bytes, can make it much faster.
bool is_at_roof(const Judged& judged);

}  // namespace rafter::analysis
