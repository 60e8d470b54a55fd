#include <fmt/format.h>

#include <numbers>

#include "report/picture/scene.h"

namespace rafter::report {
namespace {

std::string escaped(const std::string& text) {
  std::string result;
  for (const char letter : text) {
    switch (letter) {
      case '<':
        result += "&lt;";
        break;
      case '>':
        result += "&gt;";
        break;
      case '&':
        result += "&amp;";
        break;
      default:
        result += letter;
    }
  }
  return result;
}

std::string element(const Stroke& line) {
  return fmt::format(
      R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" stroke="#{:06x}" stroke-width="{}"{}/>)",
      line.from.x, line.from.y, line.to.x, line.to.y, line.colour, line.width,
      line.dashed ? R"( stroke-dasharray="5 3")" : "");
}

std::string element(const Polygon& polygon) {
  std::string points;
  for (const Point& corner : polygon.corners) {
    points += fmt::format("{:.2f},{:.2f} ", corner.x, corner.y);
  }
  return fmt::format(R"(<polygon points="{}" fill="#{:06x}" stroke="#{:06x}"/>)", points,
                     polygon.fill, polygon.edge);
}

std::string element(const Text& text) {
  std::string style;
  if (text.anchor > 0)
    style += fmt::format(R"( text-anchor="{}")", text.anchor < 1 ? "middle" : "end");
  if (text.bold) style += R"( font-weight="bold")";
  if (text.angle != 0) {
    style += fmt::format(R"svg( transform="rotate({:.2f} {:.1f} {:.1f})")svg",
                         text.angle * 180 / std::numbers::pi, text.at.x, text.at.y);
  }
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" font-size="{}" fill="#{:06x}"{}>{}</text>)",
                     text.at.x, text.at.y, text.size, text.colour, style, escaped(text.text));
}

}  // namespace

std::string to_svg(const Scene& scene) {
  std::string svg = fmt::format(
      R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="{2}, sans-serif">
<rect width="{0}" height="{1}" fill="#ffffff"/>
)",
      scene.width, scene.height, font_family);
  for (const auto& shape : scene.shapes) {
    svg += std::visit([](const auto& known) { return element(known); }, shape) + "\n";
  }
  return svg + "</svg>\n";
}

}  // namespace rafter::report
