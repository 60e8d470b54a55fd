// Draws a recipe's charts.
#include <algorithm>
#include <utility>

#include "base/units.h"
#include "report/names.h"
#include "report/picture/chart.h"
#include "report/picture/scenes.h"

namespace rafter::report {
namespace {

constexpr std::size_t most_points = 20'000;
constexpr std::size_t most_labels = 40;

struct Mark {
  std::string label;
  double x = 0;
  double y = 0;
};

std::optional<double> number_in(const Datum& cell) {
  const auto* figure = std::get_if<double>(&cell);
  return figure != nullptr && std::abs(*figure) < 1e18 ? std::optional(*figure) : std::nullopt;
}

std::string label_in(const Datum& cell) {
  return std::holds_alternative<std::string>(cell)
             ? fitted(Name(std::get<std::string>(cell)).short_form(), 32)
         : number_in(cell) ? rounded(*number_in(cell))
                           : "";
}

std::vector<Mark> marks_of(const Plot& plot) {
  std::vector<Mark> marks;
  for (const auto& row : plot.points.rows) {
    const auto x = plot.kind == Plot::Kind::bar ? 1 : number_in(row[1]);
    const auto y = number_in(row[2]);
    if (x && y && marks.size() < most_points && (!plot.is_logarithmic || std::min(*x, *y) > 0))
      marks.push_back({label_in(row[0]), *x, *y});
  }
  return marks;
}

void draw_bars(const Plot& plot, std::vector<Mark> marks, Scene& scene) {
  marks.resize(std::min(marks.size(), most_labels));
  const double top = scene.height;
  Chart chart{{290, top, 960, top + 22.0 * static_cast<double>(marks.size())},
              {fitted(plot.points.columns[2], 60), 1, plot.is_logarithmic},
              {}};
  for (const Mark& mark : marks) chart.x.include(mark.y);
  chart.draw(scene);
  for (double y = top; const Mark& mark : marks) {
    const auto x = [&](double value) {
      return std::lerp(chart.box.left, chart.box.right, chart.x.part(value));
    };
    scene.shapes.emplace_back(rectangle({x(0), y + 4, x(mark.y), y + 18}, colour_of_series(0)));
    scene.shapes.emplace_back(Text{{282, y + 15}, mark.label, 11, ink, 1});
    y += 22;
  }
  scene.height = chart.box.bottom + 60;
}

void draw_roofs(const Grid& roofs, const Chart& chart, Scene& scene) {
  std::vector<RoofLine> lines;
  lines.reserve(roofs.rows.size());
  for (const auto& roof : roofs.rows)
    lines.push_back(
        {label_in(roof[0]), number_in(roof[1]).value_or(0), number_in(roof[2]).value_or(0)});
  for (const auto& [stroke, label] : chart.strokes_of(lines)) {
    const Point start = std::ranges::min(stroke.from, stroke.to, {}, &Point::x);
    scene.shapes.emplace_back(stroke);
    scene.shapes.emplace_back(Text{{start.x + 16, start.y - 3}, label, 10, grey});
  }
}

void draw_points(const Plot& plot, const std::vector<Mark>& marks, Scene& scene) {
  Chart chart{{70, scene.height, 960, scene.height + 380},
              {fitted(plot.points.columns[1], 60), 1, plot.is_logarithmic},
              {fitted(plot.points.columns[2], 50), 1, plot.is_logarithmic}};
  for (const Mark& mark : marks) {
    chart.x.include(mark.x);
    chart.y.include(mark.y);
  }
  for (const auto& roof : plot.roofs.rows) {
    if (number_in(roof[1]) > 0) chart.y.include(*number_in(roof[1]));
  }
  chart.draw(scene);
  draw_roofs(plot.roofs, chart, scene);
  Placement placement(chart.box);
  std::map<std::string, std::pair<Colour, Point>> last;
  for (std::size_t index = 0; const Mark& mark : marks) {
    const Point at = chart.at(mark.x, mark.y);
    const auto [entry, is_first] = last.try_emplace(mark.label, colour_of_series(last.size()), at);
    const auto [colour, before] = std::exchange(entry->second, {entry->second.first, at});
    if (plot.kind == Plot::Kind::line) scene.shapes.emplace_back(Stroke{before, at, colour, 1.5});
    scene.shapes.emplace_back(dot(at, 3.5, colour));
    if (!is_first || index++ >= most_labels) continue;
    if (const auto placed = placement.place({{}, mark.label, 10, colour}, {at}, 4))
      scene.shapes.emplace_back(placed->text);
  }
  scene.height = chart.box.bottom + 60;
}

}  // namespace

Scene plots_scene(const std::string& title, const std::vector<Plot>& plots) {
  Scene scene{1000, 40, {}};
  add_title(scene, fitted(title, 80), "");
  for (const Plot& plot : plots) {
    scene.shapes.emplace_back(
        Text{{70, scene.height + 18}, fitted(plot.points.title, 100), 13, ink, 0, 0, true});
    scene.height += 30;
    const std::vector<Mark> marks = marks_of(plot);
    if (marks.empty()) {
      scene.shapes.emplace_back(Text{
          {70, (scene.height += 30) - 18}, "The profile has no figures for this chart", 11, grey});
    } else {
      plot.kind == Plot::Kind::bar ? draw_bars(plot, marks, scene)
                                   : draw_points(plot, marks, scene);
    }
  }
  return scene;
}

}  // namespace rafter::report
