// Advice for a loop whose time goes to the library functions that it calls.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/compiler.h"
#include "analysis/advice/subject.h"
#include "analysis/rates.h"
#include "base/text.h"
#include "base/units.h"
#include "model/authorship.h"

namespace rafter::analysis {
namespace {

bool is_of_libm(const CallNode& node) {
  return node.module && (node.module->starts_with("libm.") || node.module->starts_with("libm-"));
}

// "pow", of "__ieee754_pow_fma" or "pow@@GLIBC_2.29".
std::string public_name(std::string_view name) {
  for (const std::string_view word : words_of(name, "_@")) {
    if (word != "ieee754" && word != "GI") return std::string(word);
  }
  return std::string(name);
}

// The user's line that leads to it, perhaps through a header's wrapper.
const CallNode& calling_line(const std::vector<CallNode>& nodes, const CallNode& called) {
  const CallNode* site = &nodes[*called.parent - 1];
  while (!site->is_users && site->parent && site->module == nodes[*site->parent - 1].module &&
         is_library_code(site->name, site->file.value_or("")))
    site = &nodes[*site->parent - 1];
  return *site;
}

bool lists(const Subject& row, const CallNode& site) {
  return std::ranges::any_of(row.members, [&](const Kernel* member) {
    return std::ranges::any_of(member->source, [&](const SourceLine& line) {
      return line.line == site.line && line.file == site.file;
    });
  });
}

// How many of a vector's lanes its vector version would fill, or 1.
double lanes_for(const Subject& row) {
  const Precision precision =
      main_precision(row.work) == Precision::fp32 ? Precision::fp32 : Precision::fp64;
  const auto vector = row.setting.roofs.vector_peak(precision, 1);
  const auto scalar = row.setting.roofs.scalar_peak(precision, 1);
  return vector && scalar ? std::max(1.0, vector->value / scalar->value) : 1;
}

}  // namespace

void advise_on_calls(const Subject& row, Found& found) {
  const CodeTraits& code = row.loop->code;
  if (!code.is_users || code.unoptimised || row.loop->kind != KernelKind::loop) return;
  const std::vector<CallNode>& nodes = row.setting.profile.callers;
  double all = 0;
  double samples = 0;
  const CallNode* longest = nullptr;
  const auto seconds_of = [&](const CallNode& node) {
    return row.setting.findings.callers[node.id - 1].work.seconds.value_or(0);
  };
  for (const CallNode& node : nodes) {
    if (!is_of_libm(node) || !node.parent || !lists(row, calling_line(nodes, node))) continue;
    all += seconds_of(node);
    samples += row.setting.findings.callers[node.id - 1].work.samples.value_or(0);
    if (longest == nullptr || seconds_of(node) > seconds_of(*longest)) longest = &node;
  }
  if (longest == nullptr || samples < fewest_advised_samples) return;
  const Compiler compiler(code);
  const std::string flags = compiler.missing({"-O3", "-ffast-math"});
  const bool can_widen =
      !compiler.is_rust() && !code.carried_trips && code.carry != Carry::dependence;
  const std::string widening =
      !can_widen ? ""
      : compiler.has("-ffast-math")
          ? "Move the calls to a loop of their own, which the compiler can vectorise. "
          : fmt::format("Build with {}{}, which allows vector versions and changes the rounding. ",
                        flags, compiler.is_clang() ? " -fveclib=libmvec" : "");
  Advice advice = row.advice(
      "math-calls",
      fmt::format("Calls of `{}` and its like take {} of this loop's time, one number at a time.",
                  public_name(longest->name), format_percent(all / (all + row.seconds))),
      widening + "Reuse results where you can.", 0, *row.loop);
  // The loop around them is then vectorised too.
  advice.saved_seconds =
      (all + (can_widen ? row.seconds - row.memory_seconds() : 0)) * (1 - 1 / lanes_for(row));
  const CallNode& site = calling_line(nodes, *longest);
  std::tie(advice.file, advice.line) = std::pair(site.file, site.line);
  for (const Judged& call : row.setting.findings.rows) {
    if (call.kernel->caller && call.kernel->file == site.file && call.kernel->line == site.line)
      advice.rows.push_back(call.kernel);
  }
  if (all > 0.25 * row.seconds) found.push_back(std::move(advice));
}

void advise_on_copies(const Subject& row, Found& found) {
  const Kernel& call = *row.judged.kernel;
  const Work copying = row.work_in({"memcpy", "memmove"});
  if (!call.loop_line || !(copying.seconds > row.seconds / 2) || !copying.bytes.contains(Level::l1))
    return;
  Advice& advice = found.emplace_back(row.advice(
      "copy-calls",
      fmt::format("Calls of `{}` in the loop at line {} copy {}.", call.short_name(),
                  *call.loop_line, format_bytes(copying.bytes.at(Level::l1) / 2)),
      "Work on the data where it lies, or swap two buffers in place of copying one to the other.",
      *copying.seconds - copying.system_seconds.value_or(0), call));
  advice.is_general = true;
  for (const Kernel& loop : row.setting.profile.kernels) {
    if (loop.kind == KernelKind::loop && loop.line == call.loop_line && loop.file == call.file) {
      advice.kernels.insert(advice.kernels.begin(), &loop);
      break;
    }
  }
}

}  // namespace rafter::analysis
