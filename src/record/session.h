// What the passes of one recording share.
#pragma once

#include <algorithm>
#include <vector>

#include "model/profile.h"
#include "record/launch/command.h"
#include "record/launch/signal_relay.h"
#include "record/ranks/ranks.h"
#include "record/regions.h"
#include "record/sampling/call_paths.h"
#include "symbols/catalog.h"

namespace rafter::record {

struct Session {
  Command command;
  Ranks ranks{"", std::nullopt, std::nullopt};
  Regions regions{std::nullopt};
  // Of a count pass, the part to keep, in seconds from its start.
  double skip = 0;
  std::optional<double> duration;
  SignalRelay signals;
  symbols::Catalog catalog;
  CallPaths paths{catalog, regions.only()};
  std::vector<Warning> warnings;

  // Unless one of its kind is there.
  void warn(Warning warning) {
    if (std::ranges::count(warnings, warning.id, &Warning::id) == 0)
      warnings.push_back(std::move(warning));
  }
};

}  // namespace rafter::record
