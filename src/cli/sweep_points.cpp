#include "cli/sweep_points.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace rafter::cli {
namespace {

constexpr std::size_t most_points = 10'000;

[[noreturn]] void refuse(const std::string& parameter, const char* cause) {
  throw Error(ExitStatus::bad_input, fmt::format("--param {} {}", in_quotes(parameter), cause),
              "write n=100,200,400, or n=1K..64M for doubling, or n=1K..64M*4");
}

// K, M and G are powers of 1024.
std::optional<double> amount_of(std::string_view text) {
  text = trimmed(text);
  const std::size_t suffix =
      text.empty() ? std::string_view::npos : std::string_view("KkMmGg").find(text.back());
  const auto number = analysis::number_of(
      std::string(text.substr(0, text.size() - (suffix != std::string_view::npos ? 1 : 0))));
  return number && suffix != std::string_view::npos
             ? std::ldexp(*number, 10 * static_cast<int>(suffix / 2 + 1))
             : number;
}

void add_values(const std::string& parameter, std::string_view piece,
                std::vector<std::string>& values) {
  const auto add = [&](const std::string& value) {
    if (values.size() == most_points) refuse(parameter, "has more than the limit of 10,000 values");
    if (std::ranges::count(values, value) == 0) values.push_back(value);
  };
  const std::size_t dots = piece.find("..");
  const auto low = dots == std::string_view::npos ? std::nullopt : amount_of(piece.substr(0, dots));
  if (!low) return add(std::string(piece));
  const std::size_t times = std::min(piece.find_first_of("*x:", dots), piece.size());
  const auto high = amount_of(piece.substr(dots + 2, times - dots - 2));
  const auto factor =
      times == piece.size() ? 2 : amount_of(piece.substr(piece.find_last_of("*x:") + 1));
  if (!(*low > 0 && high >= low && factor >= 1.001))
    refuse(parameter, "is no rising range above zero");
  for (int step = 0; *low * std::pow(*factor, step) <= *high * (1 + 1e-9); ++step) {
    const double value = *low * std::pow(*factor, step);
    add(*low == std::floor(*low) ? fmt::format("{:.0f}", value) : fmt::format("{:g}", value));
  }
}

}  // namespace

std::vector<analysis::Parameters> points_of(const std::vector<std::string>& parameters) {
  std::vector<analysis::Parameters> points(1);
  for (const std::string& parameter : parameters) {
    const std::size_t sign = parameter.find('=');
    const std::string name(trimmed(parameter.substr(0, sign)));
    if (sign == std::string::npos || name.empty()) refuse(parameter, "does not begin with NAME=");
    if (points.front().contains(name)) refuse(parameter, "has the name of another");
    std::vector<std::string> values;
    for (const std::string_view piece :
         words_of(std::string_view(parameter).substr(sign + 1), ",")) {
      if (!trimmed(piece).empty()) add_values(parameter, trimmed(piece), values);
    }
    if (values.empty()) refuse(parameter, "has no values");
    if (points.size() * values.size() > most_points)
      refuse(parameter, "makes more than the limit of 10,000 points");
    std::vector<analysis::Parameters> more;
    for (const analysis::Parameters& point : points) {
      for (const std::string& value : values) more.emplace_back(point)[name] = value;
    }
    points = std::move(more);
  }
  return points;
}

std::string filled_in(const std::string& text, const analysis::Parameters& point) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t end = text[at] == '{' ? text.find('}', at) : std::string::npos;
    const auto value =
        end == std::string::npos ? point.end() : point.find(text.substr(at + 1, end - at - 1));
    result += value != point.end() ? value->second : text.substr(at, 1);
    if (value != point.end()) at = end;
  }
  return result;
}

}  // namespace rafter::cli
