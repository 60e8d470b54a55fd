// From a kernel's machine code, with what each instruction did, to its variables, lines and calls.
#pragma once

#include "model/profile.h"
#include "sass/naming.h"

namespace rafter::sass {

// One instruction, summed over the measured launches.
struct Measured {
  std::string text;
  double executions = 0;  // by warps
  double threads = 0;     // that were in those warps' paths
  double active = 0;      // and whose predicate was true
  double samples = 0;
  double far_stalls = 0;    // waiting for global or local memory
  double near_stalls = 0;   // for shared memory
  double queue_stalls = 0;  // for room in the queue to either
  std::optional<double> sectors;
  std::optional<double> ideal_sectors;
  std::optional<double> wavefronts;
  std::optional<double> ideal_wavefronts;
};

struct Listing {
  std::uint64_t start = 0;  // the address of the first instruction, in the text of branches
  std::vector<Measured> instructions;
};

struct Explanation {
  struct Path {
    std::vector<symbols::Frame> frames;  // from the kernel inwards
    double share = 0;                    // of its time
  };
  symbols::Frame head;
  std::vector<std::pair<Variable, ObjectUse>> variables;
  std::vector<SourceLine> lines;       // their `seconds` are shares of the kernel's
  std::vector<AssemblyLine> assembly;  // likewise
  std::vector<Path> paths;
};

Explanation explain(const Listing& listing, const KernelImage& image, const Sources& sources);

// Gives the kernel its variables, place and lines. `times` scales the measured launches up to its
// own.
void add_explanation(const Explanation& explanation, double times, Kernel& kernel,
                     Profile& profile);

// Adds the kernel's own call paths under `parent`, with `seconds` among them.
void add_device_paths(const std::vector<Explanation::Path>& paths, const Kernel& kernel,
                      double seconds, std::optional<int> parent, std::vector<CallNode>& callers);

}  // namespace rafter::sass
