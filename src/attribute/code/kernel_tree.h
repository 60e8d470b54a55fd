// Grows the rows of a profile, one function at a time.
#pragma once

#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "attribute/code/attribution.h"
#include "attribute/code/function_body.h"
#include "attribute/code/listing.h"
#include "attribute/code/users_code.h"

namespace rafter::attribute {

struct ObservedFunction {
  symbols::ModuleId module{};
  const symbols::Function* function = nullptr;      // null for all the cold ones of the module
  std::vector<Observed> observed;                   // ascending
  collect::Detail detail = collect::Detail::loops;  // the most that its counts allow
};

class KernelTree {
 public:
  // Each row starts from `nothing`, which says what figures are known. Rows with `least_listed`
  // seconds, or if those are unknown instructions, get their source lines and assembly.
  KernelTree(symbols::Catalog& catalog, Work nothing, double least_listed, bool keep_source,
             double core_width)
      : catalog_(catalog),
        nothing_(std::move(nothing)),
        least_listed_(least_listed),
        keep_source_(keep_source),
        core_width_(core_width) {}

  // One row, from the symbol alone.
  void add_plain(const ObservedFunction& function);
  // To the one row that its module has for such.
  void add_cold(const ObservedFunction& function);
  // With its loops and inlined functions.
  void add_detailed(const ObservedFunction& function);

  Attribution result;

 private:
  int add_row(Kernel kernel);
  int add_function(const ObservedFunction& function);
  int child(int parent, KernelKind kind, const symbols::Frame& frame, int distinction);
  int descend(int row, std::span<const symbols::Frame> from, std::span<const symbols::Frame> to);
  struct LoopRow {
    int row = 0;
    Frames place;
  };
  std::vector<LoopRow> add_loops(const FunctionBody& body, const SourceLoops& source, int top,
                                 const Frames& guest);
  void add_chains(const ObservedFunction& function, std::span<const Frames* const> places,
                  std::span<const int> rows);
  void charge(int row, symbols::ModuleId module, const Observed& observed);
  void list(int row, symbols::Module& module, const FunctionBody& body,
            std::span<const Observed> observed);

  symbols::Catalog& catalog_;
  Work nothing_;
  double least_listed_;
  bool keep_source_;
  double core_width_;
  SourceFiles sources_;
  std::map<symbols::ModuleId, int> cold_rows_;
  std::map<std::tuple<int, KernelKind, std::string, std::string, int, int>, int> children_;
};

}  // namespace rafter::attribute
