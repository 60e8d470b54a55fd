#include "sass/blame.h"

#include <algorithm>

#include "base/text.h"

namespace rafter::sass {
namespace {

constexpr double warp_size = 32;
constexpr double fewest_repeats = 8;
constexpr std::size_t deepest_call = 12;
constexpr double least_path_share = 1e-4;

std::vector<Instruction> parsed(const Listing& listing) {
  std::vector<Instruction> code;
  code.reserve(listing.instructions.size());
  for (const Measured& each : listing.instructions) code.push_back(parse(each.text));
  return code;
}

class Explainer {
 public:
  Explainer(const Listing& listing, const KernelImage& image, const Sources& sources)
      : measured_(listing.instructions),
        image_(image),
        sources_(sources),
        code_(parsed(listing)),
        flow_(code_, listing.start),
        tracer_(code_, flow_, image),
        variables_(name_accesses(code_, tracer_, image, sources)) {
    // Samples after the last instruction that ran are of stores that are still draining.
    for (const Measured& each : measured_) samples_ += each.executions > 0 ? each.samples : 0;
    for (const Measured& each : measured_) executions_ += each.executions;
  }

  Explanation explain() {
    Explanation result{image_.frames_at(0).front()};
    std::map<Variable, std::vector<int>> accesses;
    for (const auto& [index, variable] : variables_) {
      if (measured_[index].active > 0) accesses[variable].push_back(index);
    }
    const std::map<Variable, double> stalls = stalls_by_variable();
    for (const auto& [variable, indices] : accesses) {
      ObjectUse use = use_of(indices);
      if (samples_ > 0) {
        use.device.stall_share = stalls.contains(variable) ? stalls.at(variable) / samples_ : 0;
        use.device.blame_share = blame_of(indices, accesses);
      }
      result.variables.emplace_back(variable, use);
    }
    add_lines(result);
    add_paths(result);
    return result;
  }

 private:
  double share_of(int index) const {
    const Measured& each = measured_[index];
    return each.executions == 0 ? 0
           : samples_ > 0       ? each.samples / samples_
                                : each.executions / executions_;
  }

  // A toolkit's header is no place to change, and nor is a routine of the compiler's.
  symbols::Frame place_of(int index) {
    const std::vector<int>& calls = flow_.calls_of(flow_.function_of(index));
    if (!calls.empty() &&
        image_.frames_at(index * instruction_bytes).front().name.starts_with("__")) {
      index = std::ranges::max(calls, {}, [&](int call) { return measured_[call].executions; });
    }
    std::vector<symbols::Frame> frames = image_.frames_at(index * instruction_bytes);
    while (frames.size() > 1 && has(frames.back().file, "/include/")) frames.pop_back();
    return frames.back();
  }

  // Stores that run much more often than their address is computed go to one place again and again.
  double accumulated_bytes(const std::vector<int>& indices) {
    std::map<std::pair<std::vector<int>, std::int64_t>, std::pair<double, double>> by_address;
    for (const int index : indices) {
      const Operand& address = *code_[index].address();
      if (!code_[index].stores || code_[index].space == Space::shared ||
          code_[index].space == Space::local || address.registers.size() != 1)
        continue;
      auto& [executions, bytes] =
          by_address[{flow_.writers(index, address.registers[0]), address.value}];
      executions += measured_[index].executions;
      bytes += measured_[index].active * code_[index].bytes;
    }
    double sum = 0;
    for (const auto& [address, done] : by_address) {
      double computed = 0;
      for (const int writer : address.first) computed += measured_[writer].executions;
      if (done.first >= fewest_repeats * computed) sum += done.second;
    }
    return sum;
  }

  ObjectUse use_of(const std::vector<int>& indices) {
    ObjectUse use;
    DeviceUse& device = use.device;
    std::pair<double, double> worst{-1, 0};
    double uniform_executions = 0;
    for (const int index : indices) {
      const Instruction& instruction = code_[index];
      const Measured& each = measured_[index];
      const double bytes = each.active * instruction.bytes;
      (instruction.stores ? use.stored_bytes : use.loaded_bytes) += bytes;
      if (instruction.space == Space::shared) {
        add_known(device.wavefronts, each.wavefronts);
        add_known(device.ideal_wavefronts, each.ideal_wavefronts);
      } else if (instruction.space != Space::local) {
        add_known(device.sectors, each.sectors);
        add_known(device.ideal_sectors, each.ideal_sectors);
      }
      if (!instruction.stores && instruction.space == Space::global && tracer_.is_uniform(index)) {
        device.uniform_bytes += bytes;
        uniform_executions += each.executions;
      }
      const std::pair cost{each.sectors.value_or(0) - each.ideal_sectors.value_or(0) +
                               each.wavefronts.value_or(0) - each.ideal_wavefronts.value_or(0),
                           bytes};
      if (cost <= worst) continue;
      worst = cost;
      if (const symbols::Frame place = place_of(index); place.line > 0)
        std::tie(device.file, device.line) = std::pair(place.file, place.line);
    }
    if (uniform_executions < fewest_repeats * measured_.front().executions)
      device.uniform_bytes = 0;
    device.accumulated_bytes = accumulated_bytes(indices);
    return use;
  }

  // A stall is sampled on the instruction that waits, and belongs to the load that it waits for.
  std::map<Variable, double> stalls_by_variable() {
    std::map<Variable, double> stalls;
    for (int index = 0; index < std::ssize(code_); ++index) {
      const Measured& each = measured_[index];
      if (each.executions == 0) continue;
      if (variables_.contains(index)) stalls[variables_.at(index)] += each.queue_stalls;
      for (const auto& [samples, is_near] :
           {std::pair(each.far_stalls, false), {each.near_stalls, true}}) {
        if (samples == 0) continue;
        std::vector<int> loads;
        double executions = 0;
        for (const int writer : flow_.inputs(index)) {
          if (!code_[writer].loads || (code_[writer].space == Space::shared) != is_near ||
              !variables_.contains(writer))
            continue;
          loads.push_back(writer);
          executions += measured_[writer].executions;
        }
        for (const int load : loads)
          stalls[variables_.at(load)] +=
              samples * measured_[load].executions / std::max(executions, 1.0);
      }
    }
    return stalls;
  }

  // The backward slice of its stores, through registers, other variables, and the branches around
  // them.
  double blame_of(const std::vector<int>& indices,
                  const std::map<Variable, std::vector<int>>& accesses) {
    std::vector<int> pending;
    const auto add_stores = [&](const std::vector<int>& of) {
      std::ranges::copy_if(of, std::back_inserter(pending),
                           [&](int index) { return code_[index].stores; });
    };
    add_stores(indices);
    std::vector<bool> in_slice(code_.size());
    std::set<Variable> followed;
    double share = 0;
    while (!pending.empty()) {
      const int index = pending.back();
      pending.pop_back();
      if (in_slice[index]) continue;
      in_slice[index] = true;
      share += share_of(index);
      if (code_[index].stores)
        std::ranges::copy(flow_.deciders(index), std::back_inserter(pending));
      pending.insert(pending.end(), flow_.inputs(index).begin(), flow_.inputs(index).end());
      const auto variable = code_[index].loads ? variables_.find(index) : variables_.end();
      if (variable != variables_.end() && accesses.contains(variable->second) &&
          followed.insert(variable->second).second)
        add_stores(accesses.at(variable->second));
    }
    return std::min(share, 1.0);
  }

  void add_lines(Explanation& result) {
    constexpr std::size_t longest_listing = 2000;
    std::map<std::pair<std::string, int>, SourceLine> lines;
    for (int index = 0; index < std::ssize(code_); ++index) {
      const Measured& each = measured_[index];
      if (each.executions == 0) continue;
      if (result.assembly.size() < longest_listing)
        result.assembly.push_back({index * instruction_bytes, std::string(trimmed(each.text)),
                                   each.executions, share_of(index)});
      const symbols::Frame place = place_of(index);
      if (place.line <= 0) continue;
      SourceLine& line = lines
                             .try_emplace({place.file, place.line},
                                          SourceLine{place.file, place.line, {}, 0, 0, 0})
                             .first->second;
      if (const std::string_view text = line_of(sources_, place); !text.empty())
        line.text = text.substr(0, text.find_last_not_of("\r\n") + 1);
      *line.seconds += share_of(index);
      const std::string& name = code_[index].opcode;
      if (name == "DADD" || name == "DMUL" || name == "DFMA")
        *line.fp64_instructions += each.executions;
      *line.idle_lanes += warp_size * each.executions - each.threads;
    }
    for (auto& [place, line] : lines) result.lines.push_back(std::move(line));
  }

  // A function's time goes to its calls by how often each ran.
  void add_path(int index, const std::vector<symbols::Frame>& inner, double share,
                std::size_t depth, Explanation& result) {
    std::vector<symbols::Frame> frames = image_.frames_at(index * instruction_bytes);
    frames.insert(frames.end(), inner.begin(), inner.end());
    const int function = flow_.function_of(index);
    double calls = 0;
    for (const int call : flow_.calls_of(function))
      calls += flow_.function_of(call) != function ? measured_[call].executions : 0;
    if (function == 0 || calls == 0 || depth == deepest_call || share < least_path_share) {
      if (frames.front().name != image_.name) frames.insert(frames.begin(), {.name = image_.name});
      return result.paths.push_back({std::move(frames), share});
    }
    for (const int call : flow_.calls_of(function)) {
      if (flow_.function_of(call) != function && measured_[call].executions > 0)
        add_path(call, frames, share * measured_[call].executions / calls, depth + 1, result);
    }
  }

  void add_paths(Explanation& result) {
    std::map<std::pair<int, const void*>, std::pair<int, double>> by_place;
    for (int index = 0; index < std::ssize(code_); ++index) {
      const auto next = image_.places.upper_bound(index * instruction_bytes);
      by_place
          .try_emplace({flow_.function_of(index), next == image_.places.end() ? nullptr : &*next},
                       index, 0)
          .first->second.second += share_of(index);
    }
    std::map<int, double> in_order;
    for (const auto& [place, part] : by_place) in_order.insert(part);
    for (const auto& [index, share] : in_order) {
      if (share > 0) add_path(index, {}, share, 0, result);
    }
  }

  const std::vector<Measured>& measured_;
  const KernelImage& image_;
  const Sources& sources_;
  const std::vector<Instruction> code_;
  Flow flow_;
  Tracer tracer_;
  const std::map<int, Variable> variables_;
  double samples_ = 0;
  double executions_ = 0;
};

}  // namespace

Explanation explain(const Listing& listing, const KernelImage& image, const Sources& sources) {
  return listing.instructions.empty() ? Explanation()
                                      : Explainer(listing, image, sources).explain();
}

}  // namespace rafter::sass
