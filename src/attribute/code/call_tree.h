// Grows the nodes of the tree of callers from paths of addresses.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "attribute/code/attribution.h"
#include "attribute/code/users_code.h"
#include "collect/places/call_paths.h"

namespace rafter::attribute {

// Each function gives a node's id; 0 stands for the root.
class CallTree {
 public:
  CallTree(const collect::CallPaths& paths, const Attribution& attribution);

  // The line that makes the call at the path's end.
  int caller(collect::PathId id);
  // The code at `address`, called from there. A function has lines only if the user's code is
  // inlined in it.
  int leaf(collect::PathId from, symbols::CodeAddress address);
  int unsampled();

  std::vector<CallNode> nodes;

 private:
  int child(int parent, const symbols::Frame& frame, symbols::CodeAddress address);
  int called(collect::PathId from, const Frames& frames, symbols::CodeAddress address);
  symbols::Frame plain_frame(symbols::CodeAddress address);

  symbols::Catalog& catalog_;
  const collect::CallPaths& paths_;
  const Attribution& attribution_;
  std::vector<int> as_caller_;
  std::map<symbols::CodeAddress, Frames> frames_;
  std::map<const symbols::Function*, const Kernel*> kernels_;
  std::map<std::tuple<int, std::string, std::string, int>, int> ids_;
};

}  // namespace rafter::attribute
