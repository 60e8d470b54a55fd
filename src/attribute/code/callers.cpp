#include "attribute/code/callers.h"

#include <algorithm>
#include <cmath>

#include "attribute/code/call_tree.h"
#include "attribute/code/shares.h"
#include "attribute/code/witnesses.h"
#include "collect/facts/spinning.h"

namespace rafter::attribute {
namespace {

using collect::CallPaths;
using collect::PathId;
using symbols::CodeAddress;

constexpr double least_telling_share = 0.03;
// A node's counts are `counted` if no more than this of its instructions were shared out.
constexpr double most_doubtful_share = 0.001;
// From here on, what a kernel did outside contexts is taken to be like what it did in them.
constexpr double least_covered_share = 0.9;
constexpr wire::ContextId no_context = UINT32_MAX;

collect::InstructionCounts times_over(collect::InstructionCounts counts, double share) {
  using Counts = collect::InstructionCounts;
  for (const auto figure :
       {&Counts::executions, &Counts::flops, &Counts::integer_operations, &Counts::branches,
        &Counts::loaded_bytes, &Counts::stored_bytes, &Counts::busiest_executions})
    counts.*figure = std::llround(share * static_cast<double>(counts.*figure));
  for (std::size_t level = 0; level < counts.moved_bytes.size(); ++level) {
    counts.moved_bytes[level] *= share;
    counts.load_misses[level] *= share;
    counts.moved_error[level] *= static_cast<float>(share);
  }
  return counts;
}

// Those that mean something for a caller.
Work callers_counts(const Work& work) {
  return {.instructions = work.instructions,
          .indirect_bytes = work.indirect_bytes,
          .flops = work.flops,
          .bytes = work.bytes,
          .estimates = work.estimates,
          .mix = work.mix,
          .method = {.flops = work.method.flops, .bytes = work.method.bytes}};
}

// The instructions of a kernel that have the same frames.
struct Stretch {
  CodeAddress first;
  std::map<wire::ContextId, Work> by_context;
};

class CountPlacer {
 public:
  CountPlacer(CallTree& tree, const Witnesses& witnesses, const Attribution& attribution,
              const collect::CountFacts& counts, symbols::Catalog& catalog)
      : tree_(tree),
        witnesses_(witnesses),
        attribution_(attribution),
        counts_(counts),
        catalog_(catalog) {}

  // False if it has much of the work, and nothing tells who called it.
  bool place(const Kernel& kernel) {
    for (const auto& [chain, stretch] : stretches_of(kernel)) {
      Callers counted;
      Work rest;
      for (const auto& [context, work] : stretch.by_context) {
        const Witnessed seen = context != no_context
                                   ? witnesses_.in_context(context, kernel, stretch.first)
                                   : Witnessed();
        if (seen.callers.empty()) rest += work;
        for (const auto& [caller, share] : seen.callers) {
          add(caller, stretch.first, work, share, seen.sure_down_to);
          counted[caller] += share * *work.instructions;
        }
      }
      if (!(rest.instructions > 0)) continue;
      const double covered = total_of(counted);
      const Callers callers = covered >= least_covered_share * (covered + *rest.instructions)
                                  ? as_shares(counted)
                                  : witnesses_.anywhere(kernel, stretch.first, tells(kernel));
      if (callers.empty() && tells(kernel)) return false;
      if (callers.empty()) add_to(tree_.unsampled(), callers_counts(rest), 0);
      for (const auto& [caller, share] : callers)
        add(caller, stretch.first, rest, share, CallPaths::root);
    }
    return true;
  }

  void finish() {
    std::vector<double> instructions(tree_.nodes.size() + 1);
    doubts_.resize(instructions.size());
    for (auto node = tree_.nodes.rbegin(); node != tree_.nodes.rend(); ++node) {
      node->self += placed_[node->id];
      instructions[node->id] += node->self.instructions.value_or(0);
      instructions[node->parent.value_or(0)] += instructions[node->id];
      doubts_[node->parent.value_or(0)] += doubts_[node->id];
      if (instructions[node->id] > 0)
        set_count_method(node->self,
                         doubts_[node->id] <= most_doubtful_share * instructions[node->id]
                             ? Method::counted
                             : Method::sampled);
    }
  }

 private:
  bool tells(const Kernel& kernel) const {
    return kernel.self.samples >= 10 &&
           kernel.self.instructions > least_telling_share * *attribution_.total.instructions;
  }

  std::map<int, Stretch> stretches_of(const Kernel& kernel) const {
    const auto& addresses = attribution_.addresses[kernel.id - 1];
    if (kernel.role() != Role::code || (!attribution_.chain_at.contains(addresses.front()) &&
                                        std::ranges::none_of(addresses, [&](CodeAddress at) {
                                          return counts_.by_context.contains(at);
                                        })))
      return {{0, {addresses.front(), {{no_context, kernel.self}}}}};
    std::map<int, Stretch> stretches;
    const Work nothing = collect::no_counts(counts_.simulated_levels);
    for (const CodeAddress address : addresses) {
      const auto counted = counts_.by_address.find(address);
      if (counted == counts_.by_address.end() ||
          collect::spins(catalog_[address.module], address.offset, counted->second))
        continue;
      const auto chain = attribution_.chain_at.find(address);
      Stretch& stretch = stretches
                             .try_emplace(chain != attribution_.chain_at.end() ? chain->second : 0,
                                          Stretch{address})
                             .first->second;
      double left = 1;
      const auto take = [&](wire::ContextId context, double share) {
        share = std::min(share, left);
        if (share <= 0) return;
        left -= share;
        collect::add_to(stretch.by_context.try_emplace(context, nothing).first->second,
                        times_over(counted->second, share));
      };
      if (const auto known = counts_.by_context.find(address);
          known != counts_.by_context.end() && !counted->second.is_sum) {
        for (const auto& [context, executions] : known->second)
          take(context, executions / static_cast<double>(counted->second.executions));
      }
      take(no_context, left);
    }
    return stretches;
  }

  void add(PathId caller, CodeAddress address, const Work& work, double share,
           std::optional<PathId> sure_down_to) {
    add_to(tree_.leaf(caller, address), part_of(callers_counts(work), WorkShare::all(share)),
           sure_down_to ? std::optional(tree_.caller(*sure_down_to)) : std::nullopt);
  }

  // Its instructions are a doubt of each node from there up to just below `sure`.
  void add_to(int leaf, const Work& work, std::optional<int> sure) {
    placed_[leaf] += work;
    if (!sure) return;
    doubts_.resize(tree_.nodes.size() + 1);
    doubts_[leaf] += *work.instructions;
    doubts_[*sure] -= *work.instructions;
  }

  CallTree& tree_;
  const Witnesses& witnesses_;
  const Attribution& attribution_;
  const collect::CountFacts& counts_;
  symbols::Catalog& catalog_;
  std::map<int, Work> placed_;
  std::vector<double> doubts_;  // by node
};

}  // namespace

std::vector<CallNode> caller_tree(collect::Registry& registry, const collect::CountFacts* counts,
                                  Attribution& attribution, std::map<PathId, int>& launches) {
  CallPaths& paths = registry.paths;
  const Witnesses witnesses(paths, registry.contexts.settle(paths), attribution);
  CallTree tree(paths, attribution);
  for (auto& [path, node] : launches) node = tree.caller(path);
  for (const CallPaths::Node& node : std::span(paths.nodes()).subspan(1)) {
    const collect::AddressTime& time = node.time;
    if (node.work + time.thread_seconds + time.waiting_seconds + time.blocked_seconds +
            time.page_faults <=
        0)
      continue;
    const int leaf = tree.leaf(node.parent, node.address);
    collect::add_to(tree.nodes[leaf - 1].self, time);
  }
  if (counts == nullptr || !attribution.total.instructions) return std::move(tree.nodes);

  CountPlacer placer(tree, witnesses, attribution, *counts, registry.catalog);
  for (const Kernel& kernel : attribution.kernels) {
    if (attribution.addresses[kernel.id - 1].empty() || !(kernel.self.instructions > 0) ||
        placer.place(kernel))
      continue;
    attribution.warnings.push_back(
        {"callers-uncounted", "The tree of callers has only times: the work of " +
                                  kernel.short_name() +
                                  " could not be divided among its callers. Record a longer run."});
    return std::move(tree.nodes);
  }
  placer.finish();
  return std::move(tree.nodes);
}

}  // namespace rafter::attribute
