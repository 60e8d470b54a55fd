// Advice for a line of Python, whose author can change what is called but not how it was compiled.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/subject.h"
#include "analysis/rates.h"
#include "base/text.h"
#include "base/units.h"
#include "model/blas.h"

namespace rafter::analysis {
namespace {

constexpr double smallest_large_array = 256 << 10;
constexpr double least_of_a_line = 0.12;

class PythonLine {
 public:
  explicit PythonLine(const Subject& subject) : row(subject), kernel(*subject.judged.kernel) {}

  bool lists(const std::optional<std::string>& file, std::optional<int> line) const {
    return std::ranges::any_of(kernel.source, [&](const SourceLine& listed) {
      return listed.line == line && listed.file == file;
    });
  }

  // Of its time: in the native code under it that `counts`.
  double share_of(const auto& counts) const {
    double seconds = 0;
    for (const Kernel* member : row.members) {
      if (counts(*member)) seconds += member->self.seconds.value_or(0);
    }
    return seconds / *row.work.seconds;
  }

  double blas_share() const {
    return share_of([](const Kernel& member) { return is_blas(member.module.value_or("")); });
  }

  // Of its time: in what it calls itself or through NumPy, and so not in another package's Python.
  double direct_share() const {
    const std::vector<CallNode>& nodes = row.setting.profile.callers;
    double seconds = 0;
    for (const CallNode& node : nodes) {
      const CallNode* frame = node.parent ? &nodes[*node.parent - 1] : nullptr;
      while (frame != nullptr && frame->parent && has(frame->file.value_or(""), "/numpy/"))
        frame = &nodes[*frame->parent - 1];
      if (frame != nullptr && lists(frame->file, frame->line))
        seconds += node.self.seconds.value_or(0);
    }
    return seconds / *row.work.seconds;
  }

  bool is_in_loop() const {
    const Kernel& above = row.setting.profile.kernels[kernel.parent.value_or(kernel.id) - 1];
    return above.code.statement == PythonStatement::loop;
  }

  // It may claim the system's time too.
  Advice advice(std::string id, std::string evidence, std::string change, double saved) const {
    Advice result = row.advice(std::move(id), std::move(evidence), std::move(change), 0, kernel);
    result.saved_seconds = std::min(saved, 0.95 * *row.work.seconds);
    return result;
  }

  const Subject& row;
  const Kernel& kernel;
};

void advise_on_interpreting(const PythonLine& line, Found& found) {
  const Work& work = line.row.work;
  const double share =
      line.share_of([](const Kernel& member) { return member.role() == Role::interpreter; });
  // A function's own row holds those of its lines that were too short for one.
  const bool repeats =
      line.kernel.code.statement.value_or(PythonStatement::loop) == PythonStatement::loop;
  const bool has_small_arrays = share >= 0.15 && share < 0.8 && (repeats || line.is_in_loop()) &&
                                work.instructions > 20 * total_flops(work).value_or(0);
  if (!(repeats && share >= 0.5) && !has_small_arrays) return;
  found.push_back(line.advice(
      "interpreter-loop",
      fmt::format("The interpreter takes {} of its time{}.", format_percent(share),
                  share < 0.8 ? ", as each call does little" : ""),
      "Replace the loop with operations on whole arrays, or compile its function with Numba or "
      "Cython.",
      line.row.seconds * std::min(0.9, 2 * share)));
}

// The line both writes and reads it, and no other has a use for it.
bool is_temporary(const Subject& row, const ObjectUse& use) {
  double everywhere = 0;
  for (const Kernel& kernel : row.setting.profile.kernels) {
    const auto own = std::ranges::find(kernel.uses, use.object, &ObjectUse::object);
    if (own != kernel.uses.end()) everywhere += bytes_at(*own, Level::l1);
  }
  return has(row.object(use).name, ":") && use.loaded_bytes > 0.3 * use.stored_bytes &&
         bytes_at(use, Level::l1) > 0.95 * everywhere;
}

// Each new block is also faulted in and cleared, which is the system's time.
void advise_on_new_arrays(const PythonLine& line, Found& found) {
  const Subject& row = line.row;
  const ObjectUse* temporary = nullptr;
  const ObjectUse* renewed = nullptr;
  double allocated = 0;
  double needless = 0;
  double moving = 0;
  double largest_input = 0;
  for (const ObjectUse& use : row.uses) {
    const DataObject& object = row.object(use);
    const double size = object.size_bytes.value_or(0);
    if (!line.lists(object.file, object.line) || !object.allocated_bytes) {
      if (object.file && object.file->ends_with(".py") &&
          use.loaded_bytes > 0.01 * row.work.bytes.at(Level::l1))
        largest_input = std::max(largest_input, size);
      continue;
    }
    allocated += *object.allocated_bytes;
    if (*object.allocated_bytes < smallest_large_array * object.allocations.value_or(1) &&
        size < 16 * smallest_large_array)
      continue;
    if (is_temporary(row, use)) {
      if (temporary == nullptr) temporary = &use;
      needless += *object.allocated_bytes;
      moving += row.seconds_to_move(use);
    } else if (object.allocations >= 4 && *object.allocated_bytes > 2 * size) {
      if (renewed == nullptr) renewed = &use;
      needless += *object.allocated_bytes - size;
    }
  }
  if (temporary == nullptr && renewed == nullptr) return;
  const double saved = row.work.system_seconds.value_or(0) * needless / allocated +
                       (moving > 0 ? row.memory_seconds() * moving / row.seconds_to_move() : 0);
  const DataObject& object = row.object(temporary != nullptr ? *temporary : *renewed);
  const std::string size = format_bytes(*object.size_bytes);
  if (temporary == nullptr) {
    found.push_back(
        line.advice("allocation-churn",
                    fmt::format("{} is a new array each time, {:.0f} times over.", quoted(object),
                                *object.allocations),
                    "Make it once, and write into it with out= or an operator such as +=.", saved));
  } else if (largest_input > 0 && *object.size_bytes > 8 * largest_input) {
    found.push_back(line.advice(
        "temporary-array",
        fmt::format("It broadcasts arrays of at most {} into a temporary of {}.",
                    format_bytes(largest_input), size),
        "Work on a few rows at a time, so that the temporary fits in the cache; or use a routine "
        "that needs none, such as a matrix product, np.einsum or SciPy's cdist.",
        saved));
  } else {
    found.push_back(line.advice(
        "temporary-array",
        fmt::format("It writes {} of temporary arrays, and at once reads them again.", size),
        "Work in place, with out= and operators such as +=, and on slices that fit in the cache; "
        "or "
        "fuse the expression with Numba or numexpr.",
        saved));
  }
  found.back().object = (temporary != nullptr ? temporary : renewed)->object;
}

bool multiplies_integers(const Kernel& member) {
  return has(member.name, "_matmul") && total_flops(member.self) == 0;
}

void advise_on_axes(const PythonLine& line, Found& found) {
  constexpr double least_waste_of_lines = 2.5;
  const Subject& row = line.row;
  if (line.share_of(multiplies_integers) > 0.5) return;
  for (const ObjectUse& use : row.uses) {
    const double needed = std::max(use.loaded_bytes, use.stored_bytes) + use.stored_bytes;
    const double waste = bytes_at(use, Level::l2) / needed;
    if (use.pattern != Pattern::stride || !(waste >= least_waste_of_lines) ||
        row.object(use).kind != ObjectKind::heap)
      continue;
    ObjectUse mended = use;
    for (double& moved : mended.moved_bytes) moved = std::min(moved, needed);
    mended.pattern = Pattern::unit;
    const double gain = row.seconds_to_move(use) - row.seconds_to_move(mended);
    found.push_back(line.advice(
        "axis-order",
        fmt::format("{} is walked across its rows, {} bytes at a step, and {} of each cache line "
                    "fetched is used.",
                    quoted(row.object(use)), use.stride_bytes, format_percent(1 / waste)),
        "Slice along the last axis; or store the array the other way round, with order='F' or one "
        "np.ascontiguousarray of its transpose.",
        row.seconds * gain / (row.seconds_to_move() + row.least.core())));
    found.back().object = use.object;
    return;
  }
}

// A loop that converts numbers, and does no arithmetic with them.
bool only_converts(const Kernel& member) {
  double converting = 0;
  for (const AssemblyLine& line : member.assembly) {
    if (line.text.starts_with("cvt") || line.text.starts_with("vcvt"))
      converting += line.executions.value_or(0);
  }
  return total_flops(member.self) == 0 && converting > 0.1 * member.self.instructions.value_or(0);
}

void advise_on_dtypes(const PythonLine& line, Found& found) {
  const auto add = [&](const auto& counts, const char* what, const char* change, double gain) {
    const double share = line.share_of(counts);
    found.push_back(line.advice(
        "slow-dtype", fmt::format("{} of its time goes to {}.", format_percent(share), what),
        change, share * gain * line.row.seconds));
  };
  add(only_converts, "converting from one dtype to another",
      "Give its arrays the same dtype when they are made. A float64 array or NumPy scalar turns "
      "float32 into float64.",
      1);
  add([](const Kernel& member) { return main_precision(member.self) == Precision::x87; },
      "np.longdouble, which has no vector instructions", "Use float64, if 16 digits are enough.",
      0.7);
  add(
      [](const Kernel& member) {
        return has(member.name, "HALF_") || has(member.name, "npy_half");
      },
      "float16, which NumPy converts number by number", "Compute in float32.", 0.8);
  add(multiplies_integers, "a product of integer matrices, which BLAS cannot do",
      "Convert them to float64, which is exact below 2**53.", 0.9);
}

void advise_on_blas_threads(const PythonLine& line, Found& found) {
  const Subject& row = line.row;
  const Profile& profile = row.setting.profile;
  const double cpus = most_threads(row.setting.device);
  const double threads = line.kernel.threads.value_or(1);
  const double waiting = row.work.waiting_seconds.value_or(0);
  const bool is_large = std::ranges::any_of(row.uses, [&](const ObjectUse& use) {
    return row.object(use).file && row.object(use).size_bytes > 4 * smallest_large_array;
  });
  if (threads > cpus && waiting > 0.2 * row.work.thread_seconds.value_or(0)) {
    found.push_back(line.advice(
        "blas-threads",
        fmt::format("{} threads run it on {} CPUs, and spin for {} while they wait for each other.",
                    threads, cpus, format_seconds(waiting)),
        "Lower OMP_NUM_THREADS and OPENBLAS_NUM_THREADS or MKL_NUM_THREADS, so that all processes "
        "together have one thread for each CPU.",
        std::min(row.seconds / 2, waiting / cpus)));
  } else if (cpus >= 2 && profile.run.threads == 1 && profile.job.ranks.empty() && is_large &&
             row.judged.verdict.bound == Bound::compute) {
    found.push_back(line.advice(
        "blas-threads", fmt::format("BLAS runs it on one thread, and there are {} CPUs.", cpus),
        "Unset or raise OMP_NUM_THREADS, OPENBLAS_NUM_THREADS and MKL_NUM_THREADS, or install a "
        "BLAS that has threads.",
        line.blas_share() * row.seconds * (1 - 1 / cpus)));
  }
}

}  // namespace

void advise_on_python(const Subject& row, Found& found) {
  const PythonLine line(row);
  if (row.work.samples < fewest_advised_samples ||
      line.kernel.code.statement == PythonStatement::import)
    return;
  Found own;
  // BLAS has buffers and an order of its own, and so may another package.
  if (line.blas_share() > 0.5) {
    advise_on_blas_threads(line, own);
  } else if (const double direct = line.direct_share(); direct > 0.3) {
    if (direct > 0.6) advise_on_interpreting(line, own);
    advise_on_new_arrays(line, own);
    advise_on_axes(line, own);
    advise_on_dtypes(line, own);
  }
  std::ranges::copy_if(own, std::back_inserter(found), [&](const Advice& advice) {
    return advice.saved_seconds >= least_of_a_line * *row.work.seconds;
  });
}

}  // namespace rafter::analysis
