// Lays out the roofline picture.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/units.h"
#include "model/names.h"
#include "report/names.h"
#include "report/picture/contents.h"
#include "report/picture/placement.h"
#include "report/report.h"

namespace rafter::report {
namespace {

constexpr Box plot{70, 62, 760, 560};
constexpr double side_left = plot.right + 22;
constexpr Colour ink = 0x1a1a1a;
constexpr Colour grey = 0x666666;
constexpr Colour faint = 0xe8e8e8;
constexpr double highest_intensity = 1e3;

// Okabe and Ito's colours. The shape tells the levels apart in black and white.
struct LevelStyle {
  Colour colour;
  int corners;
  double turn;
};
constexpr std::array<LevelStyle, 5> level_styles{{{0xd55e00, 32, 0},
                                                  {0x009e73, 4, 0.125},
                                                  {0x0072b2, 3, 0},
                                                  {0xe69f00, 5, 0},
                                                  {0xcc79a7, 4, 0}}};

const LevelStyle& style_of(Level level) { return level_styles.at(static_cast<std::size_t>(level)); }

Polygon marker(Level level, Point centre, double radius, bool hollow = false) {
  const LevelStyle& style = style_of(level);
  Polygon shape{{}, hollow ? 0xffffff : style.colour, hollow ? style.colour : 0xffffff};
  if (style.corners < 5) radius *= 1.25;
  for (int corner = 0; corner < style.corners; ++corner) {
    const double angle = 2 * std::numbers::pi * (style.turn + 1.0 * corner / style.corners);
    shape.corners.push_back(
        {centre.x + radius * std::sin(angle), centre.y - radius * std::cos(angle)});
  }
  return shape;
}

double marker_radius(std::optional<double> share) {
  return std::max(3.0, 13 * std::sqrt(std::min(share.value_or(0.2), 1.0)));
}

// Whole decades.
struct Axis {
  int low = 99;
  int high = -99;

  void include(double value) {
    const double decade = std::clamp(std::log10(value), -15.0, 18.0);
    low = std::min(low, static_cast<int>(std::floor(decade - 0.1)));
    high = std::max(high, static_cast<int>(std::ceil(decade + 0.1)));
  }
  double part(double value) const { return (std::log10(value) - low) / (high - low); }
  double lowest() const { return std::pow(10.0, low); }
  double highest() const { return std::pow(10.0, high); }
};

class Layout {
 public:
  explicit Layout(const Contents& contents) : contents_(contents) {
    x_.include(0.1);
    y_.include(contents.peaks.empty() ? 1e9 : contents.peaks.back().value / 8);
    y_.include(1.2 * top_rate());
    for (const auto& [level, bandwidth] : contents.bandwidths)
      x_.include(4 * top_rate() / bandwidth);
    for (const PlottedKernel& kernel : contents.plotted) {
      y_.include(kernel.flop_rate);
      for (const auto& [level, intensity] : kernel.intensities) {
        x_.include(std::min(intensity, highest_intensity / 2));
      }
    }
  }

  Scene draw() {
    add(Text{{plot.left, 28}, contents_.title, 16, ink, 0, 0, true});
    add(Text{{plot.left, 47}, contents_.subtitle, 11, grey});
    draw_axes();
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

  Point at(double intensity, double rate) const {
    return {std::lerp(plot.left, plot.right, std::clamp(x_.part(intensity), 0.0, 1.0)),
            std::lerp(plot.bottom, plot.top, std::clamp(y_.part(rate), 0.0, 1.0))};
  }

  void draw_axes() {
    for (int decade = x_.low; decade <= x_.high; ++decade) {
      const double value = std::pow(10.0, decade);
      const double x = at(value, 1).x;
      add(Stroke{{x, plot.top}, {x, plot.bottom}, faint});
      add(Text{{x, plot.bottom + 18}, fmt::format("{:g}", value), 11, ink, 0.5});
      for (int times = 1; times < 10 && decade < x_.high; ++times) {
        const double tick = at(times * value, 1).x;
        add(Stroke{{tick, plot.bottom}, {tick, plot.bottom + (times == 1 ? 6 : 3)}, ink, 0.7});
      }
    }
    for (int decade = y_.low; decade <= y_.high; ++decade) {
      const double value = std::pow(10.0, decade);
      const double y = at(1, value).y;
      add(Stroke{{plot.left, y}, {plot.right, y}, faint});
      add(Text{{plot.left - 9, y + 4}, fmt::format("{:g}", value / 1e9), 11, ink, 1});
      for (int times = 1; times < 10 && decade < y_.high; ++times) {
        const double tick = at(1, times * value).y;
        add(Stroke{{plot.left, tick}, {plot.left - (times == 1 ? 6 : 3), tick}, ink, 0.7});
      }
    }
    add(Stroke{{plot.left, plot.top}, {plot.left, plot.bottom}, ink});
    add(Stroke{{plot.left, plot.bottom}, {plot.right, plot.bottom}, ink});
    add(Text{{(plot.left + plot.right) / 2, plot.bottom + 42},
             "Arithmetic intensity (FLOP/byte)",
             13,
             ink,
             0.5});
    add(Text{{22, (plot.top + plot.bottom) / 2},
             "Performance (GFLOP/s)",
             13,
             ink,
             0.5,
             -std::numbers::pi / 2});
  }

  void draw_roofs() {
    double fastest = 0;
    for (const auto& [level, bandwidth] : contents_.bandwidths) {
      fastest = std::max(fastest, bandwidth);
      const double start = std::max(x_.lowest(), y_.lowest() / bandwidth);
      const Colour colour = style_of(level).colour;
      roofs_.emplace_back(
          Stroke{at(start, start * bandwidth), at(top_rate() / bandwidth, top_rate()), colour, 1.8},
          fmt::format("{} {} GB/s", name_of(level), rounded(bandwidth / 1e9)));
    }
    for (const auto& [name, rate] : contents_.peaks) {
      const bool top = rate == top_rate();
      roofs_.emplace_back(Stroke{at(x_.highest(), rate), at(fastest > 0 ? rate / fastest : 0, rate),
                                 top ? ink : grey, top ? 1.8 : 1.2, !top},
                          fmt::format("{} {} GFLOP/s", fitted(name, 30), rounded(rate / 1e9)));
    }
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
        const bool beyond = intensity > x_.highest();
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
    double y = plot.top;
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
  Axis x_;
  Axis y_;
  Scene scene_{1000, 620, {}};
  Placement placement_{plot};
  std::vector<std::pair<Stroke, std::string>> roofs_;
  bool any_beyond_ = false;
};

}  // namespace

std::string picture(const Profile& profile, PictureFormat format) {
  const Contents contents = contents_of(profile);
  const Scene scene = Layout(contents).draw();
  if (format == PictureFormat::svg) return to_svg(scene);
  return format == PictureFormat::png ? to_png(scene) : to_pdf(scene);
}

}  // namespace rafter::report
