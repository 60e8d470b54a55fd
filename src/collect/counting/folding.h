// Makes facts of a tally, with an entry for each instruction only where that is of use: in a
// function whose loops get rows, and for one that was sampled or traced, or does arithmetic, or may
// spin.
//
// Other instructions of one kind share an entry, at the address of the first: those of one stretch
// of a function, or those of all the cold functions of a module. They are of one kind if their
// loads and stores are as wide and go to the same `Place`, so no total changes.
#pragma once

#include <functional>

#include "collect/counting/tally.h"
#include "collect/places/call_paths.h"

namespace rafter::collect {

// The samples are those that `paths` and `pace` have by now.
CountFacts facts_of(const Tally& tally, symbols::Catalog& catalog, const CallPaths& paths,
                    const PaceFacts& pace);

// Of a part of the run, in which only the functions that `has_row` accepts are not taken for cold.
// The sampled instructions keep their own entries.
CountFacts part_of(const Tally& tally, const std::map<symbols::CodeAddress, AddressTime>& sampled,
                   const std::function<bool(symbols::CodeAddress)>& has_row);

// Where no rows are wanted, as for a region: every function is taken for cold.
CountFacts sum_of(const Tally& tally);

}  // namespace rafter::collect
