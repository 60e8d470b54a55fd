#include <algorithm>
#include <map>
#include <utility>

#include "attribute/code/shares.h"
#include "attribute/naming/rows.h"
#include "model/nesting.h"

namespace rafter::attribute {
namespace {

// Of the time or of the instructions. What a line has less done stays with the library's functions.
constexpr double least_call_share = 0.001;
// A function's objects are not known by caller, so they go only to one that has this of its bytes.
constexpr double least_owning_share = 0.95;

using FunctionName = std::pair<std::string, std::optional<std::string>>;  // with its module

struct LibraryCall {
  Kernel row;
  Work work;
  double sampled_instructions = 0;
  std::map<FunctionName, Work> by_function;
};

struct LibraryFunction {
  bool has_users_code = false;
  Work on_paths;
  Work in_kernels;
  std::vector<const Kernel*> kernels;  // each before its children
  WorkShare rest = WorkShare::all(1);
  bool has_given_objects = false;
  bool has_given_listings = false;
  bool is_shared_by_samples = false;

  // Some of it may lie on no path.
  WorkShare share_of(const Work& part, const Work& total) const {
    Work whole = in_kernels;
    whole +=
        Work{.seconds = std::max(0.0, on_paths.seconds.value_or(0) - whole.seconds.value_or(0))};
    WorkShare share = WorkShare::between(part, whole);
    if (on_paths.instructions > 0 || !(whole.instructions > 0)) return share;
    if (whole.instructions > least_call_share * total.instructions.value_or(0)) return {};
    share.instructions = share.flops = share.bytes = share.seconds;
    return share;
  }
};

Kernel part_of_kernel(Kernel kernel, const WorkShare& share, bool with_listings,
                      bool with_objects) {
  const auto scale = [](double by, auto&... figures) {
    ((figures = figures ? std::optional(*figures * by) : std::nullopt), ...);
  };
  kernel.self = part_of(std::move(kernel.self), share);
  scale(share.instructions, kernel.trips);
  if (share.instructions < 1 - least_call_share) kernel.calls.reset();
  for (auto& [rank, work] : kernel.ranks)
    work = {work.seconds * share.seconds, work.flops * share.flops};
  for (auto& [name, count] : kernel.evidence.counters) count *= share.instructions;
  for (Culprit& culprit : kernel.culprits) culprit.thread_seconds *= share.instructions;
  if (!with_objects) kernel.uses.clear();
  if (!with_listings) kernel.assembly.clear(), kernel.source.clear();
  const auto scale_line = [&](auto& line) {
    scale(share.seconds, line.seconds);
    scale(share.flops, line.flops);
    scale(share.bytes, line.bytes, line.misses);
    scale(share.instructions, line.mispredictions);
  };
  std::ranges::for_each(kernel.source, scale_line);
  for (AssemblyLine& line : kernel.assembly) {
    scale_line(line);
    scale(share.instructions, line.executions);
  }
  return kernel;
}

class CallRows {
 public:
  explicit CallRows(Profile& profile) : profile_(profile) {}

  void add() {
    find_calls();
    if (calls_.empty()) return;
    old_ = std::exchange(profile_.kernels, {});
    std::vector<LibraryFunction*> function_of(old_.size());
    for (const Kernel& kernel : old_) {
      const Kernel& top = outermost(old_, kernel);
      const auto function = functions_.find({top.name, top.module});
      if (top.kind != KernelKind::function || top.device != 0 || top.role() != Role::code ||
          function == functions_.end() || function->second.has_users_code)
        continue;
      function->second.kernels.push_back(&kernel);
      function->second.in_kernels += kernel.self;
      function_of[kernel.id - 1] = &function->second;
    }
    std::ranges::stable_sort(calls_, std::greater(), [](const LibraryCall& call) {
      return std::pair(call.work.seconds, call.work.instructions);
    });
    for (LibraryCall& call : calls_) add_call(call);
    std::vector<Kernel> of_calls = std::exchange(profile_.kernels, {});
    keep_the_rest(function_of, std::move(of_calls));
  }

 private:
  bool is_worth_a_row(const Work& work) const {
    const Work& total = profile_.total;
    return work.seconds > least_call_share * total.seconds.value_or(0) ||
           work.instructions > std::max(1e6, least_call_share * total.instructions.value_or(0));
  }

  void find_calls() {
    constexpr int no_call = -1;
    struct Entry {
      int call = no_call;
      bool is_counted = false;
    };
    std::vector<Entry> entries(profile_.callers.size() + 1);
    std::map<std::tuple<std::string, std::string, int, std::string>, int> known;
    for (const CallNode& node : profile_.callers) {
      const CallNode* caller = node.parent ? &profile_.callers[*node.parent - 1] : nullptr;
      Entry& entry = entries[node.id];
      if (node.device != 0 || !node.module) continue;
      if (!node.is_users) entry = entries[node.parent.value_or(0)];
      if (!node.is_users && caller != nullptr && caller->is_users && caller->line) {
        entry = {
            known
                .try_emplace({caller->name, *caller->file, *caller->line, node.name}, calls_.size())
                .first->second,
            node.self.method.flops == Method::counted};
        if (entry.call == std::ssize(calls_))
          calls_.push_back({{.name = node.name,
                             .module = node.module,
                             .file = caller->file,
                             .line = caller->line,
                             .caller = caller->name,
                             .loop_line = caller->loop_line}});
      }
      // Only a function without the user's code in it ends its paths with no line.
      if (node.line || !(node.self.seconds || node.self.instructions)) continue;
      LibraryFunction& function = functions_[{node.name, node.module}];
      function.has_users_code = function.has_users_code || node.is_users;
      function.on_paths += node.self;
      if (entry.call == no_call) continue;
      LibraryCall& call = calls_[entry.call];
      call.work += node.self;
      call.by_function[{node.name, node.module}] += node.self;
      if (!entry.is_counted) call.sampled_instructions += node.self.instructions.value_or(0);
    }
    std::erase_if(calls_, [&](const LibraryCall& call) { return !is_worth_a_row(call.work); });
  }

  int append(Kernel kernel, std::optional<int> parent) {
    kernel.id = static_cast<int>(profile_.kernels.size()) + 1;
    kernel.parent = parent;
    return profile_.kernels.emplace_back(std::move(kernel)).id;
  }

  void add_call(LibraryCall& call) {
    const bool is_counted = call.work.instructions > 0 &&
                            call.sampled_instructions <= least_call_share * *call.work.instructions;
    const int top = append(std::move(call.row), std::nullopt);
    for (const auto& [name, work] : call.by_function) {
      LibraryFunction& function = functions_[name];
      const WorkShare share = function.share_of(work, profile_.total);
      if (share.seconds + share.instructions == 0) continue;
      function.rest -= share;
      function.is_shared_by_samples = function.is_shared_by_samples || !is_counted;
      const bool with_objects = share.bytes >= least_owning_share;
      const bool with_listings = !std::exchange(function.has_given_listings, true);
      function.has_given_objects = function.has_given_objects || with_objects;
      std::map<int, int> ids;
      for (const Kernel* kernel : function.kernels) {
        Kernel part = part_of_kernel(*kernel, share, with_listings, with_objects);
        if (!is_counted && part.self.method.flops == Method::counted)
          set_count_method(part.self, Method::sampled);
        Kernel& row = profile_.kernels[top - 1];
        row.threads = std::max(row.threads, part.threads);
        row.joinable = row.joinable && part.joinable;
        row.self += part_of(part.self, {});
        if (kernel->parent || part.name != row.name || row.calls || row.self.instructions > 0) {
          ids[kernel->id] = append(std::move(part), kernel->parent ? ids[*kernel->parent] : top);
        } else {
          std::tie(part.id, part.file, part.line, part.caller, part.loop_line, part.threads) =
              std::tuple(top, row.file, row.line, row.caller, row.loop_line, row.threads);
          row = std::move(part);
          ids[kernel->id] = top;
        }
        if (share.instructions > 0.5 || with_listings) moved_to_[kernel->id] = ids[kernel->id];
      }
    }
    if (top == std::ssize(profile_.kernels) && !profile_.kernels.back().self.seconds &&
        !profile_.kernels.back().self.instructions)
      profile_.kernels.pop_back();
  }

  // The program's own kernels stay first.
  void keep_the_rest(const std::vector<LibraryFunction*>& function_of,
                     std::vector<Kernel> of_calls) {
    std::vector<int> ids(old_.size() + 1);
    for (Kernel& kernel : old_) {
      const int id = kernel.id;
      const std::optional<int> parent =
          kernel.parent ? std::optional(ids[*kernel.parent]) : std::nullopt;
      const LibraryFunction* function = function_of[id - 1];
      if (function == nullptr || !function->has_given_listings) {
        renumber_launched(kernel, std::span(ids).subspan(1));
        ids[id] = append(std::move(kernel), parent);
        continue;
      }
      const WorkShare& rest = function->rest;
      const Work& all = function->in_kernels;
      const bool has_objects = !function->has_given_objects &&
                               std::ranges::any_of(function->kernels, [](const Kernel* each) {
                                 return !each->uses.empty();
                               });
      if (rest.seconds + rest.instructions + rest.waiting * all.waiting_seconds.value_or(0) +
                  rest.blocked * all.blocked_seconds.value_or(0) +
                  rest.faults * all.page_faults.value_or(0) >
              0 ||
          has_objects)
        ids[id] = append(part_of_kernel(kernel, rest, false, has_objects), parent);
      if (ids[id] != 0 && function->is_shared_by_samples &&
          kernel.self.method.flops == Method::counted)
        set_count_method(profile_.kernels.back().self, Method::sampled);
    }
    const auto before = static_cast<int>(profile_.kernels.size());
    for (Kernel& kernel : of_calls) {
      const std::optional<int> parent =
          kernel.parent ? std::optional(*kernel.parent + before) : std::nullopt;
      append(std::move(kernel), parent);
    }
    for (Window& window : profile_.timeline) {
      for (const auto& [id, count] : std::exchange(window.instructions, {}))
        window.instructions[moved_to_.contains(id) ? moved_to_[id] + before : ids[id]] += count;
    }
  }

  Profile& profile_;
  std::vector<Kernel> old_;
  std::vector<LibraryCall> calls_;
  std::map<FunctionName, LibraryFunction> functions_;
  std::map<int, int> moved_to_;  // from an old id, to that among the calls' kernels with most of it
};

}  // namespace

void add_library_calls(Profile& profile) { CallRows(profile).add(); }

}  // namespace rafter::attribute
