#include "report/chart/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/units.h"
#include "model/names.h"
#include "report/names.h"

namespace rafter::report {

// Okabe and Ito's colours, which people with any colour vision can tell apart.
const LevelStyle& style_of(Level level) {
  static constexpr std::array<LevelStyle, 5> styles{{{0xd55e00, 32, 0},
                                                     {0x009e73, 4, 0.125},
                                                     {0x2f8fd0, 3, 0},
                                                     {0xe69f00, 5, 0},
                                                     {0xcc79a7, 4, 0}}};
  return styles.at(static_cast<std::size_t>(level));
}

Colour colour_of_series(std::size_t index) {
  constexpr std::array<Colour, 10> colours{0x2f8fd0, 0xe69f00, 0x009e73, 0xcc79a7, 0xd55e00,
                                           0x8c8c8c, 0x8866cc, 0x999933, 0x56b4e9, 0xaa4466};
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

void Axis::include(double value) {
  if (!is_logarithmic) {
    const bool is_first = low > high;
    low = std::min(is_first ? 0 : low, value);
    high = std::max({is_first ? 0 : high, value, 1e-15});
    return;
  }
  const double decade = std::clamp(std::log10(value), -15.0, 18.0);
  low = std::min(low, decade - 0.2);
  high = std::max(high, decade + 0.2);
}

double Axis::part(double value) const {
  return std::clamp(((is_logarithmic ? std::log10(value) : value) - low) / (high - low), 0.0, 1.0);
}

double Axis::lowest() const { return is_logarithmic ? std::pow(10.0, low) : low; }
double Axis::highest() const { return is_logarithmic ? std::pow(10.0, high) : high; }

std::vector<Axis::Tick> Axis::ticks() const {
  std::vector<Tick> all;
  if (!(high > low)) return all;
  const auto add = [&](double value, double room) {
    if (value >= lowest() && value <= highest())
      all.push_back({part(value), fmt::format("{:g}", value / unit), room / (high - low)});
  };
  const auto roundness = [](int number, std::initializer_list<int> steps) {
    return *std::ranges::find_if(steps, [&](int step) { return number % step == 0; });
  };
  if (is_logarithmic) {
    for (auto decade = static_cast<int>(std::floor(low)); decade <= high; ++decade) {
      add(std::pow(10.0, decade), roundness(decade, {8, 4, 2, 1}));
      for (int times = 2; times < 10; ++times)
        add(times * std::pow(10.0, decade), std::log10(10 % times == 0 ? 2 : 10 / 9.0));
    }
    return all;
  }
  const double step = std::pow(10.0, std::floor(std::log10(high - low)) - 1);
  for (auto index = static_cast<int>(low / step); index * step <= high; ++index)
    add(index * step, step * roundness(index, {100, 20, 10, 5, 1}));
  return all;
}

void Chart::add(Series added, double highest_x) {
  for (const Spot& spot : added.spots) {
    x.include(std::min(spot.at.x, highest_x));
    y.include(y.is_logarithmic ? spot.at.y : 1.06 * spot.at.y);
  }
  series.push_back(std::move(added));
}

void Chart::set_roofs(std::vector<RoofLine> lines) {
  roofs = std::move(lines);
  for (const RoofLine& ceiling : roofs) {
    if (ceiling.height <= 0) continue;
    y.include(ceiling.height);
    for (const RoofLine& roof : roofs) {
      if (roof.slope > 0 && !ceiling.dashed) x.include(ceiling.height / roof.slope);
    }
  }
}

bool Chart::is_beyond(Point at) const {
  return at.x < x.lowest() || at.x > x.highest() || at.y < y.lowest() || at.y > y.highest();
}

std::vector<RoofSegment> Chart::segments() const {
  if (roofs.empty()) return {};
  const double steepest = std::ranges::max(roofs, {}, &RoofLine::slope).slope;
  const double highest = std::ranges::max(roofs, {}, &RoofLine::height).height;
  std::vector<RoofSegment> all;
  for (const RoofLine& roof : roofs) {
    const double slope = roof.slope > 0 ? roof.slope : steepest;
    const double height = roof.height > 0 ? roof.height : highest;
    if (roof.slope > 0) {
      const double top = height > 0 ? std::min(height, y.highest()) : y.highest();
      const double first = std::max(x.lowest(), y.lowest() / slope);
      const double last = std::min(x.highest(), top / slope);
      if (first < last)
        all.push_back({&roof, parts({first, first * slope}), parts({last, last * slope})});
    }
    const Point ridge{slope > 0 ? std::max(x.lowest(), height / slope) : x.lowest(), height};
    if (roof.height > 0 && !is_beyond(ridge))
      all.push_back({&roof, parts({x.highest(), height}), parts(ridge)});
  }
  return all;
}

RoofLine bandwidth_line(Level level, double bandwidth) {
  return {.label = fmt::format("{} {} GB/s", name_of(level), rounded(bandwidth / 1e9)),
          .slope = bandwidth,
          .colour = colour_of(level),
          .level = level};
}

RoofLine ceiling_line(const std::string& name, double rate, bool is_highest, const char* unit) {
  return {.label = fmt::format("{} {} {}", fitted(name, 40), rounded(rate / 1e9), unit),
          .height = rate,
          .colour = is_highest ? ink : grey,
          .dashed = !is_highest};
}

}  // namespace rafter::report
