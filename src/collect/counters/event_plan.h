// The events that --counters will read on this machine.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "counters/chips.h"
#include "counters/units.h"
#include "model/profile.h"

namespace rafter::collect {

// One name can have several: one for each kind of core, or for each memory channel.
struct PlannedEvent {
  std::string name;
  counters::Encoding encoding;
  std::vector<int> cpus;  // as in counters::Unit
};

struct EventPlan {
  std::string chip;
  std::vector<PlannedEvent> core;
  std::vector<PlannedEvent> socket;
  std::vector<Warning> warnings;
};

// The events of `chip` that the units under `root` have.
EventPlan events_of(const counters::Chip& chip, const std::filesystem::path& root);

// The tables' periods suit the kernel's default of 100,000 samples a second. It lowers that limit
// by itself where interrupts are slow, and stops a counter that exceeds it.
void fit_periods(EventPlan& plan, long most_samples_per_second);

// Those that this user may open. Throws Error if there is no PMU, or no permission.
EventPlan plan_events(const std::optional<std::string>& table);

}  // namespace rafter::collect
