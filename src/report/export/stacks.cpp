#include "report/export/stacks.h"

#include <cmath>

#include "analysis/findings.h"
#include "analysis/rates.h"
#include "base/error.h"
#include "model/names.h"

namespace rafter::report {
namespace {

using Amounts = std::map<std::string, double>;  // by measure

// A level that is too uncertain to show for one row still has its part in the total.
Amounts amounts_of(const Work& work) {
  Amounts amounts;
  if (work.seconds) amounts["seconds"] = *work.seconds;
  if (work.only_rates) return amounts;
  if (work.instructions) amounts["instructions"] = *work.instructions;
  if (const auto flops = total_flops(work)) amounts["flops"] = *flops;
  for (const auto& [level, bytes] : work.bytes) amounts[name_of(level)] = bytes;
  for (const auto& [level, estimate] : work.estimates) amounts[name_of(level)] = estimate.bytes;
  return amounts;
}

class StackBuilder {
 public:
  explicit StackBuilder(const Profile& profile) : profile_(profile) {
    std::map<bool, Work> wholes;
    for (const analysis::Row& row : analysis::default_rows(profile)) {
      wholes[row.kernel->device != 0] += row.work;
      for (const Kernel* member : row.members) {
        Function& function = functions_[key_of_function(function_around(*member))];
        function.parts.emplace_back(member, amounts_of(member->self));
        for (const auto& [measure, amount] : function.parts.back().second)
          function.sums[measure] += amount;
      }
    }
    for (auto& [is_of_gpu, whole] : wholes) {
      whole.estimates.clear();
      const Amounts known = amounts_of(whole);
      for (const char* measure :
           {"seconds", "instructions", "flops", "L1", "L2", "L3", "HBM", "DRAM"}) {
        if (known.contains(measure)) result_.columns.push_back({measure, is_of_gpu});
      }
    }
  }

  Stacks build() && {
    for (std::size_t column = 0; column < result_.columns.size(); ++column) {
      if (!add_callers(column)) add_functions(column);
    }
    for (auto& [frames, amounts] : stacks_) result_.stacks.push_back({frames, std::move(amounts)});
    return std::move(result_);
  }

 private:
  struct Function {
    std::vector<std::pair<const Kernel*, Amounts>> parts;
    Amounts sums;
  };
  using Path = std::vector<std::size_t>;
  using FunctionKey = std::tuple<std::string, std::optional<std::string>, int>;

  static FunctionKey key_of_function(const auto& function) {
    return {function.name, function.module, function.device};
  }

  // A library call has functions under it.
  const Kernel& function_around(const Kernel& kernel) const {
    int id = kernel.id;
    while (profile_.kernels[id - 1].parent && profile_.kernels[id - 1].kind != KernelKind::function)
      id = *profile_.kernels[id - 1].parent;
    return profile_.kernels[id - 1];
  }

  std::size_t index_of(const StackFrame& frame) {
    const auto [known, added] = indices_.try_emplace(frame, result_.frames.size());
    if (added) result_.frames.push_back(frame);
    return known->second;
  }

  void add(const Path& path, std::size_t column, double amount) {
    if (amount > 0)
      stacks_.try_emplace(path, result_.columns.size()).first->second[column] += amount;
  }

  // A loop is no frame: it gives its function the line.
  void descend_to(const Kernel& kernel, Path& path) {
    if (&function_around(kernel) != &kernel) descend_to(profile_.kernels[*kernel.parent - 1], path);
    if ((kernel.kind == KernelKind::loop || kernel.kind == KernelKind::line) && kernel.parent &&
        result_.frames[path.back()].name == kernel.name)
      path.pop_back();
    path.push_back(index_of(kernel.caller ? StackFrame{kernel.name}
                                          : StackFrame{kernel.name, kernel.file.value_or(""),
                                                       kernel.line.value_or(0)}));
  }

  void add_parts(const Path& callers, const Function& function, std::size_t column, double share) {
    for (const auto& [kernel, amounts] : function.parts) {
      const auto amount = amounts.find(result_.columns[column].measure);
      if (amount == amounts.end() || amount->second == 0) continue;
      Path path = callers;
      descend_to(*kernel, path);
      add(path, column, share * amount->second);
    }
  }

  Path path_to(const CallNode& last) {
    Path path;
    for (std::optional<int> id = last.id; id; id = profile_.callers[*id - 1].parent) {
      const CallNode& node = profile_.callers[*id - 1];
      path.push_back(index_of({node.name, node.file.value_or(""), node.line.value_or(0), true}));
    }
    std::ranges::reverse(path);
    return path;
  }

  // Tells whether any of them knows the measure.
  bool add_callers(std::size_t column) {
    const auto& [measure, is_of_gpu] = result_.columns[column];
    bool is_known = false;
    for (const CallNode& node : profile_.callers) {
      const double amount = (node.device != 0) == is_of_gpu ? amounts_of(node.self)[measure] : 0;
      if (amount <= 0) continue;
      is_known = true;
      Path path = path_to(node);
      const auto function = functions_.find(key_of_function(node));
      // A GPU's paths already lead into what is inlined.
      if (function == functions_.end() || function->second.sums[measure] <= 0 || node.line ||
          function->second.parts.front().first->kind == KernelKind::gpu) {
        add(path, column, amount);
      } else {
        path.pop_back();
        add_parts(path, function->second, column, amount / function->second.sums[measure]);
      }
    }
    return is_known;
  }

  void add_functions(std::size_t column) {
    for (const auto& [key, function] : functions_) {
      if ((std::get<int>(key) != 0) == result_.columns[column].is_of_gpu)
        add_parts({}, function, column, 1);
    }
  }

  const Profile& profile_;
  std::map<FunctionKey, Function> functions_;
  std::map<StackFrame, std::size_t> indices_;
  std::map<Path, std::vector<double>> stacks_;
  Stacks result_;
};

}  // namespace

Stacks stacks_of(const Profile& profile) {
  Stacks all = StackBuilder(profile).build();
  if (all.columns.empty())
    throw Error(ExitStatus::bad_input, "the profile has no kernel with a time or a count",
                "record one with 'rafter record -- PROGRAM'");
  return all;
}

std::uint64_t whole_amount(const Stacks& all, const Stacks::Stack& stack, std::size_t column) {
  const double scale = all.columns[column].measure == "seconds" ? 1e9 : 1;
  return static_cast<std::uint64_t>(std::min(std::round(scale * stack.amounts[column]), 9e18));
}

}  // namespace rafter::report
