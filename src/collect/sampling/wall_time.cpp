#include "collect/sampling/wall_time.h"

#include <algorithm>
#include <map>

namespace rafter::collect {
namespace {

struct ThreadTime {
  double alone = 0;
  double in_team = 0;  // a leader's includes its waits for the others
  bool leads = false;
};

struct Team {
  std::map<int, ThreadTime> threads;
  double work = 0;

  double wall_seconds(double length, int cpus) const {
    double longest = work / cpus;
    double leader_alone = length;
    bool has_leader = false;
    for (const auto& [id, thread] : threads) {
      longest = std::max(longest, thread.in_team);
      if (thread.leads) leader_alone = std::min(leader_alone, thread.alone);
      has_leader = has_leader || thread.leads;
    }
    const double room = has_leader ? length - leader_alone : length;
    return std::min(work, std::max(std::min(longest, room), work / cpus));
  }
};

}  // namespace

double share_wall_time(std::span<Stint> stints, double length, int cpus) {
  std::map<int, Team> teams;
  double running = 0;
  for (const Stint& stint : stints) {
    Team& team = teams[stint.process];
    ThreadTime& thread = team.threads[stint.thread];
    const bool leads = stint.path.role == TeamRole::leader;
    running += stint.cpu_seconds;
    thread.leads = thread.leads || leads || stint.thread == stint.process;
    if (stint.path.spinning && !leads) continue;
    (stint.path.role == TeamRole::none ? thread.alone : thread.in_team) += stint.cpu_seconds;
    if (stint.path.role != TeamRole::none && !stint.path.spinning) team.work += stint.cpu_seconds;
  }

  std::map<int, double> team_scales;
  for (const auto& [process, team] : teams) {
    if (team.work > 0) team_scales[process] = team.wall_seconds(length, cpus) / team.work;
  }
  double busy = 0;
  for (Stint& stint : stints) {
    const double scale = stint.path.role == TeamRole::none ? 1 : team_scales[stint.process];
    stint.wall_seconds = stint.path.spinning ? 0 : scale * stint.cpu_seconds;
    busy += stint.wall_seconds;
  }
  if (busy > std::max(length, 0.0)) {
    for (Stint& stint : stints) stint.wall_seconds *= length / busy;
  }
  return std::max(0.0, length - running);
}

}  // namespace rafter::collect
