// A chart as data: its axes, and what lies on them. The pictures and the dashboard both draw it,
// and add only what depends on their size and fonts: which labels have room, and where.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/work.h"

namespace rafter::report {

struct Point {
  double x = 0;
  double y = 0;
};

using Colour = std::uint32_t;  // 0xRRGGBB

inline constexpr Colour ink = 0x1a1a1a;
inline constexpr Colour grey = 0x666666;

// A regular polygon, whose shape tells the levels apart in black and white.
struct LevelStyle {
  Colour colour;
  int corners;
  double turn;  // of the first corner, from the top
};
const LevelStyle& style_of(Level level);
inline Colour colour_of(Level level) { return style_of(level).colour; }
Colour colour_of_series(std::size_t index);
Colour colour_of_part(double part);  // from dark at 0 to bright at 1

// A linear one has zero on it.
struct Axis {
  struct Tick {
    double part;
    std::string text;
    double room;  // the part of the axis that its label may take
  };

  std::string title;
  double unit = 1;  // that its labels are in
  bool is_logarithmic = true;
  double low = 99;
  double high = -99;

  void include(double value);
  double part(double value) const;  // from 0 to 1: a value beyond an end lies at that end
  double lowest() const;
  double highest() const;
  std::vector<Tick> ticks() const;
};

inline Axis rate_axis() { return {"GFLOP/s", 1e9}; }

// No axis goes further for a point that moves next to no bytes.
inline constexpr double highest_intensity = 300;
// A large product on matrix units is well beyond that.
inline constexpr double highest_operator_intensity = 10'000;

// A ceiling, the roof of a bandwidth, or a whole roofline that heeds no other.
struct RoofLine {
  std::string label;
  double height = 0;  // 0 if it only rises
  double slope = 0;   // 0 if it is level
  Colour colour = grey;
  bool dashed = false;
  std::optional<Level> level;
};

// What shows of a roof, in parts of the axes.
struct RoofSegment {
  const RoofLine* roof;
  Point from;  // at the edge
  Point to;
};

struct Spot {
  Point at;  // in base units
  Colour colour = ink;
  double radius = 3;           // 0 for a mere corner of a line
  std::optional<Level> level;  // gives it that level's shape
  std::string detail;          // its figures, in words
};

enum class Link { none, tie, curve, dashes, arrows };

struct Series {
  std::string label;       // to stand beside it
  Link link = Link::none;  // from each spot to the next
  std::vector<Spot> spots;
  int subject = 0;  // the id of what it stands for
};

// A stretch of the x axis, or a rule across it if it has no width.
struct Band {
  std::string label;
  double from = 0;
  double to = 0;
  Colour colour = grey;
};

struct Key {
  std::string label;
  std::optional<Colour> colour;  // none for a remark
  std::optional<Level> level;
};

struct Chart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<RoofLine> roofs;  // a slope ends at the highest ceiling, and that at the steepest
  std::vector<Band> bands;
  std::vector<Series> series;
  std::vector<Key> legend;

  // Widens the axes for it, but not beyond `highest_x`.
  void add(Series added, double highest_x = 1e30);
  // Widens the axes for the ridges.
  void set_roofs(std::vector<RoofLine> lines);

  Point parts(Point at) const { return {x.part(at.x), y.part(at.y)}; }
  bool is_beyond(Point at) const;  // such a spot is drawn hollow, at the edge
  std::vector<RoofSegment> segments() const;
};

RoofLine bandwidth_line(Level level, double bandwidth);
RoofLine ceiling_line(const std::string& name, double rate, bool is_highest,
                      const char* unit = "GFLOP/s");

}  // namespace rafter::report
