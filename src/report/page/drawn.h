// Charts as the page draws them: every place is a part of its axis, from 0 to 1.
#pragma once

#include "report/chart/chart.h"
#include "report/values.h"

namespace rafter::report {

Json part_json(double part);
Json colour_json(Colour colour);
Json axis_json(const Axis& axis);
Json series_json(const Chart& chart, const Series& series);

// What lies on the axes, to be laid over a chart that has the same ones.
Json layer_json(const Chart& chart);
Json chart_json(const Chart& chart);

Json level_styles_json();

}  // namespace rafter::report
