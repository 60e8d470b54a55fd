// Lays out the roofline picture.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "model/names.h"
#include "report/names.h"
#include "report/picture/chart.h"
#include "report/picture/contents.h"
#include "report/picture/placement.h"
#include "report/picture/scenes.h"

namespace rafter::report {
namespace {

constexpr Box chart_box{70, 62, 760, 560};
constexpr double side_left = chart_box.right + 22;
constexpr double highest_intensity = 1e3;

double marker_radius(std::optional<double> share) {
  return std::max(3.0, 13 * std::sqrt(std::min(share.value_or(0.2), 1.0)));
}

class RooflineLayout {
 public:
  explicit RooflineLayout(const Contents& contents) : contents_(contents) {
    chart_.x.include(0.1);
    chart_.y.include(contents.peaks.empty() ? 1e9 : contents.peaks.back().value / 8);
    chart_.y.include(1.2 * top_rate());
    for (const auto& [level, bandwidth] : contents.bandwidths)
      chart_.x.include(4 * top_rate() / bandwidth);
    for (const PlottedKernel& kernel : contents.plotted) {
      chart_.y.include(kernel.flop_rate);
      for (const auto& [level, intensity] : kernel.intensities) {
        chart_.x.include(std::min(intensity, highest_intensity / 2));
      }
    }
  }

  Scene draw() {
    add_title(scene_, contents_.title, contents_.subtitle);
    chart_.draw(scene_);
    draw_roofs();
    draw_markers();
    label_roofs();
    label_kernels();
    draw_side();
    return scene_;
  }

 private:
  void add(const auto& shape) { scene_.shapes.emplace_back(shape); }

  // Without a compute roof, the others end well above the kernels.
  double top_rate() const {
    if (!contents_.peaks.empty()) return contents_.peaks.front().value;
    double rate = 1e10;
    for (const PlottedKernel& kernel : contents_.plotted)
      rate = std::max(rate, 5 * kernel.flop_rate);
    return rate;
  }

  Point at(double intensity, double rate) const { return chart_.at(intensity, rate); }

  void draw_roofs() {
    std::vector<RoofLine> lines;
    lines.reserve(contents_.bandwidths.size() + contents_.peaks.size());
    for (const auto& [level, bandwidth] : contents_.bandwidths)
      lines.push_back({fmt::format("{} {} GB/s", name_of(level), rounded(bandwidth / 1e9)), 0,
                       bandwidth, colour_of(level), 1.8});
    for (const auto& [name, rate] : contents_.peaks) {
      const bool top = rate == top_rate();
      lines.push_back({fmt::format("{} {} GFLOP/s", fitted(name, 30), rounded(rate / 1e9)), rate, 0,
                       top ? ink : grey, top ? 1.8 : 1.2, !top});
    }
    roofs_ = chart_.strokes_of(lines);
    for (const auto& [line, name] : roofs_) {
      add(line);
      placement_.avoid(line.from, line.to);
    }
  }

  // Each label slides along its roof, above it and then below, to the first free place.
  void label_roofs() {
    for (const auto& [line, name] : roofs_) {
      const bool level = line.from.y == line.to.y;
      const double length = std::hypot(line.to.x - line.from.x, line.to.y - line.from.y);
      const double angle = level ? 0 : std::atan2(line.to.y - line.from.y, line.to.x - line.from.x);
      const auto candidate = [&](double along, double off) {
        const double part = along / std::max(length, 1.0);
        return Text{{std::lerp(line.from.x, line.to.x, part) + off * std::sin(angle),
                     std::lerp(line.from.y, line.to.y, part) - off * std::cos(angle)},
                    name,
                    10.5,
                    line.colour,
                    level ? 1.0 : 0.0,
                    angle};
      };
      Text label = candidate(16, 4);
      const int places = std::max(1, static_cast<int>(length - drawn_width(label)) / 8);
      for (int place = 0; place < 2 * places; ++place) {
        const Text tried = candidate(4 + 8.0 * (place % places), place < places ? 4 : -12);
        if (!placement_.is_free(tried)) continue;
        label = tried;
        break;
      }
      add(label);
      placement_.reserve(label);
    }
  }

  std::vector<Point> points_of(const PlottedKernel& kernel) const {
    std::vector<Point> points;
    points.reserve(kernel.intensities.size());
    for (const auto& [level, intensity] : kernel.intensities) {
      points.push_back(at(intensity, kernel.flop_rate));
    }
    return points;
  }

  void draw_markers() {
    for (const PlottedKernel& kernel : contents_.plotted) {
      const auto [left, right] = std::ranges::minmax(points_of(kernel), {}, &Point::x);
      add(Stroke{left, right, 0xaaaaaa, 0.8});
      placement_.avoid(left, right);
    }
    for (const PlottedKernel& kernel : contents_.plotted) {
      double radius = marker_radius(kernel.share);
      std::optional<Point> previous;
      for (const auto& [level, intensity] : kernel.intensities) {
        const Point centre = at(intensity, kernel.flop_rate);
        // A marker on top of another is smaller, so that both show.
        const bool covers = previous && std::abs(previous->x - centre.x) < 3;
        radius = covers ? 0.7 * radius : marker_radius(kernel.share);
        previous = centre;
        const bool beyond = intensity > chart_.x.highest();
        any_beyond_ = any_beyond_ || beyond;
        add(marker(level, centre, radius, beyond));
        placement_.reserve(
            Box{centre.x - radius, centre.y - radius, centre.x + radius, centre.y + radius});
      }
    }
  }

  void label_kernels() {
    for (const PlottedKernel& kernel : contents_.plotted) {
      const double radius = marker_radius(kernel.share);
      const std::string name =
          kernel.share ? fmt::format("{} ({}{})", kernel.label, format_percent(*kernel.share),
                                     kernel.above_roof ? ", above its roof" : "")
                       : kernel.label + (kernel.above_roof ? " (above its roof)" : "");
      const auto placed = placement_.place({{}, name, 10, ink}, points_of(kernel), radius);
      if (!placed) continue;
      const Point from = placed->anchor;
      const Point to = box_of(placed->text).nearest_to(from);
      const double part = radius / std::hypot(to.x - from.x, to.y - from.y);
      add(Stroke{{std::lerp(from.x, to.x, part), std::lerp(from.y, to.y, part)}, to, grey, 0.6});
      add(placed->text);
    }
  }

  void draw_side() {
    double y = chart_box.top;
    const auto line = [&](const std::string& text, double indent, Colour colour,
                          bool bold = false) {
      add(Text{{side_left + indent, y += 15}, text, 10, colour, 0, 0, bold});
    };
    if (!contents_.plotted.empty()) {
      line("Bytes counted at", 0, ink, true);
      for (const Level level : {Level::l1, Level::l2, Level::l3, Level::hbm, Level::dram}) {
        const auto has_level = [&](auto& kernel) { return kernel.intensities.contains(level); };
        if (std::ranges::none_of(contents_.plotted, has_level)) continue;
        line(name_of(level), 18, ink);
        add(marker(level, {side_left + 6, y - 3}, 5));
      }
      line("Marker area: share of the time", 0, grey);
      if (any_beyond_) line("Hollow: beyond the axis", 0, grey);
      y += 12;
    }
    if (!contents_.unplotted.empty()) {
      line("Not on the chart", 0, ink, true);
      for (const UnplottedKernel& kernel : contents_.unplotted) {
        line(kernel.label, 0, ink);
        line(kernel.figures, 10, grey);
      }
      y += 12;
    }
    for (const std::string& note : contents_.notes) line(note, 0, grey);
  }

  const Contents& contents_;
  Chart chart_{chart_box, intensity_axis(), rate_axis()};
  Scene scene_{1000, 620, {}};
  Placement placement_{chart_box};
  std::vector<std::pair<Stroke, std::string>> roofs_;
  bool any_beyond_ = false;
};

}  // namespace

Scene roofline_scene(const Profile& profile) { return RooflineLayout(contents_of(profile)).draw(); }

}  // namespace rafter::report
