// Finding room for labels.
#pragma once

#include <optional>
#include <vector>

#include "report/picture/scene.h"

namespace rafter::report {

struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  bool overlaps(const Box& other) const;
  bool holds(const Box& other) const;
  Point nearest_to(Point point) const;
  Point at(Point parts) const;  // from 0 at the bottom left to 1
};

// The upright box around a text, turned or not.
Box box_of(const Text& text);

class Placement {
 public:
  explicit Placement(const Box& area) : area_(area) {}

  // No later label covers this.
  void reserve(const Box& box) { taken_.push_back(box); }
  void reserve(const Text& text);
  // Later labels cross this only if they must.
  void avoid(Point from, Point to);

  // Whether `text` lies in the area and on nothing reserved.
  bool is_free(const Text& text) const;

  struct Placed {
    Text text;
    Point anchor;  // the one that it ended up beside
  };
  // Moves `text` to the best free place near one of `anchors`, whose marks have `radius`, and
  // reserves it. Nothing if the area is full.
  std::optional<Placed> place(Text text, const std::vector<Point>& anchors, double radius);

 private:
  bool is_free(const Box& box) const;
  double clutter(const Box& box, Point anchor, double radius) const;

  Box area_;
  std::vector<Box> taken_;
  std::vector<Point> lines_;  // points along them
};

}  // namespace rafter::report
