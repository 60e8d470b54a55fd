// What was typed after `rafter record`, and which of it goes together.
#pragma once

#include <optional>
#include <string>

#include "launch/options.h"

namespace rafter::cli {

struct RecordArguments {
  launch::Options options;
  std::optional<std::string> output;
  std::optional<std::string> process;
  std::optional<std::string> pass;
  std::optional<std::string> sampler;
  std::optional<std::string> stress;
  std::optional<std::string> interval;
  bool once = false;
  bool quiet = false;
  bool no_source = false;
  bool no_objects = false;
};

// Refuses what does not go together, and completes `given.options` from the rest.
void settle(RecordArguments& given);

}  // namespace rafter::cli
