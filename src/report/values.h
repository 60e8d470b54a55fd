// Figures as JSON. What is unknown is null.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/findings.h"
#include "model/names.h"

namespace rafter::report {

using Json = nlohmann::ordered_json;

Json value(Named auto known) { return name_of(known); }
inline Json value(const std::string& known) { return known; }
inline Json value(int known) { return known; }
// Counts print with every digit, and without a fraction.
inline Json value(double known) {
  return known == std::floor(known) && std::abs(known) < 9e18
             ? Json(static_cast<std::int64_t>(known))
             : Json(known);
}
template <class Value>
Json value(const std::optional<Value>& figure) {
  return figure ? value(*figure) : Json();
}

template <class Item>
Json list(const std::vector<Item>& items, const auto& convert) {
  Json result = Json::array();
  for (const Item& item : items) result.push_back(convert(item));
  return result;
}

inline std::string printed(const Json& root) {
  return root.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

// `object` with the members that the manual calls WORK.
Json with_work(Json object, const analysis::Judged& judged);

}  // namespace rafter::report
