#include "import/join/devices.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace rafter::import {
namespace {

constexpr std::size_t most_devices = 1000;

bool have_one_kind(const Machine& first, const Machine& second) {
  return !first.kind || !second.kind || first.kind == second.kind;
}

// VTune gives a code name and no model, and tools differ in "NVIDIA" and "Tesla".
bool may_be_one(std::string_view first, std::string_view second) {
  const std::string one = key_of(first);
  const std::string other = key_of(second);
  return has(one, other) || has(other, one) || has(one, "code_named") != has(other, "code_named") ||
         (has(one, "mi300x") && has(other, "mi300x"));
}

bool hold_the_same(const Roof& first, const Roof& second) {
  return first.kind == second.kind && first.level == second.level &&
         first.precision == second.precision;
}

}  // namespace

int Devices::place(const Machine& machine) {
  auto found = std::ranges::find(machines_, machine);
  if (found == machines_.end()) {
    found = std::ranges::find_if(machines_, [&](const Machine& known) {
      return have_one_kind(known, machine) &&
             (may_be_one(known.name, machine.name) || machines_.size() >= most_devices);
    });
  }
  if (found == machines_.end()) {
    machines_.push_back(machine);
    devices_.push_back({.allowed_cpus = 0});
    return static_cast<int>(machines_.size()) - 1;
  }
  if (!found->kind) found->kind = machine.kind;
  if (found->name.empty()) found->name = machine.name;
  return static_cast<int>(found - machines_.begin());
}

void Devices::add_facts(const Machine& machine, const Device& facts,
                        std::vector<Warning>& warnings) {
  Device& device = devices_[place(machine)];
  if (!device.units) device.units = facts.units;
  if (!device.clock_hz) device.clock_hz = facts.clock_hz;
  if (std::ranges::any_of(facts.roofs, [](const Roof& roof) { return roof.threads > 0; })) {
    device.allowed_cpus = facts.allowed_cpus;
  }
  const auto earlier = static_cast<std::ptrdiff_t>(device.roofs.size());
  for (const Roof& roof : facts.roofs) {
    const auto end = device.roofs.begin() + earlier;
    const auto same = std::find_if(device.roofs.begin(), end, [&](const Roof& known) {
      return hold_the_same(known, roof) && known.specified == roof.specified &&
             known.threads == roof.threads && (roof.level || known.name == roof.name);
    });
    if (same == end) {
      device.roofs.push_back(roof);
    } else if (std::abs(roof.value / same->value - 1) > 0.05) {
      warnings.push_back(
          {"conflict",
           fmt::format("The roof {} is {:.4g} in {} and {:.4g} in {}. The first is kept.",
                       in_quotes(roof.name), same->value, same->origin.value_or(""), roof.value,
                       roof.origin.value_or(""))});
    }
  }
}

void Devices::impose(const Machine& machine, const Device& facts, std::vector<Warning>& warnings) {
  auto found = std::ranges::find_if(machines_, [&](const Machine& known) {
    return have_one_kind(known, machine) && may_be_one(known.name, machine.name);
  });
  if (found == machines_.end()) {
    found = std::ranges::find_if(
        machines_, [&](const Machine& known) { return have_one_kind(known, machine); });
    if (found != machines_.end()) {
      warnings.push_back(
          {"other-machine",
           fmt::format(
               "The roofs of --machine are those of {}, and the data is from {}. Bounds and "
               "headroom hold only if the two are alike.",
               in_quotes(machine.name), in_quotes(found->name))});
    }
  }
  Device& device = devices_[place(
      found == machines_.end()
          ? machine
          : Machine{machine.kind, found->name.empty() ? machine.name : found->name})];
  const Device own = std::exchange(device, facts);
  if (!device.units) device.units = own.units;
  if (!device.clock_hz) device.clock_hz = own.clock_hz;
}

std::vector<Device> Devices::finish() {
  for (std::size_t index = 0; index < devices_.size(); ++index) {
    Device& device = devices_[index];
    device.kind = kind(static_cast<int>(index));
    device.name = !machines_[index].name.empty()   ? machines_[index].name
                  : !machines_[index].kind         ? "unknown device"
                  : device.kind == DeviceKind::gpu ? "unknown GPU"
                                                   : "unknown CPU";
    for (Roof& roof : device.roofs) {
      // A GPU's HBM is its DRAM.
      if (device.kind == DeviceKind::gpu && roof.level == Level::hbm) roof.level = Level::dram;
    }
    const std::vector<Roof> all = device.roofs;
    for (Roof& roof : device.roofs) {
      roof.specified = roof.specified && std::ranges::any_of(all, [&](const Roof& other) {
                         return !other.specified && hold_the_same(roof, other);
                       });
    }
  }
  return std::move(devices_);
}

}  // namespace rafter::import
