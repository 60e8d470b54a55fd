// What each place of a Python program did, as if it had been a run of its own.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collect/bursts/findings.h"
#include "collect/counting/object_tally.h"
#include "collect/paths/modelling.h"
#include "collect/places/registry.h"

namespace rafter::collect {

// Each line runs thousands of blocks just once or twice. Those that do no arithmetic are only
// summed.
struct SlightWork {
  static constexpr std::uint64_t most_executions = 15;
  double instructions = 0;
  double branches = 0;
  double bytes = 0;

  // Of one execution; nothing if the block is not of that kind.
  static std::optional<SlightWork> of(const LoggedBlock& block, Tally& tally);
  void add(const SlightWork& part, double times) {
    for (const auto figure : {&SlightWork::instructions, &SlightWork::branches, &SlightWork::bytes})
      this->*figure += times * part.*figure;
  }
};

struct PlaceTally {
  Tally tally;
  BurstFindings bursts;
  SlightWork slight;
};
using PlaceTallies = std::map<int, PlaceTally>;  // by the translator's number

struct PythonPlace {
  wire::PlaceKind kind = wire::PlaceKind::function;
  int parent = 0;
  int owner = 0;     // the place that has its work: itself, or the one that it was merged into
  std::string name;  // of an operation, or else of the function
  std::string file;
  int line = 0;
};

struct PlaceFacts {
  std::optional<TimeFacts> times;
  std::optional<CountFacts> counts;  // always there
  ObjectFacts::ByAddress touches;
  std::map<PathId, double> path_seconds;  // as sampled
  Work slight;                            // besides `counts`
};

struct PythonFacts {
  std::vector<PythonPlace> places;
  std::map<int, PlaceFacts> by_owner;  // 0 is all that ran in no place
};

// All of the pass. It gives up what it has by place.
struct WholePass {
  Registry& registry;
  std::optional<TimeFacts>& times;
  std::optional<ObjectFacts>& objects;
  const BurstFindings* bursts;  // null if it has none
  const Modelling* modelling;   // likewise
};

// Nothing if no place ran, or some could not be counted.
std::optional<PythonFacts> python_facts(const wire::PythonPlaces& table, PlaceTallies tallies,
                                        const WholePass& pass);

// Whether it is CPython's program or library.
bool is_interpreter(const symbols::Module& module);

}  // namespace rafter::collect
