// The ranks, regions and call paths that one pass has met.
#pragma once

#include <vector>
#include "collect/places/call_contexts.h"
#include "collect/places/call_paths.h"
#include "collect/places/ranks.h"
#include "collect/places/regions.h"
#include "launch/options.h"
#include "symbols/catalog.h"

namespace rafter::collect {

struct Registry {
  // The catalogue is only a cache of the program's files, which passes may share.
  Registry(symbols::Catalog& shared, const launch::Options& options)
      : catalog(shared),
        ranks(options.command.front(), options.placement, options.ranks),
        regions(options.region),
        paths(shared, options.region) {}

  void warn(Warning warning) { add_warning(warnings, std::move(warning)); }

  symbols::Catalog& catalog;
  Ranks ranks;
  Regions regions;
  CallPaths paths;
  CallContexts contexts;
  std::vector<Warning> warnings;
};

}  // namespace rafter::collect
