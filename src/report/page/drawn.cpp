#include "report/page/drawn.h"

#include <fmt/format.h>

#include "report/table.h"

namespace rafter::report {
namespace {

Json place_json(Point parts) { return {part_json(parts.x), part_json(parts.y)}; }

Json unless_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace

Json part_json(double part) { return value(std::isnan(part) ? 0 : std::round(1e5 * part) / 1e5); }

// Ink and grey follow the page's theme.
Json colour_json(Colour colour) {
  return colour == ink    ? "var(--ink)"
         : colour == grey ? "var(--faint)"
                          : fmt::format("#{:06x}", colour);
}

Json axis_json(const Axis& axis) {
  return {{"title", axis.title}, {"ticks", list(axis.ticks(), [](const Axis::Tick& tick) -> Json {
                                    return {{"at", part_json(tick.part)},
                                            {"text", tick.text},
                                            {"room", part_json(tick.room)}};
                                  })}};
}

Json series_json(const Chart& chart, const Series& series) {
  constexpr std::array links{"none", "tie", "curve", "dashes", "arrows"};
  return {{"label", unless_empty(series.label)},
          {"link", links.at(static_cast<std::size_t>(series.link))},
          {"subject", series.subject != 0 ? Json(series.subject) : Json()},
          {"spots", list(series.spots, [&](const Spot& spot) -> Json {
             return {{"at", place_json(chart.parts(spot.at))},
                     {"colour", colour_json(spot.colour)},
                     {"radius", value(std::round(10 * spot.radius) / 10)},
                     {"level", value(spot.level)},
                     {"hollow", chart.is_beyond(spot.at) ? Json(true) : Json()},
                     {"detail", unless_empty(spot.detail)}};
           })}};
}

Json layer_json(const Chart& chart) {
  const auto roof = [](const RoofSegment& segment) -> Json {
    return {{"label", segment.roof->label},
            {"from", place_json(segment.from)},
            {"to", place_json(segment.to)},
            {"colour", colour_json(segment.roof->colour)},
            {"dashed", segment.roof->dashed ? Json(true) : Json()},
            {"level", value(segment.roof->level)}};
  };
  return {{"title", chart.title},
          {"roofs", list(chart.segments(), roof)},
          {"series", list(chart.series, [&](auto& series) { return series_json(chart, series); })}};
}

Json chart_json(const Chart& chart) {
  Json object = layer_json(chart);
  object["x"] = axis_json(chart.x);
  object["y"] = axis_json(chart.y);
  object["bands"] = list(chart.bands, [&](const Band& band) -> Json {
    return {{"label", band.label},
            {"from", part_json(chart.x.part(band.from))},
            {"to", part_json(chart.x.part(band.to))},
            {"colour", colour_json(band.colour)}};
  });
  object["legend"] = list(chart.legend, [](const Key& key) -> Json {
    return {{"label", key.label},
            {"colour", key.colour ? colour_json(*key.colour) : Json()},
            {"level", value(key.level)}};
  });
  return object;
}

Json level_styles_json() {
  Json styles;
  for (const Level level : all_levels) {
    const auto& [colour, corners, turn] = style_of(level);
    styles[name_of(level)] = {
        {"colour", colour_json(colour)}, {"corners", corners}, {"turn", turn}};
  }
  return styles;
}

}  // namespace rafter::report
