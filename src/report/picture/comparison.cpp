// Draws an arrow for each kernel, from one profile to the next, on one roofline.
#include "report/comparison.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/rates.h"
#include "base/units.h"
#include "model/names.h"
#include "report/names.h"
#include "report/picture/chart.h"
#include "report/picture/scenes.h"
#include "report/table.h"

namespace rafter::report {
namespace {

using analysis::Match;

constexpr std::size_t most_kernels = 8;

void draw_arrow(Point from, Point to, Scene& scene) {
  const double length = std::hypot(to.x - from.x, to.y - from.y);
  if (length < 12) return;
  const Point along{(to.x - from.x) / length, (to.y - from.y) / length};
  const auto back = [&](double by, double aside) {
    return Point{to.x - by * along.x + aside * along.y, to.y - by * along.y - aside * along.x};
  };
  scene.shapes.emplace_back(Stroke{from, back(8, 0), grey, 1.2});
  scene.shapes.emplace_back(Polygon{{back(5, 0), back(13, 3.5), back(13, -3.5)}, grey, grey});
}

class ComparisonLayout {
 public:
  explicit ComparisonLayout(const Compared& compared) : compared_(compared) {
    for (const Match& match : compared.comparison.kernels) {
      const bool is_drawn = std::ranges::any_of(match.sides, [](const auto& side) {
        return side && side->judged.flop_rate() > 0 && does_arithmetic(side->judged.work);
      });
      if (is_drawn && matches_.size() < most_kernels) matches_.push_back(&match);
    }
    // Bytes at DRAM say most, where every kernel moves some.
    for (const Match* match : matches_) {
      for (const auto& side : match->sides) {
        if (side && side->judged.work.bytes.contains(Level::l1) &&
            analysis::intensity(side->judged.work, Level::dram).value_or(INFINITY) > 500)
          level_ = Level::l1;
      }
    }
    chart_.x.title = fmt::format("FLOP/byte at {}", name_of(level_));
    chart_.x.include(0.5);
    chart_.y.include(2e9);
  }

  Scene draw() {
    for (const Match* match : matches_) {
      for (std::size_t side = 0; side < match->sides.size(); ++side)
        include(match->sides[side], side);
    }
    add_title(scene_, fitted(fmt::format("{}", fmt::join(compared_.names, " to ")), 80),
              "An arrow leads from one profile to the next; each has its own roofs");
    chart_.draw(scene_);
    for (std::size_t side = 0; side < compared_.names.size(); ++side) draw_roofs(side);
    for (const Match* match : matches_) draw_match(*match);
    return scene_;
  }

 private:
  std::optional<Point> figures_of(const std::optional<analysis::Side>& side) const {
    const auto intensity = side ? analysis::intensity(side->judged.work, level_) : std::nullopt;
    return intensity && side->judged.flop_rate() > 0
               ? std::optional(Point{std::min(*intensity, 500.0), *side->judged.flop_rate()})
               : std::nullopt;
  }

  void include(const std::optional<analysis::Side>& side, std::size_t index) {
    const auto figures = figures_of(side);
    if (!figures) return;
    chart_.x.include(figures->x);
    chart_.y.include(figures->y);
    if (side->device == nullptr || roofs_.contains(index)) return;
    const analysis::Roofs roofs(*side->device);
    const double threads = std::round(analysis::concurrency(side->judged.work));
    const auto peak = roofs.peak(*analysis::main_precision(side->judged.work), threads);
    const auto bandwidth = roofs.bandwidth(level_, threads);
    if (!peak || !bandwidth) return;
    roofs_[index] = {peak->value, bandwidth->value};
    chart_.x.include(peak->value / bandwidth->value);
    chart_.y.include(peak->value);
  }

  void draw_roofs(std::size_t side) {
    const Colour colour = colour_of_series(side);
    const double y = 80 + 34.0 * static_cast<double>(side);
    scene_.shapes.emplace_back(dot({790, y - 4}, 4.5, colour));
    scene_.shapes.emplace_back(Text{{800, y}, fitted(compared_.names[side], 28), 11, ink});
    if (!roofs_.contains(side)) return;
    const auto [peak, bandwidth] = roofs_.at(side);
    const bool dashed = side % 2 == 1;
    for (const auto& [stroke, label] : chart_.strokes_of(
             {{"", 0, bandwidth, colour, 1.6, dashed}, {"", peak, 0, colour, 1.6, dashed}}))
      scene_.shapes.emplace_back(stroke);
    scene_.shapes.emplace_back(
        Text{{800, y + 14},
             fmt::format("{} GB/s, {} GFLOP/s", rounded(bandwidth / 1e9), rounded(peak / 1e9)),
             10,
             grey});
  }

  void draw_match(const Match& match) {
    std::vector<Point> points;
    for (std::size_t side = 0; side < match.sides.size(); ++side) {
      const auto figures = figures_of(match.sides[side]);
      if (!figures) continue;
      const Point at = chart_.at(figures->x, figures->y);
      if (!points.empty()) draw_arrow(points.back(), at, scene_);
      scene_.shapes.emplace_back(dot(at, 4.5, colour_of_series(side)));
      placement_.reserve(Box{at.x - 5, at.y - 5, at.x + 5, at.y + 5});
      points.push_back(at);
    }
    const auto placed = points.empty()
                            ? std::nullopt
                            : placement_.place({{}, fitted(match.name, 32), 10, ink}, points, 5);
    if (!placed) return;
    scene_.shapes.emplace_back(
        Stroke{placed->anchor, box_of(placed->text).nearest_to(placed->anchor), 0xbbbbbb, 0.6});
    scene_.shapes.emplace_back(placed->text);
  }

  const Compared& compared_;
  std::vector<const Match*> matches_;
  Level level_ = Level::dram;
  std::map<std::size_t, std::pair<double, double>> roofs_;
  Chart chart_{{70, 62, 760, 560}, {}, rate_axis()};
  Scene scene_{1000, 620, {}};
  Placement placement_{chart_.box};
};

}  // namespace

std::string comparison_picture(const Compared& compared, PictureFormat format) {
  return rendered(ComparisonLayout(compared).draw(), format);
}

}  // namespace rafter::report
