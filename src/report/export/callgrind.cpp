#include <fmt/format.h>

#include "base/terminal.h"
#include "report/export/export.h"
#include "report/export/stacks.h"
#include "report/names.h"
#include "report/table.h"

namespace rafter::report {
namespace {

using Costs = std::vector<std::uint64_t>;

// "(3) name" the first time, and then "(3)": so no name can be mistaken for a number.
class NumberedNames {
 public:
  std::string operator()(const std::string& name) {
    const auto [known, added] = numbers_.try_emplace(name, numbers_.size() + 1);
    return added ? fmt::format("({}) {}", known->second, name.empty() ? "???" : printable(name))
                 : fmt::format("({})", known->second);
  }

 private:
  std::map<std::string, std::size_t> numbers_;
};

void add_costs(Costs& sum, const Costs& part) {
  sum.resize(part.size());
  for (std::size_t column = 0; column < part.size(); ++column) sum[column] += part[column];
}

}  // namespace

std::string callgrind(const Profile& profile) {
  const Stacks all = stacks_of(profile);
  Costs total(all.columns.size());
  std::map<std::size_t, Costs> own;
  std::map<std::pair<std::size_t, std::size_t>, Costs> calls;
  for (const Stacks::Stack& stack : all.stacks) {
    Costs costs;
    for (std::size_t column = 0; column < all.columns.size(); ++column)
      costs.push_back(whole_amount(all, stack, column));
    add_costs(total, costs);
    add_costs(own[stack.frames.back()], costs);
    for (std::size_t at = 1; at < stack.frames.size(); ++at)
      add_costs(calls[{stack.frames[at - 1], stack.frames[at]}], costs);
  }
  std::string text = fmt::format(
      "# callgrind format\nversion: 1\ncreator: Rafter\ncmd: {}\ndesc: Methods: {}\n"
      "desc: Calls: not counted; the format needs a number, which is 1\npositions: line\nevents:",
      title_of(profile, 400), fmt::join(method_notes(profile), "; "));
  for (const auto& [measure, is_of_gpu] : all.columns)
    text += fmt::format(" {}{}", is_of_gpu ? "gpu_" : "", measure == "seconds" ? "ns" : measure);
  text += fmt::format("\nsummary: {}\n", fmt::join(total, " "));
  NumberedNames files;
  NumberedNames functions;
  const auto name = [&](const char* file_key, const char* function_key, const StackFrame& frame) {
    text += fmt::format("{}={}\n{}={}\n", file_key, files(frame.file), function_key,
                        functions(frame.name));
  };
  for (const auto& [frame, costs] : own) {
    name("\nfl", "fn", all.frames[frame]);
    text += fmt::format("{} {}\n", all.frames[frame].line, fmt::join(costs, " "));
  }
  for (const auto& [edge, costs] : calls) {
    const StackFrame& caller = all.frames[edge.first];
    const StackFrame& callee = all.frames[edge.second];
    name("\nfl", "fn", caller);
    name("cfi", "cfn", callee);
    text += fmt::format("calls=1 {}\n{} {}\n", callee.line, caller.line, fmt::join(costs, " "));
  }
  return text;
}

}  // namespace rafter::report
