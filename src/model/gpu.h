// A GPU's operators, and where its time went.
#pragma once

#include <array>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "model/work.h"

namespace rafter {

// The first three suit the matrix units. A collective waits for all its ranks; a message need not.
enum class OperatorKind {
  product,
  convolution,
  attention,
  norm,
  reduction,
  elementwise,
  movement,
  fused,
  transform,
  collective,
  message,
  other,
};
inline bool is_of_matrices(OperatorKind kind) { return kind <= OperatorKind::attention; }
inline bool is_communication(OperatorKind kind) {
  return kind == OperatorKind::collective || kind == OperatorKind::message;
}

// For want of what an operator's work is unknown. `nested` is where operators inside it did a part.
enum class Lack { formula, shapes, values, nested };

// What an operator launched of one kernel.
struct Launched {
  double launches = 0;
  double seconds = 0;
  bool operator==(const Launched&) const = default;
};

// Its sums are over all ranks.
struct Operator {
  OperatorKind kind = OperatorKind::other;
  std::string shapes;  // "bf16[8,512], bf16[512,64]"; empty if they were not recorded
  std::optional<Lack> lack;
  std::optional<double> batch;      // the rows of a product that share its weights
  std::optional<double> odd_width;  // in elements: a matrix's row that is no multiple of 16 bytes
  double fusable_seconds = 0;       // that go to values which only pass to or from a neighbour
  std::optional<double> group_size;
  std::optional<double> message_bytes;  // of one call
  std::optional<double> bus_bytes;      // of one call, through each rank's link
  double least_seconds = 0;             // of any call
  std::map<int, Launched> launched;     // by the id of a `gpu` row, which is smaller than its own
  bool operator==(const Operator&) const = default;
};

// At each moment the first of these that holds. From `launch` on, the GPU is idle.
enum class Spent { computing, communicating, copying, launch, host, sync, other };
inline constexpr std::array all_spent{Spent::computing, Spent::communicating, Spent::copying,
                                      Spent::launch,    Spent::host,          Spent::sync,
                                      Spent::other};

struct Spending {
  std::array<double, all_spent.size()> seconds{};
  bool operator==(const Spending&) const = default;

  double& operator[](Spent on) { return seconds.at(static_cast<std::size_t>(on)); }
  double operator[](Spent on) const { return seconds.at(static_cast<std::size_t>(on)); }
  double busy() const { return std::accumulate(seconds.begin(), seconds.begin() + 3, 0.0); }
  double idle() const { return std::accumulate(seconds.begin() + 3, seconds.end(), 0.0); }
  double all() const { return busy() + idle(); }
};

// A stretch of one GPU's time.
struct Period {
  Spending spent;
  double launches = 0;
  double communication_seconds = 0;  // overlapped or not
  double kernel_seconds = 0;         // summed over those that do not communicate
  Work work;                         // of those of them that are modelled, with their seconds
  bool operator==(const Period&) const = default;
};

enum class StepSign { annotation, repetition };

struct Steps {
  StepSign sign = StepSign::annotation;
  int count = 0;  // without the warm-up
  double warm_up_seconds = 0;
  double least_seconds = 0;
  double most_seconds = 0;
  bool operator==(const Steps&) const = default;
};

// Where the host was while a GPU was idle.
struct IdlePlace {
  Spent cause = Spent::host;
  std::string name;  // of an operator, an annotation or a function; empty if unknown
  std::optional<std::string> file;
  std::optional<int> line;
  double gaps = 0;
  double seconds = 0;
  bool operator==(const IdlePlace&) const = default;
};

// A stretch in which a GPU did not compute, in the time of its streams' slices.
struct Gap {
  double start = 0;
  double end = 0;
  Spent cause = Spent::other;
  std::optional<int> place;  // its index in GpuTime::places
  bool operator==(const Gap&) const = default;
};

struct CollectiveCall {
  std::string series;  // the same in each rank that takes part
  double seconds = 0;
  bool operator==(const CollectiveCall&) const = default;
};

// One GPU, as one process or one file saw it.
struct GpuTime {
  int device = 0;
  int number = 0;  // as that process counts its GPUs
  int process = 0;
  std::optional<int> rank;
  Period whole;  // from its first work to its last
  std::optional<Steps> steps;
  Period usual;                             // of all those steps, or else the whole
  std::vector<IdlePlace> places;            // of the usual period, the longest first
  std::vector<Gap> gaps;                    // only the longest, in order
  std::vector<CollectiveCall> collectives;  // in order; only the first, if there are very many
  bool operator==(const GpuTime&) const = default;
};

}  // namespace rafter
