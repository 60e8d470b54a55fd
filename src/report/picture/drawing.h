// Turns a chart into shapes.
#pragma once

#include "report/picture/placement.h"

namespace rafter::report {

inline constexpr Colour faint = 0xe8e8e8;

Polygon marker(std::optional<Level> level, Point centre, double radius, Colour colour);
Polygon rectangle(const Box& box, Colour colour);
void add_title(Scene& scene, const std::string& title, const std::string& subtitle);

// Those whose labels have room on an axis of this length.
std::vector<Axis::Tick> labelled_ticks(const Axis& axis, double length, bool is_upright);

// Without its title and legend.
void draw(const Chart& chart, const Box& box, Scene& scene);

// Downwards from `start`. Gives the height that it reaches.
double draw_legend(const std::vector<Key>& legend, Point start, Scene& scene);

}  // namespace rafter::report
