// The Empirical Roofline Toolkit's roofline.json.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.h"
#include "import/formats/formats.h"

namespace rafter::import {
namespace {

using nlohmann::json;

const json& member(const json& object, std::initializer_list<const char*> path) {
  static const json nothing;
  const json* at = &object;
  for (const char* key : path) {
    if (!at->is_object() || !at->contains(key)) return nothing;
    at = &at->at(key);
  }
  return *at;
}

// ERT wraps each setting in a list.
std::string setting(const json& value) {
  const json& first = value.is_array() && !value.empty() ? value[0] : value;
  return first.is_string() ? first.get<std::string>() : first.is_boolean() ? first.dump() : "";
}

json parse(Input& input) {
  std::string text;
  std::uint64_t skipped = 0;
  while (input.next()) {
    if (text.empty() && !trimmed(input.line()).starts_with('{')) {
      ++skipped;
      continue;
    }
    text.append(input.line()).append("\n");
    if (text.size() > longest_line)
      input.fail("it is longer than the limit of 4 MiB", "check that it is ERT's roofline.json");
  }
  try {
    json root;
    std::istringstream(text) >> root;
    return root;
  } catch (const json::exception& error) {
    const std::string_view what = error.what();
    input.fail(fmt::format("the JSON{} is truncated or damaged: {}",
                           skipped == 0 ? "" : fmt::format(" after line {}", skipped),
                           what.substr(what.find(']') + 2, 120)),
               "correct it, or copy it again");
  }
}

Readings read_ert(Input& input) {
  const json root = parse(input);
  const json& config = member(root, {"empirical", "metadata", "CONFIG"});
  const json& precisions = member(config, {"ERT_PRECISION"});
  const Precision precision = precisions.size() == 1
                                  ? compute_roof(setting(precisions), 0, Precision::fp64)
                                        .precision.value_or(Precision::fp64)
                                  : Precision::fp64;
  Device device{.allowed_cpus = 0};
  for (const char* source : {"empirical", "spec"}) {
    for (const std::string_view kind : {"gflops", "gbytes"}) {
      for (const json& pair : member(root, {source, kind.data(), "data"})) {
        if (!pair.is_array() || pair.size() != 2 || !pair[0].is_string() ||
            pair[1].is_structured()) {
          input.fail(
              fmt::format("{}.{}.data holds something other than [name, value]", source, kind),
              "correct it");
        }
        const std::string name(trimmed(pair[0].get<std::string>()));
        const double value = 1e9 * (pair[1].is_number() ? pair[1].get<double>()
                                                        : input.number(setting(pair[1]), name));
        if (!(value > 0 && value < 1e25)) continue;
        device.roofs.push_back(kind == "gbytes" ? bandwidth_roof(name, value)
                                                : compute_roof(name, value, precision));
        device.roofs.back().specified = std::string_view(source) == "spec";
      }
    }
  }
  Machine machine;
  if (config.is_object() && config.contains("ERT_GPU")) machine.kind = DeviceKind::cpu;
  for (const char* key : {"ERT_GPU", "ERT_HIP", "ERT_OCL", "ERT_SYCL"}) {
    if (key_of(setting(member(config, {key}))) == "true") machine.kind = DeviceKind::gpu;
  }
  if (device.roofs.empty()) return {};
  return {{.devices = {{machine, device}}}};
}

Sign sign_of_ert(std::string_view line, std::string_view) {
  return strong_if(has(line, "\"empirical\"") || has(line, "\"gbytes\""));
}

}  // namespace

const Format ert_format{"ert", sign_of_ert, read_ert};

}  // namespace rafter::import
