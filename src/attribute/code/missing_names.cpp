#include "attribute/code/missing_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "model/nesting.h"

namespace rafter::attribute {
namespace {

constexpr double least_unnamed_share = 0.25;
constexpr double fewest_unnamed_samples = 10;

struct ModuleWork {
  Work all;
  Work without_lines;
  bool is_rust = false;
};

std::string how_to_get_lines(const symbols::Module& module, bool is_rust) {
  return fmt::format("The hot code of {} has no source lines. {}", module.name(),
                     module.belongs_to_system()
                         ? "Install its package of debug symbols, or set DEBUGINFOD_URLS."
                     : is_rust ? "Set debug = true under [profile.release] in Cargo.toml."
                               : "Build it with -g, and do not strip it.");
}

}  // namespace

void warn_of_missing_names(symbols::Catalog& catalog, Profile& profile) {
  const auto is_hot = [&](const Work& work) {
    return work.seconds > least_unnamed_share * profile.total.seconds.value_or(0) &&
           work.samples >= fewest_unnamed_samples;
  };
  // A script's lines name the work of its interpreter and libraries.
  if (std::ranges::any_of(profile.callers,
                          [](const CallNode& node) { return node.line && !node.module; }))
    return;
  std::map<std::string, ModuleWork> by_module;
  Work generated;
  for (const Kernel& kernel : profile.kernels) {
    if (kernel.device != 0 || !kernel.module) continue;
    if (kernel.role() == Role::generated) generated += kernel.self;
    auto& [all, without_lines, is_rust] = by_module[*kernel.module];
    all += kernel.self;
    if (!kernel.file && !outermost(profile.kernels, kernel).file) without_lines += kernel.self;
    is_rust = is_rust || has(kernel.code.compiler.value_or(""), "rustc");
  }
  std::vector<bool> is_under_line(profile.callers.size() + 1);
  std::set<std::string> serving;
  for (const CallNode& node : profile.callers) {
    is_under_line[node.id] = (node.is_users && node.line) || is_under_line[node.parent.value_or(0)];
    if (is_under_line[node.id] && !node.is_users && node.module) serving.insert(*node.module);
  }
  if (is_hot(generated)) {
    add_warning(profile.warnings,
                {"no-jit-names",
                 "Generated code has names only from a perf map or a jitdump file. Give Node "
                 "--perf-basic-prof, Java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, "
                 "or Julia ENABLE_JITPROFILING=1."});
  }
  for (std::uint32_t id = 0; id < catalog.size(); ++id) {
    symbols::Module& module = catalog[symbols::ModuleId{id}];
    const auto found = by_module.find(module.name());
    if (found == by_module.end() || module.file() == nullptr || !is_hot(found->second.all))
      continue;
    if (module.lacks_split_units()) {
      add_warning(
          profile.warnings,
          {"no-debug-info",
           fmt::format("The .dwo files of {} were not found, so nothing seems inlined in it. "
                       "Keep them where the build left them; a .dwp file is not read.",
                       module.name())});
    } else if (is_hot(found->second.without_lines) && !serving.contains(module.name())) {
      add_warning(profile.warnings,
                  {"no-debug-info", how_to_get_lines(module, found->second.is_rust)});
    }
  }
}

}  // namespace rafter::attribute
