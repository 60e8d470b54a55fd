#include "attribute/code/witnesses.h"

#include <algorithm>
#include <span>

namespace rafter::attribute {

using collect::CallPaths;
using collect::PathId;
using symbols::CodeAddress;

double total_of(const Callers& callers) {
  double sum = 0;
  for (const auto& [caller, amount] : callers) sum += amount;
  return sum;
}

Callers as_shares(Callers callers) {
  const double sum = total_of(callers);
  for (auto& [caller, amount] : callers) amount /= sum;
  return callers;
}

const Callers* Witnesses::Samples::of(const Kernel& kernel, Function function) const {
  if (const auto own = by_kernel.find(kernel.id); own != by_kernel.end()) return &own->second;
  const auto around = by_function.find(function);
  return around != by_function.end() ? &around->second : nullptr;
}

Witnesses::Witnesses(CallPaths& paths, Contexts contexts, const Attribution& attribution)
    : paths_(paths), contexts_(std::move(contexts)) {
  for (const CallPaths::Node& node : paths.nodes()) kernel_at_[node.address];
  for (const Kernel& kernel : attribution.kernels) {
    for (const CodeAddress address : attribution.addresses[kernel.id - 1]) {
      if (const auto sampled = kernel_at_.find(address); sampled != kernel_at_.end())
        sampled->second = kernel.id;
    }
  }
  for (PathId id = 1; id < paths.nodes().size(); ++id) {
    add(work_, id, paths.nodes()[id].work);
    add(time_, id, paths.nodes()[id].time.thread_seconds);
  }
  for (const auto& [number, context] : contexts_) {
    for (const auto& [id, work] : context.work) add(work_in_[number], id, work);
    if (context.entered != CallPaths::root)
      entered_.insert(function_at(paths.nodes()[context.entered].address));
  }
}

Witnesses::Function Witnesses::function_at(CodeAddress address) const {
  return address.module != CallPaths::named_module
             ? &paths_.catalog()[address.module].function_at(address.offset)
             : nullptr;
}

void Witnesses::add(Samples& samples, PathId id, double amount) const {
  const CallPaths::Node& node = paths_.nodes()[id];
  if (amount <= 0) return;
  samples.by_kernel[kernel_at_.at(node.address)][node.parent] += amount;
  samples.by_function[function_at(node.address)][node.parent] += amount;
}

PathId Witnesses::common_path(PathId one, PathId other) const {
  std::set<PathId> around;
  for (; one != CallPaths::root; one = paths_.nodes()[one].parent) around.insert(one);
  while (other != CallPaths::root && !around.contains(other)) other = paths_.nodes()[other].parent;
  return other;
}

Witnessed Witnesses::in_context(wire::ContextId context, const Kernel& kernel,
                                CodeAddress address) const {
  const Function function = function_at(address);
  const auto known = contexts_.find(context);
  const PathId entered = known != contexts_.end() ? known->second.entered : CallPaths::root;
  std::optional<PathId> caller_on_path;
  for (PathId id = entered; id != CallPaths::root && !caller_on_path;
       id = paths_.nodes()[id].parent) {
    if (function_at(paths_.nodes()[id].address) == function)
      caller_on_path = paths_.nodes()[id].parent;
  }
  const auto samples = work_in_.find(context);
  if (const Callers* sampled =
          samples != work_in_.end() ? samples->second.of(kernel, function) : nullptr) {
    // Any other call of a function that begins contexts would have ended this one.
    if (sampled->size() == 1 && (caller_on_path || entered_.contains(function)))
      return {as_shares(*sampled)};
    PathId sure = entered;
    for (const auto& [caller, work] : *sampled) sure = common_path(sure, caller);
    return {as_shares(*sampled), sure};
  }
  if (caller_on_path) return {{{*caller_on_path, 1}}};

  // A helper that no sample found here is taken to be called as it is under the same function
  // elsewhere.
  const Callers* elsewhere = work_.of(kernel, function);
  for (const auto& [caller, work] : elsewhere != nullptr ? *elsewhere : Callers()) {
    for (PathId id = entered; id != CallPaths::root; id = paths_.nodes()[id].parent) {
      if (caller != CallPaths::root &&
          function_at(paths_.nodes()[id].address) == function_at(paths_.nodes()[caller].address))
        return {{{paths_.child(paths_.nodes()[id].parent, paths_.nodes()[caller].address), 1}},
                paths_.nodes()[id].parent};
    }
  }
  return {};
}

Callers Witnesses::anywhere(const Kernel& kernel, CodeAddress address, bool is_busy) const {
  const Function function = function_at(address);
  if (const Callers* sampled = work_.of(kernel, function)) return as_shares(*sampled);
  // Time tells nothing about work, unless it all has one caller.
  if (const auto timed = time_.by_function.find(function); timed != time_.by_function.end()) {
    for (const auto& [caller, share] : as_shares(timed->second)) {
      if (share >= 0.95) return {{caller, 1}};
    }
  }
  // The samples of a loop that calls a function on each trip may all fall in that function.
  Callers callers;
  for (const CallPaths::Node& node :
       is_busy ? paths_.nodes() : std::span<const CallPaths::Node>()) {
    const CallPaths::Node& call = paths_.nodes()[node.parent];
    if (node.work > 0 && node.parent != CallPaths::root && function_at(call.address) == function)
      callers[call.parent] += node.work;
  }
  return as_shares(callers);
}

}  // namespace rafter::attribute
