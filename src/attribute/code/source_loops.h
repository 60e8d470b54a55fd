// From the loops of machine code to those of the source. A compiler makes several of one: a vector
// body, a remainder, and copies of the body in straight-line code.
#pragma once

#include <optional>
#include <vector>

#include "attribute/code/function_body.h"
#include "attribute/code/listing.h"

namespace rafter::attribute {

struct SourceLoops {
  struct Loop {
    int parent = symbols::FlowGraph::none;  // always a smaller index
    std::vector<symbols::Frame> place;      // of the loop statement
    std::vector<int> parts;                 // loops of the flow graph
    std::optional<double> calls;
    std::optional<double> trips;
  };

  std::vector<Loop> loops;
  std::vector<int> loop_of;  // the innermost of each instruction, or none
};

SourceLoops find_source_loops(const FunctionBody& body, SourceFiles& sources);

}  // namespace rafter::attribute
