// What a piece of a program did. Unknown is an empty optional, never zero.
#pragma once

#include <array>
#include <compare>
#include <map>
#include <optional>

#include "model/account.h"

namespace rafter {

enum class Precision { fp64, fp32, fp16, bf16, tf32, fp8, x87, any, int8 };
enum class Level { l1, l2, l3, hbm, dram };
enum class Method { counted, sampled, simulated, counter, modelled, imported };

enum class Operation {
  add,       // also subtract, minimum and maximum
  multiply,  // also the reciprocal estimates
  fma,
  fma_and_add,  // both at once; only roofs have it
  divide,
  square_root,
  dot,
  tile,
  load,
  store,
};

// A class of instructions that run at one rate.
struct InstructionClass {
  Operation operation = Operation::add;
  Precision precision = Precision::any;  // `any` for loads and stores
  int bits = 0;  // the vector's width, or 0 if scalar; for loads and stores, the access's width
  auto operator<=>(const InstructionClass&) const = default;
};

struct ClassWork {
  double instructions = 0;
  double amount = 0;  // FLOPs, or bytes for loads and stores
  bool operator==(const ClassWork&) const = default;
};

struct Methods {
  std::optional<Method> seconds;
  std::optional<Method> flops;  // also instructions and the mix
  std::map<Level, Method> bytes;
  bool operator==(const Methods&) const = default;
};

// What bursts of tracing say of the bytes at one level, whether or not that settles them.
struct Estimate {
  double bytes = 0;
  double error = 0;
  bool operator==(const Estimate&) const = default;
};

struct Work {
  std::optional<double> seconds;          // share of wall time, system time included
  std::optional<double> thread_seconds;   // summed over threads, system time included
  std::optional<double> system_seconds;   // the part of `seconds` spent in the operating system
  std::optional<double> waiting_seconds;  // spinning, summed over threads; not in `seconds`
  std::optional<double> blocked_seconds;  // asleep or in I/O; not in `seconds`
  std::optional<double> page_faults;
  std::optional<double> samples;           // how many samples the times rest on
  std::optional<double> doubtful_seconds;  // by which counting may have changed `seconds`
  std::optional<double> instructions;
  std::optional<double> indirect_bytes;  // at L2, by loads whose addresses were themselves loaded
  std::optional<double> busiest_instructions;  // of the thread that ran most of each
  // Loads, and how many of them had to go beyond L1, beyond L2 and beyond L3.
  std::optional<double> loads;
  std::optional<double> l1_misses;
  std::optional<double> l2_misses;
  std::optional<double> l3_misses;
  std::optional<double> sampled_loads;  // by the processor, with the cycles that they took together
  std::optional<double> sampled_load_cycles;
  std::optional<double> cycles;             // a CPU's are summed over threads; a GPU's are elapsed
  std::optional<double> lane_instructions;  // on a GPU, each instruction times its active lanes
  std::optional<double> joules;
  std::optional<double> branches;            // jumps, calls and returns too
  std::optional<double> integer_operations;  // in vectors
  std::optional<Modelled> modelled;
  // The source gave rates and no time: `flops` and `bytes` are those of one second.
  bool only_rates = false;
  // An absent precision is zero if `has_all_precisions`, and otherwise unknown.
  std::optional<std::map<Precision, double>> flops;
  std::map<Level, double> bytes;              // an absent level is unknown
  std::map<Level, Estimate> estimates;        // where there is one, `bytes` follows from it
  std::map<InstructionClass, ClassWork> mix;  // empty when unknown
  Methods method;
  bool operator==(const Work&) const = default;
};

// Counters, and other tools, may have watched only some.
inline bool has_all_precisions(const Work& work) {
  return work.method.flops != Method::imported && work.method.flops != Method::counter;
}

// A sum is known once any of its parts is.
template <class Number>
void add_known(std::optional<Number>& sum,
               const std::type_identity_t<std::optional<Number>>& part) {
  if (part) sum = sum.value_or(0) + *part;
}

// Of the bytes moved at L2, L3 and DRAM, those that each level has itself, and does not pass on
// from one beyond it.
std::array<double, 3> served_bytes(const std::array<double, 3>& moved);

// Of all precisions but int8.
std::optional<double> total_flops(const Work& work);

// Makes each estimated level known if its error is small, beside either its bytes or those of L1,
// and otherwise unknown.
void settle_bytes(Work& work);

// Adds every figure that `part` knows to `sum`, which takes its methods where it has none.
Work& operator+=(Work& sum, const Work& part);

// Its counts, so many times over, without its times.
Work scaled_counts(const Work& work, double times);

}  // namespace rafter
