#include "steps/trace/captures.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace rafter::steps {
namespace {

// A launch under capture.
struct Node {
  std::string_view kernel;  // empty if the trace does not name it
  std::string_view description;
  std::string_view place;
  Index span = none;
};

struct Capture {
  std::size_t trace = 0;
  std::vector<Node> nodes;  // by kernel, and then in the order of their launches
};

void add_captures(const Trace& trace, std::size_t number, std::vector<Capture>& captures) {
  std::optional<Capture> open;
  for (const Call& call : trace.calls) {
    if (call.kind == CallKind::capture_start) open = {number};
    if (open && call.kind == CallKind::launch) {
      const Index span = trace.operators.at(call.thread, call.middle());
      open->nodes.push_back({trace.texts[call.text],
                             trace.texts[span == none ? none : trace.operators[span].text],
                             trace.texts[trace.place_of(call)], span});
    }
    if (!open || call.kind != CallKind::capture_end) continue;
    std::ranges::stable_sort(open->nodes, {}, &Node::kernel);
    if (!open->nodes.empty()) captures.push_back(std::move(*open));
    open.reset();
  }
}

class Linker {
 public:
  Linker(Trace& trace, const std::vector<Capture>& captures, std::vector<bool>& used)
      : trace_(trace), captures_(captures), used_(used) {}

  void link() {
    std::map<Index, std::vector<Activity*>> replays;
    for (Activity& activity : trace_.activities) {
      const Call* call = trace_.call(activity.correlation);
      // ROCm runs a graph's copies and fills as kernels of its own.
      if (call != nullptr && call->kind == CallKind::replay && !activity.is_copy() &&
          !kernel_of(&activity).starts_with("__amd_rocclr"))
        replays[activity.correlation].push_back(&activity);
    }
    for (auto& [correlation, kernels] : replays) link(kernels);
    if (!copies_.empty()) trace_.arrange();
  }

 private:
  std::string_view kernel_of(const Activity* activity) const {
    return trace_.texts[trace_.rows[activity->row].name];
  }

  // For each kernel of the replay its node, or `none`; nothing if it is another graph. A profiler
  // may lose the odd record, and which of that kernel's launches it was is then unknown.
  std::vector<Index> by_names(const Capture& capture, const std::vector<Activity*>& kernels) const {
    constexpr std::size_t nodes_to_a_loss = 200;
    const std::size_t size = capture.nodes.size();
    if (kernels.size() > size || nodes_to_a_loss * (size - kernels.size()) > size) return {};
    std::map<std::string_view, std::vector<std::size_t>> places;
    for (std::size_t index = 0; index < kernels.size(); ++index)
      places[kernel_of(kernels[index])].push_back(index);
    std::vector<Index> nodes(kernels.size(), none);
    for (const auto& [name, own] : places) {
      const auto captured = std::ranges::equal_range(capture.nodes, name, {}, &Node::kernel);
      if (captured.size() < own.size()) return {};
      for (std::size_t index = 0; captured.size() == own.size() && index < own.size(); ++index)
        nodes[own[index]] = captured.begin() - capture.nodes.begin() + index;
    }
    return nodes;
  }

  // Without names, only one stream's order tells which kernel is which.
  static std::vector<Index> by_order(const Capture& capture,
                                     const std::vector<Activity*>& kernels) {
    if (capture.nodes.size() != kernels.size() || std::ranges::any_of(kernels, [&](auto* each) {
          return each->stream != kernels[0]->stream;
        }))
      return {};
    std::vector<Index> nodes(kernels.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    return nodes;
  }

  void link(const std::vector<Activity*>& kernels) {
    const Capture* found = nullptr;
    std::vector<Index> nodes;
    for (const Capture& capture : captures_) {
      auto own = capture.nodes.back().kernel.empty() ? by_order(capture, kernels)
                                                     : by_names(capture, kernels);
      if (own.empty()) continue;
      if (found == nullptr) std::tie(found, nodes) = std::pair(&capture, std::move(own));
      if (!std::ranges::equal(found->nodes, capture.nodes, {}, &Node::description,
                              &Node::description))
        return;
    }
    if (found == nullptr) return;
    used_[found->trace] = true;
    const Index first = copy_of(*found);
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      if (nodes[index] != none) kernels[index]->origin = first + nodes[index];
    }
  }

  // The copy's calls have correlations in a row, from the one returned. Each of its operators has
  // a thread to itself, before the trace begins.
  Index copy_of(const Capture& capture) {
    constexpr double long_before = -1e9;
    const auto [known, added] = copies_.try_emplace(&capture);
    if (!added) return known->second;
    known->second = unused_ -= capture.nodes.size();
    std::map<Index, Index> threads;
    for (Index correlation = unused_; const Node& node : capture.nodes) {
      const auto [thread, is_new] = threads.try_emplace(node.span, correlation);
      if (is_new && node.span != none)
        trace_.operators.add(
            {long_before, long_before, thread->second, trace_.texts.add(node.description)});
      trace_.calls.push_back({long_before, long_before, thread->second, correlation++, none,
                              node.place.empty() ? none : trace_.texts.add(node.place)});
    }
    return known->second;
  }

  Trace& trace_;
  const std::vector<Capture>& captures_;
  std::vector<bool>& used_;
  std::map<const Capture*, Index> copies_;
  Index unused_ = none;
};

}  // namespace

std::vector<bool> link_captures(std::span<Trace* const> traces) {
  std::vector<Capture> captures;
  for (std::size_t number = 0; number < traces.size(); ++number)
    add_captures(*traces[number], number, captures);
  std::vector<bool> used(traces.size());
  if (captures.empty()) return used;
  for (Trace* trace : traces) Linker(*trace, captures, used).link();
  return used;
}

}  // namespace rafter::steps
