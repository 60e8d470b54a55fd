#include "report/picture/placement.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace rafter::report {
namespace {

constexpr double ascent = 0.85;  // of the font's size
constexpr double descent = 0.25;

// Small boxes along a text, which follow a turned one closely.
std::vector<Box> pieces_of(const Text& text) {
  if (text.angle == 0) return {box_of(text)};
  const double width = drawn_width(text);
  const double half = 0.55 * text.size;
  const double rise = (ascent - descent) / 2 * text.size;
  std::vector<Box> pieces;
  for (int piece = 0; piece * half <= width; ++piece) {
    const double along = piece * half - text.anchor * width;
    const double x = text.at.x + along * std::cos(text.angle) + rise * std::sin(text.angle);
    const double y = text.at.y + along * std::sin(text.angle) - rise * std::cos(text.angle);
    pieces.push_back({x - half, y - half, x + half, y + half});
  }
  return pieces;
}

std::vector<Point> points_along(Point from, Point to) {
  const int steps = 1 + static_cast<int>(std::hypot(to.x - from.x, to.y - from.y) / 4);
  std::vector<Point> points;
  for (int step = 0; step <= steps; ++step) {
    const double part = static_cast<double>(step) / steps;
    points.push_back({std::lerp(from.x, to.x, part), std::lerp(from.y, to.y, part)});
  }
  return points;
}

}  // namespace

bool Box::overlaps(const Box& other) const {
  return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
}

bool Box::holds(const Box& other) const {
  return left <= other.left && other.right <= right && top <= other.top && other.bottom <= bottom;
}

Point Box::nearest_to(Point point) const {
  return {std::clamp(point.x, left, right), std::clamp(point.y, top, bottom)};
}

Point Box::at(Point parts) const {
  return {std::lerp(left, right, parts.x), std::lerp(bottom, top, parts.y)};
}

Box box_of(const Text& text) {
  const double width = drawn_width(text);
  const double left = text.at.x - text.anchor * width;
  return {left - 2, text.at.y - ascent * text.size, left + width + 2,
          text.at.y + descent * text.size};
}

void Placement::reserve(const Text& text) {
  for (const Box& piece : pieces_of(text)) reserve(piece);
}

void Placement::avoid(Point from, Point to) {
  for (const Point& point : points_along(from, to)) lines_.push_back(point);
}

bool Placement::is_free(const Box& box) const {
  return area_.holds(box) &&
         std::ranges::none_of(taken_, [&](const Box& taken) { return taken.overlaps(box); });
}

bool Placement::is_free(const Text& text) const {
  return std::ranges::all_of(pieces_of(text), [&](const Box& piece) { return is_free(piece); });
}

// How much of the lines the label covers, and how much of the marks and labels its leader does.
double Placement::clutter(const Box& box, Point anchor, double radius) const {
  const auto dot = [](Point point) { return Box{point.x, point.y, point.x, point.y}; };
  auto crossings = std::ranges::count_if(lines_, [&](Point on) { return box.holds(dot(on)); });
  for (const Point& on : points_along(anchor, box.nearest_to(anchor))) {
    if (std::hypot(on.x - anchor.x, on.y - anchor.y) <= 1.5 * radius) continue;
    crossings += 2 * std::ranges::count_if(taken_, [&](auto& mark) { return mark.holds(dot(on)); });
  }
  return static_cast<double>(crossings);
}

std::optional<Placement::Placed> Placement::place(Text text, const std::vector<Point>& anchors,
                                                  double radius) {
  constexpr int directions = 24;
  text.anchor = 0;
  text.at = {};
  const Box size = box_of(text);
  std::optional<Placed> best;
  double lowest_cost = 1e9;
  for (int gap = 3; gap < std::min(lowest_cost, 400.0); gap += 7) {
    for (const Point& anchor : anchors) {
      for (int direction = 0; direction < directions; ++direction) {
        const double angle = 2 * std::numbers::pi * direction / directions;
        // The side or corner of the label that faces the anchor lies at this distance from it.
        const auto start = [&](double from, double unit, double low, double high) {
          return from + (radius + gap) * unit -
                 std::lerp(high, low, std::clamp(0.5 + 1.5 * unit, 0.0, 1.0));
        };
        text.at = {start(anchor.x, std::cos(angle), size.left, size.right),
                   start(anchor.y, std::sin(angle), size.top, size.bottom)};
        const Box box{text.at.x + size.left, text.at.y + size.top, text.at.x + size.right,
                      text.at.y + size.bottom};
        if (!is_free(box)) continue;
        const double cost = gap + 12 * clutter(box, anchor, radius);
        if (cost < lowest_cost) {
          lowest_cost = cost;
          best = {text, anchor};
        }
      }
    }
  }
  if (best) {
    reserve(best->text);
    avoid(best->anchor, box_of(best->text).nearest_to(best->anchor));
  }
  return best;
}

}  // namespace rafter::report
