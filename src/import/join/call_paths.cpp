#include "import/join/call_paths.h"

#include <utility>

#include "sass/blame.h"

namespace rafter::import {
namespace {

using OperatorShares = std::map<std::string, double>;  // "" is for what no operator launched

// Another file may have given a kernel its time, so its launches tell whether operators have all.
std::map<int, OperatorShares> operator_shares(const Profile& profile) {
  std::map<int, OperatorShares> all;
  std::map<int, Launched> sums;
  for (const Kernel& row : profile.kernels) {
    if (!row.op) continue;
    for (const auto& [id, launched] : row.op->launched) {
      all[id][row.name] += launched.seconds;
      sums[id] = {sums[id].launches + launched.launches, sums[id].seconds + launched.seconds};
    }
  }
  if (all.empty()) return all;
  for (const Kernel& kernel : profile.kernels) {
    auto [launches, seconds] = sums[kernel.id];
    const double own = kernel.self.thread_seconds.value_or(kernel.self.seconds.value_or(0));
    if (launches < kernel.calls && own > seconds)
      all[kernel.id][""] = own - std::exchange(seconds, own);
    for (auto& [name, share] : all[kernel.id]) share = seconds > 0 ? share / seconds : 0;
  }
  return all;
}

}  // namespace

void add_call_paths(const std::vector<std::shared_ptr<const sass::Explanation>>& explanations,
                    Profile& profile) {
  std::vector<CallNode>& nodes = profile.callers;
  const auto add_node = [&](const std::string& name, std::optional<int> parent, double seconds,
                            int device) {
    nodes.push_back({.id = static_cast<int>(nodes.size()) + 1,
                     .parent = parent,
                     .name = name,
                     .self = {.seconds = seconds, .method = {.seconds = Method::imported}},
                     .device = device});
    return nodes.back().id;
  };
  std::map<int, OperatorShares> shares = operator_shares(profile);
  std::map<std::pair<int, std::string>, int> operators;
  for (std::size_t index = 0; index < explanations.size(); ++index) {
    const Kernel& kernel = profile.kernels[index];
    if (!kernel.self.seconds) continue;
    if (shares[kernel.id].empty() && explanations[index]) shares[kernel.id][""] = 1;
    for (const auto& [name, share] : shares[kernel.id]) {
      std::optional<int> parent;
      if (!name.empty()) {
        int& id = operators[{kernel.device, name}];
        if (id == 0) id = add_node(name, {}, 0, kernel.device);
        parent = id;
      }
      const double seconds = share * *kernel.self.seconds;
      if (explanations[index]) {
        sass::add_device_paths(explanations[index]->paths, kernel, seconds, parent, nodes);
      } else {
        add_node(kernel.name, parent, seconds, kernel.device);
      }
    }
  }
}

}  // namespace rafter::import
