// What all pictures are drawn with.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "model/work.h"
#include "report/picture/placement.h"

namespace rafter::report {

inline constexpr Colour ink = 0x1a1a1a;
inline constexpr Colour grey = 0x666666;
inline constexpr Colour faint = 0xe8e8e8;

Colour colour_of(Level level);
Colour colour_of_series(std::size_t index);
Colour colour_of_part(double part);  // from dark at 0 to bright at 1

Polygon marker(Level level, Point centre, double radius, bool hollow = false);
Polygon dot(Point centre, double radius, Colour colour);
Polygon rectangle(const Box& box, Colour colour);
void add_title(Scene& scene, const std::string& title, const std::string& subtitle);

// Whole decades, or else linear and with zero on it.
struct Axis {
  struct Tick {
    double part;
    std::string text;  // empty for a minor one
  };

  std::string title;
  double unit = 1;  // that its labels are in
  bool is_logarithmic = true;
  double low = 99;
  double high = -99;

  void include(double value);
  double part(double value) const;  // from 0 to 1
  double lowest() const { return is_logarithmic ? std::pow(10.0, low) : low; }
  double highest() const { return is_logarithmic ? std::pow(10.0, high) : high; }
  std::vector<Tick> ticks() const;
};

inline Axis intensity_axis() { return {"Arithmetic intensity (FLOP/byte)"}; }
inline Axis rate_axis() { return {"Performance (GFLOP/s)", 1e9}; }

// A ceiling, or with a slope the roof of a bandwidth.
struct RoofLine {
  std::string label;
  double height = 0;  // 0 for a slope
  double slope = 0;
  Colour colour = grey;
  double width = 1.4;
  bool dashed = false;
};

struct Chart {
  Box box;
  Axis x;
  Axis y;

  Point at(double across, double up) const;
  // Those that show, in order. A slope ends at the highest ceiling, and a ceiling at the steepest
  // slope; each begins at the edge.
  std::vector<std::pair<Stroke, std::string>> strokes_of(const std::vector<RoofLine>& roofs) const;
  void draw(Scene& scene) const;  // its grid and axes
};

}  // namespace rafter::report
