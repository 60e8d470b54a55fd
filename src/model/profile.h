// A profile as plain types: facts only. Sums, rates and bounds are derived in analysis/.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/data.h"
#include "model/device.h"
#include "model/gpu.h"
#include "model/job.h"
#include "model/name.h"
#include "model/work.h"

namespace rafter {

enum class PassKind { time, traffic, count, counters, gpu };

struct Pass {
  PassKind kind = PassKind::count;
  double seconds = 0;
  bool operator==(const Pass&) const = default;
};

struct Run {
  std::vector<std::string> command;
  std::optional<int> exit_status;  // 128 + the signal, when one ended the program
  std::optional<int> signal;
  bool complete = true;
  std::vector<Pass> passes;
  std::optional<int> threads;             // that did work, over all processes
  std::optional<double> footprint_bytes;  // the largest resident set of a process
  // The part of it that was kept, in seconds from its start, if that is not all.
  std::optional<double> window_start;
  std::optional<double> window_end;
  bool operator==(const Run&) const = default;
};

// A `line` is a statement of Python. It lies under its loop or its function, and over the native
// code that ran for it.
enum class KernelKind { function, inlined, loop, line, region, gpu, op };

struct SourceLine {
  std::string file;
  int line = 0;
  std::optional<std::string> text;
  std::optional<double> seconds;
  std::optional<double> fp64_instructions;  // on a GPU
  std::optional<double> idle_lanes;         // likewise: summed over its instructions
  std::optional<double> flops;
  std::optional<double> bytes;   // at L1
  std::optional<double> misses;  // of L1, by loads
  std::optional<double> mispredictions;
  bool operator==(const SourceLine&) const = default;
};

struct AssemblyLine {
  std::uint64_t offset = 0;  // in the module's file
  std::string text;
  std::optional<double> executions;
  std::optional<double> seconds;
  // As of a source line.
  std::optional<double> flops;
  std::optional<double> bytes;
  std::optional<double> misses;
  std::optional<double> mispredictions;
  bool operator==(const AssemblyLine&) const = default;
};

// Where a figure that Rafter did not count itself came from.
struct Origin {
  std::string figure;  // "seconds", "flops.fp64", "bytes.DRAM"
  std::string file;    // empty for counters that Rafter read
  std::string formula;
  bool socket_wide = false;  // other programs' work is in it too
  bool operator==(const Origin&) const = default;
};

struct Evidence {
  std::vector<Origin> origins;
  std::map<std::string, double> counters;  // in base units; of a rate or a ratio, the mean
  bool operator==(const Evidence&) const = default;
};

// The grid and the block of the launches that a kernel with very many shapes keeps together.
inline constexpr const char* other_shapes = "other";

// The launches of a GPU kernel that had one shape.
struct Launches {
  std::string grid;   // in blocks: "1024x1x1", or "1024" where the source gives only the product
  std::string block;  // in threads, likewise
  double count = 0;
  std::optional<double> seconds;
  std::optional<double> spread;  // the standard deviation of their seconds, over the mean
  std::optional<Work> work;      // of all of them; only a gpu pass that ran alone keeps it
  bool operator==(const Launches&) const = default;
};

// A stretch in which one of a GPU's streams was busy: a launch or a copy, or several of them,
// mostly of this kernel, where they overlap or are too many to keep apart.
struct StreamSlice {
  int process = 0;
  int stream = 0;
  double start = 0;  // in seconds from the program's
  double end = 0;
  double launches = 1;
  double busy_seconds = 0;  // the sum of theirs
  bool operator==(const StreamSlice&) const = default;
};

// What a loop hands from one trip to the next in a floating-point register.
enum class Carry { nothing, reduction, dependence };

// What a line of Python is. A comprehension is a loop too.
enum class PythonStatement { simple, loop, import };

// How hot code was compiled. All is false, or empty, for code that was not looked into.
struct CodeTraits {
  std::optional<std::string> compiler;  // with its flags, where it records them
  bool is_users = false;                // it is in none of the system's libraries
  bool unoptimised = false;
  bool sse_only = false;  // its floating-point instructions are from before AVX
  bool calls = false;     // a function, on most trips
  Carry carry = Carry::nothing;
  // The fewest trips that were seen between a store and a load of the same data.
  std::optional<int> carried_trips;
  bool stores_indirectly = false;  // to addresses that it loads
  std::optional<Unit> busiest_unit;
  std::optional<PythonStatement> statement;  // unknown without its source
  bool operator==(const CodeTraits&) const = default;
};

// Functions, with the loops and inlined functions under them, divide the program's code among
// themselves. Regions form a second tree that covers the same work again, and operators cover that
// of GPU kernels again.
struct Kernel {
  int id = 0;                 // its index in Profile::kernels, plus one
  std::optional<int> parent;  // always a smaller id
  KernelKind kind = KernelKind::function;
  std::string name;  // of a loop: the source function that it is written in
  int device = 0;
  std::optional<std::string> module;
  std::optional<std::string> file;
  std::optional<int> line;
  std::optional<int> threads;   // how many ran it or its children
  std::optional<double> calls;  // how often it was entered
  std::optional<double> trips;  // how often a loop went round
  Work self;                    // without its children
  // False when its seconds and its counts come from runs that did different work, so that no rate
  // may be formed from them.
  bool joinable = true;
  std::vector<SourceLine> source;      // hot lines only
  std::vector<AssemblyLine> assembly;  // hot loops only
  // What tells it from other runs of the same kernel: "size" is "1024".
  std::map<std::string, std::string> parameters;
  std::vector<Launches> launches;
  Evidence evidence;  // for `self`
  CodeTraits code;
  std::vector<ObjectUse> uses;      // by `self`
  std::map<int, RankWork> ranks;    // by number; an absent rank did none of `self`
  std::vector<StreamSlice> slices;  // of a GPU kernel
  std::optional<Operator> op;       // in the rows of that kind, and in no others
  std::vector<Culprit> culprits;
  // Of a library call, which holds what the library did for one line: the user's function that
  // `file` and `line` lie in, and the line of the innermost loop around them.
  std::optional<std::string> caller;
  std::optional<int> loop_line;
  // Its short name, with as much of its arguments as tells it from another at the same line.
  std::optional<std::string> instance;
  bool operator==(const Kernel&) const = default;

  Role role() const { return Name(name).role(); }
  std::string short_name() const { return Name(name).short_form(); }
};

// One node of the tree of call paths.
struct CallNode {
  int id = 0;                 // its index in Profile::callers, plus one
  std::optional<int> parent;  // the caller; always a smaller id
  std::string name;
  std::optional<std::string> module;
  std::optional<std::string> file;
  std::optional<int> line;  // where in this function the time is spent or the call is made
  Work self;                // without its callees
  int device = 0;           // a GPU's work is not added to that of the host code that launched it
  bool is_users = false;    // its native code is no library's
  std::optional<int> loop_line;  // of the innermost loop around its call
  bool operator==(const CallNode&) const = default;
};

// What one thread did in a stretch of the count pass.
struct Window {
  int thread = 0;    // numbered in the order of their starts
  double start = 0;  // in seconds from the program's
  double end = 0;
  Work work;
  std::map<int, double> instructions;  // of the kernels, by id, that ran most of them
  bool operator==(const Window&) const = default;
};

struct Warning {
  std::string id;    // stable, for scripts: "few-samples"
  std::string text;  // names the remedy
  bool operator==(const Warning&) const = default;
};

inline bool has_warning(const std::vector<Warning>& warnings, std::string_view id) {
  return std::ranges::find(warnings, id, &Warning::id) != warnings.end();
}

// Unless one of its kind is there.
inline void add_warning(std::vector<Warning>& warnings, Warning warning) {
  if (!has_warning(warnings, warning.id)) warnings.push_back(std::move(warning));
}

struct Profile {
  Run run;
  std::vector<Device> devices;
  Work total;  // over all threads and child processes
  std::vector<Kernel> kernels;
  std::vector<CallNode> callers;
  std::vector<Warning> warnings;
  Evidence evidence;                 // for `total`
  std::vector<std::string> imports;  // "FILE (TOOL)" of each file that it was made from
  std::vector<DataObject> objects;
  std::vector<ThreadTraffic> threads;
  std::vector<Window> timeline;  // by thread, and then by time
  Job job;
  std::vector<Piece> pieces;
  std::vector<GpuTime> gpus;
  std::map<std::string, std::string> builds;  // the id of each module that has pieces
  bool operator==(const Profile&) const = default;
};

}  // namespace rafter
