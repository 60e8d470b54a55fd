#include "report/picture/drawing.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace rafter::report {
namespace {

Colour paler(Colour colour) {
  Colour pale = 0;
  for (const int shift : {0, 8, 16}) pale |= (222 + (colour >> shift & 255) * 33 / 255) << shift;
  return pale;
}

class Drawing {
 public:
  Drawing(const Chart& chart, const Box& box, Scene& scene)
      : chart_(chart), box_(box), scene_(scene), placement_(box) {}

  void draw() {
    for (const Band& band : chart_.bands) draw_band(band);
    draw_axes();
    const std::vector<RoofSegment> segments = chart_.segments();
    for (const auto& [roof, from, to] : segments)
      add_line({box_.at(from), box_.at(to), roof->colour, roof->dashed ? 1.2 : 1.8, roof->dashed});
    for (const Series& series : chart_.series) draw_links(series);
    for (const Series& series : chart_.series) draw_spots(series);
    for (const RoofSegment& segment : segments) label_roof(segment);
    for (const Series& series : chart_.series) label_series(series);
  }

 private:
  void add(const auto& shape) { scene_.shapes.emplace_back(shape); }
  void add_line(const Stroke& line) {
    add(line);
    placement_.avoid(line.from, line.to);
  }
  Point at(const Spot& spot) const { return box_.at(chart_.parts(spot.at)); }

  void draw_band(const Band& band) {
    const double left = box_.at({chart_.x.part(band.from)}).x;
    const double right = box_.at({chart_.x.part(band.to)}).x;
    if (band.from == band.to) {
      add(Stroke{{left, box_.top}, {left, box_.bottom}, band.colour, 0.8, true});
      add(Text{{left - 4, box_.bottom - 22}, band.label, 10, grey, 0, -std::numbers::pi / 2});
    } else {
      add(rectangle({left, box_.top, right, box_.bottom}, paler(band.colour)));
      add(Text{{(left + right) / 2, box_.bottom - 8}, band.label, 10, grey, 0.5});
    }
  }

  void draw_axes() {
    for (const Axis::Tick& tick : labelled_ticks(chart_.x, box_.right - box_.left, false)) {
      const double x = box_.at({tick.part}).x;
      add(Stroke{{x, box_.top}, {x, box_.bottom}, faint});
      add(Text{{x, box_.bottom + 16}, tick.text, 11, ink, 0.5});
    }
    for (const Axis::Tick& tick : labelled_ticks(chart_.y, box_.bottom - box_.top, true)) {
      const double y = box_.at({0, tick.part}).y;
      add(Stroke{{box_.left, y}, {box_.right, y}, faint});
      add(Text{{box_.left - 6, y + 4}, tick.text, 11, ink, 1});
    }
    add(Stroke{box_.at({0, 1}), box_.at({0, 0}), ink});
    add(Stroke{box_.at({0, 0}), box_.at({1, 0}), ink});
    const Point centre = box_.at({0.5, 0.5});
    add(Text{{centre.x, box_.bottom + 36}, chart_.x.title, 12, ink, 0.5});
    add(Text{{box_.left - 48, centre.y}, chart_.y.title, 12, ink, 0.5, -std::numbers::pi / 2});
  }

  void draw_arrow(Point from, Point to) {
    const double length = std::hypot(to.x - from.x, to.y - from.y);
    if (length < 12) return;
    const Point along{(to.x - from.x) / length, (to.y - from.y) / length};
    const auto back = [&](double by, double aside) {
      return Point{to.x - by * along.x + aside * along.y, to.y - by * along.y - aside * along.x};
    };
    add_line({from, back(8, 0), grey, 1.2});
    add(Polygon{{back(5, 0), back(13, 3.5), back(13, -3.5)}, grey, grey});
  }

  void draw_links(const Series& series) {
    for (std::size_t index = 1; index < series.spots.size(); ++index) {
      const Point from = at(series.spots[index - 1]);
      const Point to = at(series.spots[index]);
      if (series.link == Link::arrows) {
        draw_arrow(from, to);
      } else if (series.link == Link::tie) {
        add_line({from, to, 0xaaaaaa, 0.8});
      } else if (series.link != Link::none) {
        add_line({from, to, series.spots[index].colour, 1.5, series.link == Link::dashes});
      }
    }
  }

  void draw_spots(const Series& series) {
    for (const Spot& spot : series.spots) {
      if (spot.radius == 0) continue;
      const auto [x, y] = at(spot);
      Polygon shape = marker(spot.level, {x, y}, spot.radius, spot.colour);
      if (chart_.is_beyond(spot.at)) shape = {shape.corners, 0xffffff, spot.colour};
      add(shape);
      if (!series.label.empty())
        placement_.reserve(Box{x - spot.radius, y - spot.radius, x + spot.radius, y + spot.radius});
    }
  }

  // The label slides along its roof, above it and then below, to the first free place.
  void label_roof(const RoofSegment& segment) {
    if (segment.roof->label.empty()) return;
    const Point from = box_.at(segment.from);
    const Point to = box_.at(segment.to);
    const bool is_level = from.y == to.y;
    const double length = std::hypot(to.x - from.x, to.y - from.y);
    const double angle = is_level ? 0 : std::atan2(to.y - from.y, to.x - from.x);
    const auto candidate = [&](double along, double off) {
      const double part = along / std::max(length, 1.0);
      return Text{{std::lerp(from.x, to.x, part) + off * std::sin(angle),
                   std::lerp(from.y, to.y, part) - off * std::cos(angle)},
                  segment.roof->label,
                  10.5,
                  segment.roof->colour,
                  is_level ? 1.0 : 0.0,
                  angle};
    };
    Text text = candidate(16, 4);
    const int places = std::max(1, static_cast<int>(length - drawn_width(text)) / 8);
    for (int place = 0; place < 2 * places; ++place) {
      const Text tried = candidate(4 + 8.0 * (place % places), place < places ? 4 : -12);
      if (!placement_.is_free(tried)) continue;
      text = tried;
      break;
    }
    add(text);
    placement_.reserve(text);
  }

  void label_series(const Series& series) {
    if (series.label.empty()) return;
    constexpr std::size_t most_anchors = 5;
    std::vector<Point> anchors;
    for (const Spot& spot : series.spots) {
      if (anchors.size() < most_anchors) anchors.push_back(at(spot));
    }
    const double radius = series.spots.front().radius;
    const auto placed = placement_.place({{}, series.label, 10, ink}, anchors, radius);
    if (!placed) return;
    const Point from = placed->anchor;
    const Point to = box_of(placed->text).nearest_to(from);
    const double part = radius / std::hypot(to.x - from.x, to.y - from.y);
    add(Stroke{{std::lerp(from.x, to.x, part), std::lerp(from.y, to.y, part)}, to, grey, 0.6});
    add(placed->text);
  }

  const Chart& chart_;
  Box box_;
  Scene& scene_;
  Placement placement_;
};

}  // namespace

Polygon marker(std::optional<Level> level, Point centre, double radius, Colour colour) {
  const LevelStyle style = level ? style_of(*level) : LevelStyle{colour, 8, 0};
  Polygon shape{{}, colour, level ? 0xffffff : colour};
  if (style.corners < 5) radius *= 1.25;
  for (int corner = 0; corner < style.corners; ++corner) {
    const double angle = 2 * std::numbers::pi * (style.turn + 1.0 * corner / style.corners);
    shape.corners.push_back(
        {centre.x + radius * std::sin(angle), centre.y - radius * std::cos(angle)});
  }
  return shape;
}

Polygon rectangle(const Box& box, Colour colour) {
  return {
      {{box.left, box.top}, {box.right, box.top}, {box.right, box.bottom}, {box.left, box.bottom}},
      colour,
      colour};
}

void add_title(Scene& scene, const std::string& title, const std::string& subtitle) {
  scene.shapes.emplace_back(Text{{70, 28}, title, 16, ink, 0, 0, true});
  scene.shapes.emplace_back(Text{{70, 47}, subtitle, 11, grey});
}

std::vector<Axis::Tick> labelled_ticks(const Axis& axis, double length, bool is_upright) {
  std::vector<Axis::Tick> ticks = axis.ticks();
  std::erase_if(ticks,
                [&](const auto& tick) { return tick.room * length < (is_upright ? 24 : 44); });
  return ticks;
}

void draw(const Chart& chart, const Box& box, Scene& scene) { Drawing(chart, box, scene).draw(); }

double draw_legend(const std::vector<Key>& legend, Point start, Scene& scene) {
  auto [x, y] = start;
  for (const Key& key : legend) {
    y += 15;
    if (key.colour) scene.shapes.emplace_back(marker(key.level, {x + 6, y - 3}, 4.5, *key.colour));
    scene.shapes.emplace_back(
        Text{{x + (key.colour ? 18 : 0), y}, key.label, 10, key.colour ? ink : grey});
  }
  return y;
}

}  // namespace rafter::report
