// What a tool that reads a GPU's counters found out about a few launches.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/profile.h"

namespace rafter::sass {

struct Explanation;

// Those of one kernel that had one shape.
struct MeasuredLaunches {
  std::string kernel;  // mangled
  std::string device;
  Launches launches;  // with their seconds and their work
  Evidence evidence;
  std::shared_ptr<const Explanation> explanation;  // null without the machine code
};

struct Measurement {
  std::vector<MeasuredLaunches> all;
  std::map<std::string, std::vector<Roof>> peaks;  // by device
  std::vector<Warning> warnings;
};

}  // namespace rafter::sass
