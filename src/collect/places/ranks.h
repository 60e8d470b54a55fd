// Which rank each process of a recording belongs to.
#pragma once

#include <set>
#include <unordered_map>

#include "base/ranges.h"
#include "collect/facts/facts.h"
#include "launch/placement.h"
#include "model/profile.h"
#include "wire/ranks.h"

namespace rafter::collect {

class Ranks {
 public:
  // `own` is Rafter's under a launcher, and then every process is of that rank.
  Ranks(const std::string& program, std::optional<launch::Placement> own,
        const std::optional<std::string>& chosen);

  bool is_under_launcher() const { return own_.has_value(); }
  bool surrounds_launcher() const { return surrounds_launcher_; }

  // A rank, wire::no_rank, or nothing for a process that is left out.
  std::optional<int> of_role(int role);
  std::optional<int> of_process(int process);
  // A child is what its parent is until it runs another program, which /proc may already show.
  void note_fork(int parent, int child);
  // It has run another program, or is gone.
  void forget(int process) { roles_.erase(process); }

  void describe(const std::optional<TimeFacts>& times, Profile& profile) const;

 private:
  int role_of(int process);

  bool surrounds_launcher_;
  std::optional<launch::Placement> own_;
  std::optional<std::string> chosen_text_;
  std::optional<NumberRanges> chosen_;
  std::optional<int> size_;
  std::set<int> seen_;
  std::unordered_map<int, int> roles_;
};

}  // namespace rafter::collect
