#include "report/picture/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace rafter::report {
namespace {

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

}  // namespace

Colour colour_of(Level level) { return style_of(level).colour; }

Colour colour_of_series(std::size_t index) {
  constexpr std::array<Colour, 12> colours{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                           0x56b4e9, 0xd55e00, 0x777777, 0x332288,
                                           0x999933, 0x882255, 0x000000, 0xddcc77};
  return colours[index % colours.size()];
}

Colour colour_of_part(double part) {
  constexpr std::array<Colour, 5> stops{0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xe6d020};
  const double place = std::clamp(part, 0.0, 0.999) * (stops.size() - 1);
  const auto stop = static_cast<std::size_t>(place);
  Colour colour = 0;
  for (const int shift : {0, 8, 16}) {
    colour |=
        static_cast<Colour>(std::lerp(stops[stop] >> shift & 255, stops[stop + 1] >> shift & 255,
                                      place - std::floor(place)))
        << shift;
  }
  return colour;
}

Polygon marker(Level level, Point centre, double radius, bool hollow) {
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

Polygon dot(Point centre, double radius, Colour colour) {
  Polygon shape = marker(Level::l1, centre, radius);
  for (std::size_t corner = 0; corner < 8; ++corner)
    shape.corners[corner] = shape.corners[4 * corner];
  shape.corners.resize(8);
  return {shape.corners, colour, colour};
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

void Axis::include(double value) {
  if (!is_logarithmic) {
    const bool is_first = low > high;
    low = std::min(is_first ? 0 : low, value);
    high = std::max({is_first ? 0 : high, value, 1e-15});
    return;
  }
  const double decade = std::clamp(std::log10(value), -15.0, 18.0);
  low = std::min(low, std::floor(decade - 0.1));
  high = std::max(high, std::ceil(decade + 0.1));
}

double Axis::part(double value) const {
  return std::clamp(((is_logarithmic ? std::log10(value) : value) - low) / (high - low), 0.0, 1.0);
}

std::vector<Axis::Tick> Axis::ticks() const {
  std::vector<Tick> all;
  if (!(high > low)) return all;
  const auto add = [&](double value, bool is_major) {
    all.push_back({part(value), is_major ? fmt::format("{:g}", value / unit) : ""});
  };
  if (is_logarithmic) {
    for (auto decade = static_cast<int>(low); decade <= high; ++decade) {
      for (int times = 1; times < (decade < high ? 10 : 2); ++times)
        add(times * std::pow(10.0, decade), times == 1);
    }
    return all;
  }
  double step = std::pow(10.0, std::floor(std::log10((high - low) / 2)));
  if (high - low > 10 * step) step *= 2;
  for (auto index = static_cast<int>(std::ceil(low / step)); index * step <= high; ++index)
    add(index * step, true);
  return all;
}

Point Chart::at(double across, double up) const {
  return {std::lerp(box.left, box.right, x.part(across)),
          std::lerp(box.bottom, box.top, y.part(up))};
}

std::vector<std::pair<Stroke, std::string>> Chart::strokes_of(
    const std::vector<RoofLine>& roofs) const {
  if (roofs.empty()) return {};
  const double steepest = std::ranges::max(roofs, {}, &RoofLine::slope).slope;
  const double highest = std::ranges::max(roofs, {}, &RoofLine::height).height;
  const double top = highest > 0 ? std::min(highest, y.highest()) : y.highest();
  std::vector<std::pair<Stroke, std::string>> strokes;
  for (const RoofLine& roof : roofs) {
    const bool rises = roof.slope > 0;
    const double first = std::max(x.lowest(), rises          ? y.lowest() / roof.slope
                                              : steepest > 0 ? roof.height / steepest
                                                             : 0);
    const double last = rises ? std::min(x.highest(), top / roof.slope) : x.highest();
    if (first >= last ||
        (!rises && (roof.height <= 0 || roof.height < y.lowest() || roof.height > y.highest())))
      continue;
    const Point from = rises ? at(first, first * roof.slope) : at(last, roof.height);
    const Point to = rises ? at(last, last * roof.slope) : at(first, roof.height);
    strokes.emplace_back(Stroke{from, to, roof.colour, roof.width, roof.dashed}, roof.label);
  }
  return strokes;
}

void Chart::draw(Scene& scene) const {
  const auto add = [&](const auto& shape) { scene.shapes.emplace_back(shape); };
  for (const auto& [part, text] : x.ticks()) {
    const double at = std::lerp(box.left, box.right, part);
    add(Stroke{{at, box.bottom}, {at, box.bottom + (text.empty() ? 3 : 6)}, ink, 0.7});
    if (text.empty()) continue;
    add(Stroke{{at, box.top}, {at, box.bottom}, faint});
    add(Text{{at, box.bottom + 18}, text, 11, ink, 0.5});
  }
  for (const auto& [part, text] : y.ticks()) {
    const double at = std::lerp(box.bottom, box.top, part);
    add(Stroke{{box.left, at}, {box.left - (text.empty() ? 3 : 6), at}, ink, 0.7});
    if (text.empty()) continue;
    add(Stroke{{box.left, at}, {box.right, at}, faint});
    add(Text{{box.left - 9, at + 4}, text, 11, ink, 1});
  }
  add(Stroke{{box.left, box.top}, {box.left, box.bottom}, ink});
  add(Stroke{{box.left, box.bottom}, {box.right, box.bottom}, ink});
  if (!x.title.empty())
    add(Text{{(box.left + box.right) / 2, box.bottom + 40}, x.title, 12, ink, 0.5});
  if (!y.title.empty())
    add(Text{
        {box.left - 48, (box.top + box.bottom) / 2}, y.title, 12, ink, 0.5, -std::numbers::pi / 2});
}

}  // namespace rafter::report
