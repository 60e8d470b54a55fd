#include "collect/places/ranks.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "launch/family.h"

namespace rafter::collect {

Ranks::Ranks(const std::string& program, std::optional<launch::Placement> own,
             const std::optional<std::string>& chosen)
    : surrounds_launcher_(!own &&
                          wire::is_launcher(std::filesystem::path(program).filename().string())),
      own_(std::move(own)),
      chosen_text_(chosen),
      chosen_(chosen ? NumberRanges::read(*chosen) : std::nullopt) {
  if (!own_) return;
  seen_.insert(own_->rank);
  size_ = own_->size;
}

std::optional<int> Ranks::of_role(int role) {
  if (own_) return own_->rank;
  if (role == wire::launcher || (role == wire::no_rank && surrounds_launcher_)) return std::nullopt;
  if (role == wire::no_rank) return role;
  seen_.insert(role);
  return !chosen_ || chosen_->contains(role) ? std::optional(role) : std::nullopt;
}

int Ranks::role_of(int process) {
  if (own_) return wire::no_rank;
  if (const auto known = roles_.find(process); known != roles_.end()) return known->second;
  const std::string text = launch::read_process_file(process, "environ");
  const auto entries = words_of(text, std::string_view("\0", 1));
  const std::string name = launch::read_process_file(process, "comm");
  const int role = wire::role_of(name.substr(0, name.find('\n')), entries);
  if (role >= 0 && !size_)
    size_ =
        launch::placement_in({entries.begin(), entries.end()}).value_or(launch::Placement()).size;
  // In the middle of an exec, a process has no environment yet.
  if (!text.empty() || name.empty()) roles_[process] = role;
  return role;
}

std::optional<int> Ranks::of_process(int process) { return of_role(role_of(process)); }

void Ranks::note_fork(int parent, int child) { roles_[child] = role_of(parent); }

void Ranks::describe(const std::optional<TimeFacts>& times, Profile& profile) const {
  Job& job = profile.job;
  std::tie(job.size, job.chosen) = std::pair(size_, chosen_text_);
  if (own_) job.id = own_->job;
  const int neighbours = own_ ? own_->neighbours : static_cast<int>(seen_.size());
  for (const int number : seen_) {
    if (chosen_ && !chosen_->contains(number)) continue;
    Rank& rank = job.ranks.emplace_back(Rank{number, launch::host_name(), neighbours});
    if (times) rank.mpi_seconds = times->in_mpi.contains(number) ? times->in_mpi.at(number) : 0;
  }
  if (!job.ranks.empty())
    profile.devices.front().crowding = 1.0 * neighbours / static_cast<double>(job.ranks.size());
  if (job.ranks.empty() && (surrounds_launcher_ || chosen_)) {
    profile.warnings.push_back(
        {"ranks-missing",
         "No rank was seen on this node. Check --ranks, or put Rafter under the launcher, as in "
         "'mpirun rafter record -o rank-%r.rafter -- PROGRAM'."});
  } else if (!own_ && std::ssize(seen_) < size_) {
    profile.warnings.push_back(
        {"ranks-missing",
         fmt::format("Only {} of the job's {} ranks were seen on this node. Put Rafter under the "
                     "launcher to record them all.",
                     seen_.size(), *size_)});
  }
}

}  // namespace rafter::collect
