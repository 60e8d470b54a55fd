// Advice for code that waits for its own branches and results.
#include <fmt/format.h>

#include "analysis/advice/subject.h"
#include "base/units.h"

namespace rafter::analysis {
namespace {

void advise_on_branches(const Subject& row, Found& found) {
  const Culprit* branch = row.culprit(Cause::branches);
  if (branch == nullptr || branch->mispredictions <= 0) return;
  found.push_back(row.advice(
      "mispredicted-branch",
      fmt::format("A branch here is guessed wrongly 1 time in {}.",
                  rounded(branch->executions / branch->mispredictions)),
      "Compute both sides and select or mask the result; or order the data so that like cases come "
      "together.",
      row.saved_without(Lifted::branches), Cause::branches));
}

void advise_on_chains(const Subject& row, Found& found) {
  const CodeTraits& code = row.loop->code;
  if (row.culprit(Cause::chain) == nullptr || !row.judged.account ||
      row.judged.account->cause() != Cause::chain)
    return;
  std::string evidence = "Each operation here waits for the result of the one before.";
  std::string change = "Interleave several independent instances, or take work off the chain.";
  if (code.carried_trips) {
    evidence = fmt::format(
        "Each trip waits for what was stored {} trip{} earlier: a dependence through memory.",
        *code.carried_trips, *code.carried_trips == 1 ? "" : "s");
    change =
        code.stores_indirectly
            ? "Update several copies in turn, and add them up afterwards; that changes the "
              "rounding of floating-point sums."
            : "Keep the running value in a local variable, or interleave independent instances.";
  } else if (code.carry == Carry::reduction) {
    evidence = "Each step of a sum, a minimum or a maximum waits for the one before.";
    change =
        "Keep several partial results, and join them afterwards; for sums, that changes the "
        "rounding.";
  }
  found.push_back(row.advice("dependence-chain", evidence, change, row.saved_without(Lifted::chain),
                             Cause::chain));
  found.back().is_general = !code.carried_trips || row.threads > 1;
}

}  // namespace

void advise_on_control(const Subject& row, Found& found) {
  if (!row.model || !row.loop->code.is_users || row.loop->code.unoptimised) return;
  advise_on_branches(row, found);
  advise_on_chains(row, found);
}

}  // namespace rafter::analysis
