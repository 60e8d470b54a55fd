// What the passes learn, by instruction address, before any symbol is looked up.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/work.h"
#include "symbols/code_address.h"

namespace rafter::coresim {
struct Finding;
}

namespace rafter::collect {

// The members mean what those of Work do.
struct AddressTime {
  double seconds = 0;
  double thread_seconds = 0;
  double system_seconds = 0;
  double waiting_seconds = 0;
  double blocked_seconds = 0;
  double page_faults = 0;
  double samples = 0;
  double doubtful_seconds = 0;
  int threads = 0;  // that were sampled here
};

// Leaves `threads` alone.
AddressTime& operator+=(AddressTime& sum, const AddressTime& part);

using ByRank = std::map<symbols::CodeAddress, std::map<int, double>>;

// The part of the time that went by in one place of a Python program.
struct PlaceTimes {
  std::map<symbols::CodeAddress, AddressTime> by_address;
  ByRank rank_seconds;
  std::map<std::uint32_t, double> path_seconds;  // by call path
};

struct TimeFacts {
  std::map<symbols::CodeAddress, AddressTime> by_address;
  int threads = 0;
  std::map<int, AddressTime> by_region;
  // Thread seconds, spinning included, of the code that ran in each region.
  std::map<std::pair<int, symbols::CodeAddress>, double> in_region;
  bool knows_regions = false;  // the sampler was inside the program
  ByRank rank_seconds;         // each of that rank's own wall time
  std::map<int, std::map<int, double>> region_rank_seconds;
  std::map<int, double> in_mpi;        // CPU seconds, by rank
  std::map<int, PlaceTimes> by_place;  // as sampled; 0 is all that is in no place
  double queued_seconds = 0;           // in which no thread ran, though one was waiting for a CPU
};

// Where the traffic pass spent its threads' CPU seconds.
struct Pace {
  double running = 0;
  double simulating = 0;
};
using PaceFacts = std::map<symbols::CodeAddress, Pace>;

// In the order of the arrays below.
inline constexpr std::array levels_beyond_l1{Level::l2, Level::l3, Level::dram};

// How closely a function is looked at.
enum class Detail : std::uint8_t {
  loops,     // it can have rows for its loops, and for what was inlined
  function,  // it has one row
  module,    // it is a part of its module's row, Role::cold_functions
};

// One instruction's totals, or the sum of several cold ones; see counting/folding.h.
struct InstructionCounts {
  std::uint64_t executions = 0;
  std::uint64_t taken = 0;  // of a direct jump or call, conditional or not
  std::optional<InstructionClass> arithmetic;
  std::uint64_t flops = 0;
  std::uint64_t integer_operations = 0;
  std::uint64_t branches = 0;
  const coresim::Finding* finding = nullptr;  // if a path went through it
  int load_bits = 0;
  int store_bits = 0;
  std::uint64_t loaded_bytes = 0;
  std::uint64_t stored_bytes = 0;
  std::array<double, 3> moved_bytes{};   // at L2, L3 and DRAM
  std::array<double, 3> load_misses{};   // of L1, L2 and L3
  std::array<float, 3> moved_error{};    // where those bytes are estimated from bursts
  float doubtful_seconds = 0;            // for executions in bursts that no sample stands for
  std::uint64_t busiest_executions = 0;  // of any one thread
  std::uint32_t busiest_thread = 0;
  enum class Place : std::uint8_t {
    computed,
    stack,
    fixed
  } place = Place::computed;  // of its data
  bool streams = false;       // it stores past the caches
  int threads = 0;            // that ran it
  bool unknown = false;       // it could not be decoded, so its work is not counted
  bool is_sum = false;
  Detail detail = Detail::loops;  // of its function
};

// For more executions of the same instruction, or for others of its kind.
InstructionCounts& operator+=(InstructionCounts& sum, const InstructionCounts& part);

// From here on, an access to a fixed address is charged to its variable, and a block to its row in
// the timeline.
inline constexpr std::uint64_t fewest_hot_executions = 10'000;

// Of an instruction's executions, those that were counted in each wire::ContextId.
using ByContext = std::map<symbols::CodeAddress, std::map<std::uint32_t, double>>;

struct CountFacts {
  std::map<symbols::CodeAddress, InstructionCounts> by_address;  // of what ran; not generated code
  Work generated;                       // the work of generated code, which has no lasting address
  std::vector<Level> simulated_levels;  // empty after a count pass
  ByRank rank_flops;
  double core_width = 0;  // that the findings were modelled with
  ByContext by_context;
};

struct RegionCounts {
  CountFacts counts;
  double entries = 0;
  int threads = 0;
};

// A string instruction, or a gather, is as many loads as it has elements.
inline double loads_in(std::uint64_t bytes, int load_bits) {
  return 8.0 * static_cast<double>(bytes) / load_bits;
}

// No work, with the figures that a translated pass gives known to be zero.
Work no_counts(const std::vector<Level>& simulated_levels);

void add_to(Work& work, const AddressTime& time);
void add_to(Work& work, const InstructionCounts& counts);  // `work` grew from no_counts()

}  // namespace rafter::collect
