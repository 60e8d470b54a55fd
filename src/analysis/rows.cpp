#include "analysis/rows.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "analysis/operators.h"
#include "analysis/python_rows.h"
#include "analysis/rates.h"
#include "model/authorship.h"
#include "model/nesting.h"

namespace rafter::analysis {
namespace {

constexpr double least_loop_share = 0.003;
constexpr double least_inlined_share = 0.02;
// A loop that does less each time it is entered is a detail of the code around it.
constexpr double least_instructions_per_entry = 2000;

void absorb(Row& row, const Row& part) {
  row.work += part.work;
  row.joinable = row.joinable && part.joinable;
  row.members.insert(row.members.end(), part.members.begin(), part.members.end());
}

class Splitter {
 public:
  explicit Splitter(const Profile& profile)
      : kernels_(profile.kernels),
        sums_(inclusive_work(kernels_)),
        total_seconds_(profile.total.seconds.value_or(0)),
        total_instructions_(profile.total.instructions.value_or(0)),
        has_loop_row_(kernels_.size()) {
    for (std::size_t index = kernels_.size(); index-- > 0;) {
      if (is_own_loop(index)) has_loop_row_[index] = true;
      if (has_loop_row_[index] && kernels_[index].parent) has_loop_row_[parent(index)] = true;
    }
  }

  std::vector<Row> rows() const {
    std::vector<Row> rest(kernels_.size());
    std::vector<Row> rows;
    std::vector<bool> holds_lines(kernels_.size());  // of Python, and perhaps nothing else
    for (std::size_t index = kernels_.size(); index-- > 0;) {
      const Kernel& kernel = kernels_[index];
      if (kernel.kind == KernelKind::region) continue;
      Row& row = rest[index];
      row.kernel = &kernel;
      row.work += kernel.self;
      row.members.push_back(&kernel);
      row.joinable = row.joinable && kernel.joinable;
      if (kernel.kind == KernelKind::line && kernel.parent) holds_lines[parent(index)] = true;
      if (holds_lines[index] && !(row.work.instructions > 0) && !(row.work.seconds > 0)) continue;
      if (stands_alone(index, row.work)) {
        rows.push_back(std::move(row));
      } else {
        absorb(rest[parent(index)], row);
      }
    }
    return rows;
  }

 private:
  std::size_t parent(std::size_t index) const { return *kernels_[index].parent - 1; }

  double share(const Work& work) const {
    const double by_time = total_seconds_ > 0 ? work.seconds.value_or(0) / total_seconds_ : 0;
    if (total_seconds_ > 0 || total_instructions_ == 0) return by_time;
    return work.instructions.value_or(0) / total_instructions_;
  }

  std::optional<std::size_t> enclosing_loop(std::size_t index) const {
    while (kernels_[index].parent) {
      index = parent(index);
      if (kernels_[index].kind == KernelKind::loop) return index;
    }
    return std::nullopt;
  }

  bool is_own_loop(std::size_t index) const {
    const Kernel& kernel = kernels_[index];
    const Work& work = sums_[index];
    if (kernel.kind != KernelKind::loop || share(work) < least_loop_share) return false;
    if (!work.instructions || !kernel.calls) return true;
    if (*work.instructions >= least_instructions_per_entry * *kernel.calls) return true;
    return kernel.parent && !enclosing_loop(index) &&
           share(work) > 0.8 * share(sums_[parent(index)]);
  }

  bool stands_alone(std::size_t index, const Work& rest) const {
    const Kernel& kernel = kernels_[index];
    if (!kernel.parent) return true;
    if (const Kernel* line = python_line_of(kernels_, kernel)) return line == &kernel;
    if (kernels_[parent(index)].kind == KernelKind::line) return true;
    if (outermost(kernels_, kernel).caller) return false;
    if (kernel.kind == KernelKind::loop) return has_loop_row_[index];
    if (share(rest) < least_inlined_share ||
        is_library_code(kernel.name, kernel.file.value_or(""))) {
      return false;
    }
    // Inside a loop, only if that loop is a mere driver of others.
    const auto loop = enclosing_loop(index);
    return !loop ||
           std::ranges::any_of(std::span(kernels_).subspan(*loop + 1), [&](const Kernel& other) {
             return other.parent == kernels_[*loop].id && has_loop_row_[other.id - 1];
           });
  }

  const std::vector<Kernel>& kernels_;
  std::vector<Work> sums_;
  double total_seconds_;
  double total_instructions_;
  std::vector<bool> has_loop_row_;  // the kernel, or one under it
};

// Either the operators go, or what they launched of each kernel does.
void count_operators_once(const Profile& profile, std::vector<Row>& rows) {
  const std::set<int> devices = devices_by_operator(profile);
  std::map<int, Launched> launched = launched_by_operators(profile);
  std::erase_if(rows, [&](const Row& row) {
    const bool is_by_operator = devices.contains(row.kernel->device);
    return row.kernel->op
               ? !is_by_operator
               : is_by_operator && launched[row.kernel->id].launches >= row.kernel->calls;
  });
  for (Row& row : rows) {
    if (!devices.contains(row.kernel->device) || !(summed_seconds(row.work) > 0)) continue;
    const double left = 1 - launched[row.kernel->id].seconds / summed_seconds(row.work);
    for (const auto figure : {&Work::seconds, &Work::thread_seconds, &Work::joules}) {
      if (row.work.*figure) *(row.work.*figure) *= std::max(left, 0.0);
    }
  }
}

}  // namespace

std::vector<Row> default_rows(const Profile& profile) {
  // A source loop that was inlined in several places is still one loop to its author.
  std::vector<Row> rows;
  std::map<
      std::tuple<std::string, std::string, int, KernelKind, std::map<std::string, std::string>>,
      std::size_t>
      by_place;
  for (Row& row : Splitter(profile).rows()) {
    const Kernel& kernel = *row.kernel;
    const std::size_t index =
        kernel.parent && kernel.file && kernel.line
            ? by_place
                  .try_emplace({std::string(Name(kernel.name).without_parameters()), *kernel.file,
                                *kernel.line, kernel.kind, kernel.parameters},
                               rows.size())
                  .first->second
            : rows.size();
    if (index == rows.size()) {
      rows.push_back(std::move(row));
    } else {
      absorb(rows[index], row);
    }
  }
  count_operators_once(profile, rows);
  // A tool that measures only marked regions has nothing else to show.
  for (const Kernel& kernel : rows.empty() ? profile.kernels : std::span<const Kernel>()) {
    rows.push_back({&kernel, kernel.self, kernel.joinable, {&kernel}});
  }
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) {
    return std::tuple(row.work.seconds.value_or(0), row.work.instructions.value_or(0),
                      -row.kernel->id);
  });
  return rows;
}

}  // namespace rafter::analysis
