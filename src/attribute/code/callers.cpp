#include "attribute/code/callers.h"

#include <algorithm>
#include <set>
#include <span>

namespace rafter::attribute {
namespace {

using symbols::CodeAddress;

constexpr std::size_t most_lines = 2000;
constexpr std::size_t most_nodes = 20'000;
constexpr double least_telling_share = 0.03;

using Shares = std::map<int, double>;  // by the id of a CallNode

class Builder {
 public:
  Builder(symbols::Catalog& catalog, const collect::CallPaths& paths)
      : catalog_(catalog), paths_(paths), as_caller_(paths.nodes().size(), -1) {
    // Debug information is slow to read, so only the busiest calls get their lines.
    std::map<CodeAddress, double> weights;
    for (const collect::CallPaths::Node& node : paths.nodes()) {
      const double weight = node.time.thread_seconds + node.time.blocked_seconds +
                            (node.work > 0 ? 1e-4 : 0) + node.gpu_seconds;
      if (node.gpu_seconds > 0) weights[node.address] += weight;
      for (collect::PathId id = node.parent; weight > 0 && id != collect::CallPaths::root;
           id = paths.nodes()[id].parent) {
        weights[paths.nodes()[id].address] += weight;
      }
    }
    std::multimap<double, CodeAddress, std::greater<>> ranked;
    for (const auto& [address, weight] : weights) ranked.emplace(weight, address);
    for (const auto& [weight, address] : ranked) {
      if (address.module == collect::CallPaths::named_module ||
          catalog[address.module].belongs_to_system())
        continue;
      if (frames_.size() < most_lines)
        frames_[address] = catalog[address.module].frames_at(address.offset);
    }
    as_caller_[collect::CallPaths::root] = 0;
  }

  // A path's last function has no line: its counts are known only for the whole of it.
  int leaf(collect::PathId id) {
    const collect::CallPaths::Node& node = paths_.nodes()[id];
    return child(caller(node.parent), plain_frame(node.address), node.address);
  }

  int child(int parent, const symbols::Frame& frame, CodeAddress address) {
    const auto key = std::tuple(parent, frame.name, frame.file, frame.line);
    if (const auto known = ids_.find(key); known != ids_.end()) return known->second;
    if (nodes.size() >= most_nodes && parent != 0) return parent;
    CallNode& node =
        nodes.emplace_back(CallNode{.id = static_cast<int>(nodes.size()) + 1, .name = frame.name});
    if (parent != 0) node.parent = parent;
    if (address.module != collect::CallPaths::named_module)
      node.module = catalog_[address.module].name();
    if (frame.line != 0) {
      node.file = frame.file;
      node.line = frame.line;
    }
    return ids_[key] = node.id;
  }

  int caller(collect::PathId id) {
    if (as_caller_[id] >= 0) return as_caller_[id];
    const collect::CallPaths::Node& node = paths_.nodes()[id];
    int at = caller(node.parent);
    const auto known = frames_.find(node.address);
    for (const symbols::Frame& frame :
         known != frames_.end() ? known->second : std::vector{plain_frame(node.address)}) {
      at = child(at, frame, node.address);
    }
    return as_caller_[id] = at;
  }

  std::vector<CallNode> nodes;

 private:
  symbols::Frame plain_frame(CodeAddress address) {
    if (address.module == collect::CallPaths::named_module)
      return paths_.named_frames()[address.offset];
    symbols::Module& module = catalog_[address.module];
    return {.name = module.name_of(module.function_at(address.offset))};
  }

  symbols::Catalog& catalog_;
  const collect::CallPaths& paths_;
  std::vector<int> as_caller_;
  std::map<CodeAddress, std::vector<symbols::Frame>> frames_;
  std::map<std::tuple<int, std::string, std::string, int>, int> ids_;
};

Work share_of_counts(const Work& whole, double share) {
  Work part{.instructions = share * whole.instructions.value_or(0),
            .flops = whole.flops,
            .bytes = whole.bytes,
            .estimates = whole.estimates,
            .mix = whole.mix};
  part.method.flops = Method::sampled;
  if (whole.indirect_bytes) part.indirect_bytes = share * *whole.indirect_bytes;
  for (auto& [precision, flops] : *part.flops) flops *= share;
  for (auto& [kind, work] : part.mix) work = {share * work.instructions, share * work.amount};
  for (auto& [level, bytes] : part.bytes) {
    bytes *= share;
    part.method.bytes[level] = Method::sampled;
  }
  for (auto& [level, estimate] : part.estimates) {
    estimate = {share * estimate.bytes, share * estimate.error};
    part.method.bytes[level] = Method::sampled;
  }
  return part;
}

double sum_of(const Shares& shares) {
  double sum = 0;
  for (const auto& [id, share] : shares) sum += share;
  return sum;
}

// What the samples say about who calls one function.
struct Witnessed {
  Shares work;
  Shares time;

  // Time tells nothing about work, unless it all has one caller.
  Shares shares() const {
    if (!work.empty()) return work;
    for (const auto& [id, seconds] : time) {
      if (seconds >= 0.95 * sum_of(time)) return {{id, 1}};
    }
    return {};
  }
};

}  // namespace

std::vector<CallNode> caller_tree(symbols::Catalog& catalog, const collect::CallPaths& paths,
                                  Attribution& attribution,
                                  std::map<collect::PathId, int>& launches) {
  Builder builder(catalog, paths);
  for (auto& [path, node] : launches) node = builder.caller(path);
  std::map<CodeAddress, Shares> by_address;
  std::map<const symbols::Function*, Witnessed> by_function;
  const auto function_of = [&](CodeAddress address) {
    return &catalog[address.module].function_at(address.offset);
  };
  for (collect::PathId id = 1; id < paths.nodes().size(); ++id) {
    const collect::CallPaths::Node& node = paths.nodes()[id];
    const collect::AddressTime& time = node.time;
    if (node.work + time.thread_seconds + time.waiting_seconds + time.blocked_seconds +
            time.page_faults <=
        0)
      continue;
    const int leaf = builder.leaf(id);
    collect::add_to(builder.nodes[leaf - 1].self, time);
    if (node.address.module == collect::CallPaths::named_module) continue;
    Witnessed& function = by_function[function_of(node.address)];
    if (time.thread_seconds > 0) function.time[leaf] += time.thread_seconds;
    if (node.work <= 0) continue;
    function.work[leaf] += node.work;
    by_address[node.address][leaf] += node.work;
  }
  const Work& total = attribution.total;
  if (!total.instructions) return std::move(builder.nodes);

  std::map<int, Work> counts;
  for (const Kernel& kernel : attribution.kernels) {
    const auto& addresses = attribution.addresses[kernel.id - 1];
    if (addresses.empty() || kernel.self.instructions.value_or(0) == 0) continue;
    Shares shares;
    for (const CodeAddress address : addresses) {
      const auto sampled = by_address.find(address);
      if (sampled == by_address.end()) continue;
      for (const auto& [id, work] : sampled->second) shares[id] += work;
    }
    if (shares.empty()) shares = by_function[function_of(addresses.front())].shares();
    const bool tells = kernel.self.samples >= 10 &&
                       kernel.self.instructions > least_telling_share * *total.instructions;
    // The samples of a loop that calls a function on each trip may all fall in that function.
    for (const collect::CallPaths::Node& node : tells&& shares.empty() && total.l1_misses
                                                    ? paths.nodes()
                                                    : std::span<const collect::CallPaths::Node>()) {
      const CodeAddress caller = paths.nodes()[node.parent].address;
      if (node.work > 0 && caller.module == addresses.front().module &&
          function_of(caller) == function_of(addresses.front()))
        shares[builder.leaf(node.parent)] += node.work;
    }
    if (shares.empty() && tells) {
      attribution.warnings.push_back(
          {"callers-uncounted",
           "The tree of callers has only times: the work of " + kernel.short_name() +
               " could not be divided among its callers. Record a longer run."});
      return std::move(builder.nodes);
    }
    if (shares.empty())
      shares[builder.child(0, {.name = Name::of(Role::unsampled)}, symbols::unsampled)] = 1;
    const double sum = sum_of(shares);
    for (const auto& [id, share] : shares) counts[id] += share_of_counts(kernel.self, share / sum);
  }
  for (const auto& [id, work] : counts) builder.nodes[id - 1].self += work;
  return std::move(builder.nodes);
}

}  // namespace rafter::attribute
