// What the passes of one recording share.
#pragma once

#include <vector>

#include "model/profile.h"
#include "record/launch/command.h"
#include "record/launch/signal_relay.h"
#include "record/sampling/call_paths.h"
#include "symbols/catalog.h"

namespace rafter::record {

struct Session {
  Command command;
  SignalRelay signals;
  symbols::Catalog catalog;
  CallPaths paths{catalog};
  std::vector<Warning> warnings;
};

}  // namespace rafter::record
