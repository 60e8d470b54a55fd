// Draws each rank's time at work and in MPI, as one bar.
#include "analysis/ranks.h"

#include <fmt/format.h>

#include "base/units.h"
#include "report/names.h"
#include "report/picture/drawing.h"
#include "report/picture/scenes.h"

namespace rafter::report {

Scene ranks_scene(const Profile& profile) {
  constexpr double left = 90;
  constexpr double width = 820;
  const std::vector<Rank>& ranks = profile.job.ranks;
  const analysis::RankShares total =
      analysis::examine_ranks(profile, analysis::examine(profile)).total;
  const double row_height = std::min(24.0, 600.0 / static_cast<double>(ranks.size()));
  Scene scene{1000, 110 + row_height * static_cast<double>(ranks.size())};
  add_title(scene, title_of(profile, 70), "Seconds of each rank, sampled");
  scene.shapes.emplace_back(Text{{left, 80}, "working", 12, colour_of(Level::l1), 0, 0, true});
  scene.shapes.emplace_back(
      Text{{left + 80, 80}, "waiting in MPI", 12, colour_of(Level::dram), 0, 0, true});
  double most = 1e-9;
  for (const Rank& rank : ranks)
    most = std::max(most, total.seconds_of(rank.number).value_or(0) + rank.mpi_seconds.value_or(0));
  double y = 92;
  double last_label = 0;
  for (const Rank& rank : ranks) {
    const double working = total.seconds_of(rank.number).value_or(0);
    const double all = working + rank.mpi_seconds.value_or(0);
    const double middle = left + width * working / most;
    const double right = left + width * all / most;
    const double bottom = y + 0.8 * row_height;
    scene.shapes.emplace_back(rectangle({left, y, middle, bottom}, colour_of(Level::l1)));
    scene.shapes.emplace_back(rectangle({middle, y, right, bottom}, colour_of(Level::dram)));
    if (y - last_label >= 16) {
      const double baseline = (y + bottom) / 2 + 4;
      scene.shapes.emplace_back(
          Text{{left - 12, baseline}, fmt::format("rank {}", rank.number), 11, ink, 1});
      scene.shapes.emplace_back(
          Text{{right + 5, baseline}, total.seconds ? format_seconds(all) : "not timed", 10, grey});
      last_label = y;
    }
    y += row_height;
  }
  return scene;
}

}  // namespace rafter::report
