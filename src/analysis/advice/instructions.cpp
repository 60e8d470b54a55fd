// Advice for code that its own instructions hold back, and for the flags that chose them.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/advice/compiler.h"
#include "analysis/advice/subject.h"
#include "analysis/rates.h"
#include "base/text.h"
#include "base/units.h"

namespace rafter::analysis {
namespace {

constexpr double least_arithmetic_share = 0.1;

// A row's floating-point work, in its main precision.
struct Arithmetic {
  Precision precision = Precision::fp64;
  double instructions = 0;
  std::map<int, double> by_width;  // instructions
  std::map<Operation, double> instructions_by_operation;
  int bits = 0;    // the width that does most
  int widest = 0;  // that is worth having on this machine
  double lanes() const {
    return static_cast<double>(widest) / (bits != 0                      ? bits
                                          : precision == Precision::fp64 ? 64
                                                                         : 32);
  }
};

std::optional<Arithmetic> arithmetic_of(const Subject& row) {
  const auto precision = main_precision(row.work);
  if (precision != Precision::fp64 && precision != Precision::fp32) return std::nullopt;
  Arithmetic mix{*precision};
  for (const auto& [kind, done] : row.work.mix) {
    if (kind.precision != *precision) continue;
    mix.instructions += done.instructions;
    mix.by_width[kind.bits] += done.instructions;
    mix.instructions_by_operation[kind.operation] += done.instructions;
  }
  if (mix.instructions == 0 ||
      mix.instructions < least_arithmetic_share * row.work.instructions.value_or(0))
    return std::nullopt;
  mix.bits = std::ranges::max_element(mix.by_width, {}, [](const auto& entry) {
               return entry.second;
             })->first;
  double best = 0;
  for (const int bits : {128, 256, 512}) {
    const auto roof = row.setting.roofs.of_class({Operation::add, *precision, bits}, 1);
    if (!roof || roof->value < 1.3 * best) continue;
    best = roof->value;
    mix.widest = bits;
  }
  return mix.widest == 0 ? std::nullopt : std::optional(mix);
}

// What it saves to run the instructions so many times as fast, while the data comes no faster.
double saved_by(const Subject& row, double speed_up) {
  return std::max(0.0, row.seconds - std::max(row.memory_seconds(), row.seconds / speed_up));
}

double divider_seconds(const Subject& row, const std::optional<int>& bits = std::nullopt) {
  double seconds = 0;
  for (const auto& [kind, done] : row.work.mix) {
    if (kind.operation != Operation::divide && kind.operation != Operation::square_root) continue;
    const auto roof = row.setting.roofs.of_class(
        {kind.operation, kind.precision, bits.value_or(kind.bits)}, row.threads);
    if (roof) seconds += done.amount / roof->value;
  }
  return seconds;
}

bool gathers(const Subject& row) {
  return std::ranges::any_of(row.uses, [&](const ObjectUse& use) {
    return (use.pattern == Pattern::indirect || use.pattern == Pattern::stride) &&
           4 * bytes_at(use, Level::l1) > row.work.bytes.at(Level::l1);
  });
}

// A divider may be narrower than the other units, and a gather still loads each element by itself.
double widening_gain(const Subject& row, const Arithmetic& mix) {
  const double stays =
      std::max(divider_seconds(row, mix.widest), gathers(row) ? row.least.accesses() : 0);
  return std::clamp(row.seconds / std::max(stays, 1e-12), 1.0, std::max(mix.lanes(), 1.0));
}

struct Obstacle {
  std::string reason;
  std::string change;
};

// A lambda's or functor's loop is the framework's, where no directive can be put.
bool is_frameworks(const Subject& row) {
  const Kernel& loop = *row.loop;
  return Name(loop.name).is_callable() && loop.parent &&
         row.setting.profile.kernels[*loop.parent - 1].line == loop.line;
}

// A directive or `restrict` overrules the compiler's own check, so neither goes with a dependence.
Obstacle obstacle_to_vectors(const Subject& row, const Arithmetic& mix) {
  const Kernel& loop = *row.loop;
  const Compiler compiler(loop.code);
  if (loop.code.carry == Carry::dependence) {
    return {", and carries a dependence from trip to trip",
            "Vectorise across independent instances of the recurrence, or interleave several."};
  }
  if (mix.instructions_by_operation.contains(Operation::square_root) &&
      !compiler.has("-fno-math-errno"))
    return {", as its square root may set errno",
            "Build with -fno-math-errno, which changes no result."};
  const double trips = loop.trips.value_or(0) / std::max(loop.calls.value_or(1), 1.0);
  if (loop.trips && trips < std::max(mix.lanes() + 1, 6.0)) {
    return {fmt::format(", and too short to vectorise ({} trips)", rounded(trips)),
            "Make a longer loop the innermost one."};
  }
  if (loop.code.calls) return {", and calls a function on each trip", "Inline the function."};
  if (loop.code.stores_indirectly) {
    return {", and stores to addresses that it loads, of which two may be equal",
            "Compute the values in a loop of their own, and scatter them in a second."};
  }
  if (loop.code.carry == Carry::reduction && is_frameworks(row) && !compiler.is_rust()) {
    return {", and carries a reduction",
            "Let each call sum a block of elements in several partial sums; that changes the "
            "rounding."};
  }
  if (loop.code.carry == Carry::reduction) {
    return {", and carries a reduction",
            compiler.is_rust()
                ? "Keep several partial sums, as with chunks_exact; that changes the rounding."
                : fmt::format("Allow the sum to be reordered, which changes the rounding: add {}. "
                              "For a minimum or a maximum, write min or max in place of +.",
                              compiler.simd_directive("reduction(+:SUM)"))};
  }
  std::string change = gathers(row) ? "Keep them in arrays that it walks in order. " : "";
  if (compiler.has("-fno-tree-vectorize")) {
    change += "Build without -fno-tree-vectorize. ";
  } else if (!compiler.has("-O3") && !compiler.is_clang() && !compiler.is_rust()) {
    change += "Build with -O3. ";
  }
  if (compiler.is_rust()) {
    change += "Walk the slices with iterators, which need no check of each index. ";
  } else if (!is_frameworks(row)) {
    change += fmt::format(
        "No dependence was seen, which is no proof: if you are sure that no trip uses what another "
        "stores, add {}. ",
        compiler.simd_directive());
  }
  return {gathers(row) ? ", and its operands are not next to each other" : "",
          fmt::format("{}{} gives the compiler's reason.", change, compiler.vector_report())};
}

void advise_on_width(const Subject& row, const Arithmetic& mix, Found& found) {
  if (row.loop->kind != KernelKind::loop || mix.bits >= mix.widest ||
      mix.by_width.at(mix.bits) < 0.6 * mix.instructions)
    return;
  if (row.loop->code.carried_trips) return;
  // A loop that only drives a function has nothing of its own to vectorise.
  if (row.loop->code.calls && mix.instructions < 3 * row.loop->trips.value_or(0)) return;
  // A sparse product that streams from memory gains nothing from vectors, even far under its roof.
  if (gathers(row) && row.work.bytes.contains(Level::dram) &&
      4 * row.work.bytes.at(Level::dram) > row.work.bytes.at(Level::l1))
    return;
  const double saved = saved_by(row, widening_gain(row, mix));
  if (mix.bits == 0) {
    const Obstacle obstacle = obstacle_to_vectors(row, mix);
    found.push_back(row.advice(
        "not-vectorised",
        fmt::format("The loop is scalar where {} lanes would fit{}.", mix.lanes(), obstacle.reason),
        obstacle.change, saved, *row.loop));
  } else if (const std::string flags =
                 Compiler(row.loop->code)
                     .missing(
                         {"-march=native", fmt::format("-mprefer-vector-width={}", mix.widest)});
             !flags.empty()) {
    found.push_back(
        row.advice("narrow-vectors",
                   fmt::format("The loop uses {}-bit vectors, and this machine has {}-bit ones.",
                               mix.bits, mix.widest),
                   fmt::format("Build with {}.", flags), saved, *row.loop));
  }
}

// The share of the arithmetic instructions that would go if products were fused with their sums.
double fusable_share(const Subject& row, Arithmetic mix) {
  auto& by_operation = mix.instructions_by_operation;
  if (by_operation[Operation::fma] > 0.02 * mix.instructions ||
      !row.setting.roofs.of_class({Operation::fma, mix.precision, mix.bits}, 1))
    return 0;
  return std::min(by_operation[Operation::add], by_operation[Operation::multiply]) /
         row.work.instructions.value_or(mix.instructions);
}

void advise_on_dividing(const Subject& row, const Arithmetic& mix, Found& found) {
  const double dividing = divider_seconds(row);
  if (row.model ? dividing <= 0
                : dividing < 0.4 * row.seconds || dividing < 0.8 * row.core_seconds())
    return;
  const auto count = [&](Operation operation) {
    return mix.instructions_by_operation.contains(operation)
               ? mix.instructions_by_operation.at(operation)
               : 0;
  };
  const bool of_roots = count(Operation::square_root) > count(Operation::divide);
  const double saved = row.model ? row.saved_without(Lifted::divider)
                                 : row.seconds - std::max(row.memory_seconds(), 0.25 * row.seconds);
  const std::string flags = Compiler(row.loop->code).missing({"-freciprocal-math"});
  found.push_back(row.advice(
      "divide-bound",
      fmt::format("{} keep the divider busy for {} of the time.",
                  of_roots ? "Square roots" : "Divides",
                  format_percent(std::min(1.0, dividing / row.seconds))),
      of_roots
          ? "Compare squares, or share one root among several results."
          : fmt::format(
                "Multiply by a reciprocal that is computed once, which changes the rounding{}.",
                flags.empty() ? "" : "; " + flags + " lets the compiler do so"),
      saved, Cause::divider));
}

// The divider is busy, and not with floating point.
void advise_on_integer_division(const Subject& row, Found& found) {
  const double saved = row.saved_without(Lifted::divider);
  if (!row.loop->code.is_users || saved < 0.1 * row.seconds || divider_seconds(row) > saved / 4)
    return;
  found.push_back(row.advice("divide-bound", "Integer divisions keep the divider busy.",
                             "Make the divisor a constant that the compiler sees, or keep the "
                             "quotient and the remainder in counters.",
                             saved, Cause::divider));
}

// Gathers the rows that one change of flags would help.
struct Flagged {
  std::vector<std::pair<double, const Subject*>> rows;

  void add_to(Found& found, const std::string& evidence) {
    std::erase_if(rows, [](const auto& row) { return row.first < 0.1 * row.second->seconds; });
    if (rows.empty()) return;
    std::ranges::stable_sort(rows, std::greater(), &std::pair<double, const Subject*>::first);
    const Subject& first = *rows.front().second;
    const Compiler compiler(first.loop->code);
    const auto shown = [](const Subject& row) {
      return row.judged.kernel->caller ? row.judged.kernel : row.loop;
    };
    Advice advice{
        "build-flags",
        fmt::format("{} {}.", first.loop->module.value_or("The program"), evidence),
        fmt::format("Build it with {}{}.", compiler.missing({"-O3", "-march=native"}),
                    compiler.is_rust() ? "" : "; fused multiply-adds change the rounding"),
        0,
        {},
        {},
        shown(first)->file,
        shown(first)->line};
    for (const auto& [saved, row] : rows) {
      advice.saved_seconds += saved;
      advice.kernels.push_back(shown(*row));
      advice.rows.push_back(row->judged.kernel);
    }
    found.push_back(std::move(advice));
  }
};

}  // namespace

void advise_on_instructions(const Subject& row, Found& found) {
  advise_on_integer_division(row, found);
  const auto mix = arithmetic_of(row);
  if (!mix || !row.loop->code.is_users || row.loop->code.unoptimised || is_at_roof(row.judged))
    return;
  advise_on_width(row, *mix, found);
  advise_on_dividing(row, *mix, found);
  const double share = fusable_share(row, *mix);
  const Compiler compiler(row.loop->code);
  const std::string flags = compiler.missing({"-march=native", "-ffp-contract=fast"});
  if (share > 0 && divider_seconds(row) < 0.4 * row.seconds &&
      row.loop->code.carry != Carry::reduction && (!flags.empty() || compiler.is_rust())) {
    // Without the processor's instruction, `mul_add` is a slow call.
    const std::string change =
        !compiler.is_rust()
            ? "Build with " + flags
            : "Write a.mul_add(b, c)" + (flags.empty() ? "" : " and build with " + flags);
    found.push_back(row.advice(
        "no-fma",
        "It multiplies and adds in separate instructions, and this machine can fuse them.",
        change + ", which changes the rounding.", saved_by(row, 1 / (1 - share)), *row.loop));
  }
}

void advise_on_flags(const std::vector<Subject>& rows, Found& found) {
  constexpr double gain_of_optimising = 5;
  std::map<std::string, Flagged> unoptimised;
  std::map<std::string, Flagged> dated;
  for (const Subject& row : rows) {
    const CodeTraits& code = row.loop->code;
    if (!code.is_users) continue;
    const std::string module = row.loop->module.value_or("");
    const auto mix = arithmetic_of(row);
    if (code.unoptimised) {
      const double floor =
          row.judged.verdict.bound == Bound::latency ? row.seconds : 1.3 * row.seconds_to_move();
      unoptimised[module].rows.emplace_back(
          row.seconds - std::max(floor, row.seconds / gain_of_optimising), &row);
    } else if (code.sse_only && mix && mix->widest > 128 && !is_at_roof(row.judged)) {
      // It is the cause of the narrow vectors, and so comes before them.
      const double fusing = code.carry == Carry::reduction || Compiler(code).is_rust()
                                ? 1
                                : 1 / (1 - fusable_share(row, *mix));
      dated[module].rows.emplace_back(
          1.01 * saved_by(row, fusing * (mix->bits == 0 ? 1 : widening_gain(row, *mix))), &row);
    }
  }
  for (auto& [module, flagged] : unoptimised)
    flagged.add_to(found, Compiler(flagged.rows.front().second->loop->code).is_rust()
                              ? "is a debug build"
                              : "was built without optimisation (-O0)");
  for (auto& [module, flagged] : dated)
    flagged.add_to(found, "was built for SSE, and this machine has AVX");
}

}  // namespace rafter::analysis
