// Turns what the passes learnt about addresses into rows that the program's author knows.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "collect/facts/facts.h"
#include "model/profile.h"
#include "symbols/catalog.h"

namespace rafter::attribute {

struct AttributionOptions {
  bool keep_source = true;  // the text of hot lines and the assembly of hot loops
  bool fold_cold = false;   // even in a small program; see Role::cold_functions
};

struct Attribution {
  std::vector<Kernel> kernels;  // functions, with their loops and inlined functions
  Work total;
  std::vector<Warning> warnings;
  // For each kernel, in order, the addresses in the facts whose work is its `self`; they ascend.
  std::vector<std::vector<symbols::CodeAddress>> addresses;
  std::set<symbols::CodeAddress> indirect;  // the accesses of hot loops that go where a load says
  // In a function that has code of the user's inlined: the frames of each address, down to the
  // user's innermost, which has the line of its row.
  std::vector<std::vector<symbols::Frame>> chains;
  std::map<symbols::CodeAddress, int> chain_at;
  std::map<symbols::CodeAddress, int> loop_lines;  // by the last byte of each call in a loop
};

// The figures of absent facts stay unknown.
Attribution attribute_code(symbols::Catalog& catalog,
                           const std::optional<collect::TimeFacts>& times,
                           const std::optional<collect::CountFacts>& counts,
                           const AttributionOptions& options);

}  // namespace rafter::attribute
