#include "attribute/code/call_tree.h"

#include <algorithm>

#include "mangling/demangle.h"
#include "model/authorship.h"
#include "model/nesting.h"

namespace rafter::attribute {
namespace {

using collect::CallPaths;
using collect::PathId;
using symbols::CodeAddress;

constexpr std::size_t most_lines = 2000;
constexpr std::size_t most_nodes = 20'000;

// Debug information is slow to read, so only the busiest calls get their lines.
std::multimap<double, CodeAddress, std::greater<>> calls_by_weight(const CallPaths& paths) {
  std::map<CodeAddress, double> weights;
  for (const CallPaths::Node& node : paths.nodes()) {
    const double weight = node.time.thread_seconds + node.time.blocked_seconds +
                          (node.work > 0 ? 1e-4 : 1e-9) + node.gpu_seconds;
    if (node.gpu_seconds > 0) weights[node.address] += weight;
    for (PathId id = node.parent; id != CallPaths::root; id = paths.nodes()[id].parent) {
      weights[paths.nodes()[id].address] += weight;
      // A node that no sample ended at needs only its own caller.
      if (weight <= 1e-9) break;
    }
  }
  std::multimap<double, CodeAddress, std::greater<>> ranked;
  for (const auto& [address, weight] : weights) ranked.emplace(weight, address);
  return ranked;
}

}  // namespace

CallTree::CallTree(const CallPaths& paths, const Attribution& attribution)
    : catalog_(paths.catalog()), paths_(paths), attribution_(attribution), as_caller_{0} {
  for (const auto& [weight, address] : calls_by_weight(paths)) {
    if (frames_.size() == most_lines) break;
    if (address.module == CallPaths::named_module) continue;
    symbols::Module& module = catalog_[address.module];
    if (module.belongs_to_system() && address.module != symbols::jit_module) continue;
    for (symbols::Frame& frame : frames_[address] = MarkedFrames()(module, address.offset))
      frame.is_users = frame.is_users && !module.is_library() && module.has_lines();
  }
  for (const Kernel& kernel : attribution.kernels) {
    const auto& addresses = attribution.addresses[kernel.id - 1];
    if (!addresses.empty() && kernel.role() == Role::code)
      kernels_[&catalog_[addresses[0].module].function_at(addresses[0].offset)] =
          &outermost(attribution.kernels, kernel);
  }
}

symbols::Frame CallTree::plain_frame(CodeAddress address) {
  if (address.module == CallPaths::named_module) {
    symbols::Frame frame = paths_.named_frames()[address.offset];
    frame.is_users = false;
    return frame;
  }
  symbols::Module& module = catalog_[address.module];
  const symbols::Function& function = module.function_at(address.offset);
  const auto row = kernels_.find(&function);
  const std::string& name = row != kernels_.end() ? row->second->name : module.name_of(function);
  return {.name = name,
          .is_users =
              !module.is_library() && !function.is_import_stub && module.has_lines() &&
              (row == kernels_.end() || !is_library_code(name, row->second->file.value_or("")))};
}

int CallTree::child(int parent, const symbols::Frame& frame, CodeAddress address) {
  const auto key = std::tuple(parent, frame.name, frame.file, frame.line);
  if (const auto known = ids_.find(key); known != ids_.end()) return known->second;
  if (nodes.size() >= most_nodes && parent != 0) return parent;
  CallNode& node = nodes.emplace_back(CallNode{
      .id = static_cast<int>(nodes.size()) + 1, .name = frame.name, .is_users = frame.is_users});
  if (parent != 0) node.parent = parent;
  if (address.module != CallPaths::named_module) node.module = catalog_[address.module].name();
  if (frame.line != 0) std::tie(node.file, node.line) = std::pair(frame.file, frame.line);
  return ids_[key] = node.id;
}

// A library's function may be reached by a stub, be a version for this processor, or jump to
// another. So the name that the program called it by comes first.
int CallTree::called(PathId from, const Frames& frames, CodeAddress address) {
  int at = caller(from);
  const CodeAddress call = paths_.nodes()[from].address;
  if (!frames.front().is_users && address.module != CallPaths::named_module &&
      frames_.contains(call) && !catalog_[call.module].is_library()) {
    const std::string name =
        mangling::demangle(catalog_[call.module].import_called_by(call.offset));
    const int entry = name.empty() || (name == frames.front().name && frames.front().line != 0)
                          ? at
                          : child(at, {.name = name, .is_users = false}, address);
    if (entry != at && address.module != call.module)
      nodes[entry - 1].module = catalog_[address.module].name();
    if (name != frames.front().name) at = entry;
  }
  const auto loop = attribution_.loop_lines.find(address);
  for (const symbols::Frame& frame : frames) {
    at = child(at, frame, address);
    if (loop != attribution_.loop_lines.end() && loop->second > 0 && &frame == &own_frame(frames))
      nodes[at - 1].loop_line = loop->second;
  }
  return at;
}

int CallTree::caller(PathId id) {
  as_caller_.resize(paths_.nodes().size(), -1);
  if (as_caller_[id] >= 0) return as_caller_[id];
  const CallPaths::Node& node = paths_.nodes()[id];
  const auto known = frames_.find(node.address);
  return as_caller_[id] =
             called(node.parent,
                    known != frames_.end() ? known->second : Frames{plain_frame(node.address)},
                    node.address);
}

int CallTree::leaf(PathId from, CodeAddress address) {
  const auto chain = attribution_.chain_at.find(address);
  return called(from,
                chain != attribution_.chain_at.end() ? attribution_.chains[chain->second]
                                                     : Frames{plain_frame(address)},
                address);
}

int CallTree::unsampled() { return leaf(CallPaths::root, symbols::unsampled); }

}  // namespace rafter::attribute
