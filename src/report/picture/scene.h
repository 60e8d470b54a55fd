// A picture as shapes, in points from the top left. SVG and Cairo both draw it.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "report/chart/chart.h"

namespace rafter::report {

struct Stroke {
  Point from;
  Point to;
  Colour colour = 0;
  double width = 1;
  bool dashed = false;
};

struct Polygon {
  std::vector<Point> corners;
  Colour fill = 0;
  Colour edge = 0;
};

struct Text {
  Point at;          // on the baseline
  std::string text;  // valid UTF-8
  double size = 11;
  Colour colour = 0;
  double anchor = 0;  // how much of its width lies before `at`: 0, 0.5 or 1
  double angle = 0;   // clockwise, in radians
  bool bold = false;
};

struct Scene {
  double width = 0;
  double height = 0;
  std::vector<std::variant<Stroke, Polygon, Text>> shapes;  // the first is drawn first
};

inline constexpr const char* font_family = "DejaVu Sans";

double drawn_width(const Text& text);

std::string to_svg(const Scene& scene);
std::string to_png(const Scene& scene);
std::string to_pdf(const Scene& scene);

}  // namespace rafter::report
