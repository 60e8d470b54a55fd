#include "attribute/python/line_rows.h"

#include <algorithm>
#include <set>
#include <utility>

#include "attribute/code/listing.h"
#include "attribute/python/native_rows.h"
#include "attribute/python/sources.h"

namespace rafter::attribute {
namespace {

using wire::PlaceKind;

// The top level of a file goes by the file's name.
std::string function_name(const collect::PythonPlace& place) {
  constexpr std::string_view locals = "<locals>.";
  if (place.name == "<module>")
    return place.file.starts_with('<') ? place.name : place.file.substr(place.file.rfind('/') + 1);
  std::string name = place.name;
  for (std::size_t at = 0; (at = name.find(locals, at)) != std::string::npos;)
    name.erase(at, locals.size());
  if (const std::size_t at = name.find("<lambda>"); at != std::string::npos)
    name.replace(at, std::string::npos, "lambda");
  return name;
}

class LineTree {
 public:
  LineTree(collect::Observations& seen, const AttributionOptions& options, Work nothing)
      : seen_(seen),
        places_(seen.python->places),
        options_(options),
        nothing_(std::move(nothing)),
        functions_(places_.size()),
        rows(places_.size()) {}

  void add_place(int place, Attribution native) {
    const int row = row_of(place);
    Kernel& kernel = kernels[row - 1];
    Kernel& slight = native.kernels.front();
    kernel.self += slight.self;
    kernel.uses = std::move(slight.uses);
    kernel.ranks = std::move(slight.ranks);
    std::optional<int> threads;
    for (const Kernel& each : native.kernels) threads = std::max(threads, each.threads);
    for (std::optional<int> id = row; id; id = kernels[*id - 1].parent)
      kernels[*id - 1].threads = std::max(kernels[*id - 1].threads, threads);
    list(place, native.total);
    add_native(std::move(native), row);
  }

  // All but the first.
  void add_native(Attribution native, std::optional<int> parent) {
    const int shift = static_cast<int>(kernels.size()) - 1;
    for (Kernel& kernel : std::span(native.kernels).subspan(1)) {
      kernel.id += shift;
      kernel.parent = kernel.parent ? *kernel.parent + shift : parent;
      kernels.push_back(std::move(kernel));
    }
  }

 private:
  int add(Kernel kernel) {
    kernel.id = static_cast<int>(kernels.size()) + 1;
    kernel.self = nothing_;
    return kernels.emplace_back(std::move(kernel)).id;
  }

  // A function's row has no work of its own. What its place did is a line, at its `def`.
  int parent_row(int id) {
    const collect::PythonPlace& place = places_[id];
    if (place.kind != PlaceKind::function) return row_of(id);
    if (functions_[id] == 0)
      functions_[id] = add({.name = function_name(place), .file = place.file, .line = place.line});
    return functions_[id];
  }

  int row_of(int id) {
    const collect::PythonPlace& place = places_[id];
    if (rows[id] != 0) return rows[id];
    if (place.kind == PlaceKind::operation)
      return rows[id] = add({.parent = row_of(place.parent), .name = "aten::" + place.name});
    const bool is_line = place.kind == PlaceKind::line;
    Kernel line{.parent = parent_row(is_line ? place.parent : id),
                .kind = KernelKind::line,
                .name = function_name(place),
                .file = place.file};
    // The top level has no first line to stand for it.
    if (is_line || place.name != "<module>") line.line = place.line;
    if (const auto* statement = is_line ? sources_.statement_at(place.file, place.line) : nullptr)
      line.code.statement = kind_of(*statement);
    return rows[id] = add(std::move(line));
  }

  const symbols::Frame* users_frame(collect::PathId path) const {
    const collect::CallPaths& paths = seen_.registry.paths;
    for (; path != collect::CallPaths::root; path = paths.nodes()[path].parent) {
      const symbols::CodeAddress address = paths.nodes()[path].address;
      if (address.module == collect::CallPaths::named_module &&
          is_users_python(paths.named_frames()[address.offset].file))
        return &paths.named_frames()[address.offset];
    }
    return nullptr;
  }

  SourceLine& listed(Kernel& row, const std::string& file, int line) {
    const auto place = [](const SourceLine& each) { return std::tie(each.file, each.line); };
    auto found = std::ranges::lower_bound(row.source, std::tie(file, line), {}, place);
    if (found != row.source.end() && place(*found) == std::tie(file, line)) return *found;
    return *row.source.insert(
        found, {file, line, options_.keep_source ? files_.line(file, line) : std::nullopt,
                nothing_.seconds});
  }

  // Samples tell how the time divides among the lines that a row stands for. A worker's have no
  // line.
  void list(int id, const Work& work) {
    constexpr int longest_statement = 12;
    const collect::PythonPlace& place = places_[id];
    Kernel& row = kernels[rows[place.kind == PlaceKind::operation ? place.parent : id] - 1];
    if (row.line) {
      const auto* statement = sources_.statement_at(*row.file, *row.line);
      const int last = statement != nullptr ? statement->last : *row.line;
      for (int line = *row.line; line <= std::min(last, *row.line + longest_statement); ++line)
        listed(row, *row.file, line);
    }
    std::map<const symbols::Frame*, double> seconds;
    double all = 0;
    for (const auto& [path, sampled] : seen_.python->by_owner.at(id).path_seconds) {
      const bool may_be_workers = row.threads > 1;
      const symbols::Frame* frame = users_frame(path);
      if (frame == nullptr || sampled <= 0 || (may_be_workers && !is_in_row(*frame, id))) continue;
      seconds[frame] += sampled;
      all += sampled;
    }
    for (const auto& [frame, part] : seconds)
      add_known(listed(row, frame->file, frame->line).seconds, *work.seconds * part / all);
    if (seconds.empty() && row.line)
      add_known(listed(row, *row.file, *row.line).seconds, work.seconds);
  }

  // A worker's path is continued from wherever its team was last seen to start.
  bool is_in_row(const symbols::Frame& frame, int id) {
    const collect::PythonPlace& line =
        places_[places_[id].kind == PlaceKind::operation ? places_[id].parent : id];
    const auto* statement = sources_.statement_at(frame.file, frame.line);
    return frame.file == line.file && statement != nullptr &&
           (statement->first == line.line || statement->loop == line.line);
  }

  collect::Observations& seen_;
  const std::vector<collect::PythonPlace>& places_;
  const AttributionOptions& options_;
  Work nothing_;
  PythonSources sources_;
  SourceFiles files_;
  std::vector<int> functions_;  // by place

 public:
  std::vector<int> rows;  // likewise
  std::vector<Kernel> kernels;
};

// Each place's times are estimated from its own bursts. The call paths must still add up to them.
void take_times_from(const std::vector<Kernel>& kernels, Profile& profile) {
  Work sum;
  for (const Kernel& kernel : kernels) sum += kernel.self;
  for (const auto figure : {&Work::seconds, &Work::thread_seconds, &Work::system_seconds,
                            &Work::waiting_seconds, &Work::doubtful_seconds}) {
    const double before = std::exchange(profile.total.*figure, sum.*figure).value_or(0);
    for (CallNode& node : profile.callers) {
      if (before > 0 && node.self.*figure)
        *(node.self.*figure) *= (sum.*figure).value_or(0) / before;
    }
  }
}

}  // namespace

std::vector<int> regroup_by_python_line(collect::Observations& seen,
                                        const AttributionOptions& options, Attribution& whole,
                                        Profile& profile) {
  Work nothing = collect::no_counts(seen.counts->simulated_levels);
  if (seen.times) collect::add_to(nothing, collect::AddressTime());
  LineTree tree(seen, options, nothing);
  std::set<symbols::ModuleId> under_lines;
  for (const auto& [place, facts] : seen.python->by_owner) {
    if (place == 0) continue;
    Attribution native = native_rows(seen, place, options, profile);
    for (const auto& own : native.addresses) {
      for (const symbols::CodeAddress address : own) under_lines.insert(address.module);
    }
    if (native.total.instructions > 0 || native.total.seconds > 0)
      tree.add_place(place, std::move(native));
  }
  whole.addresses.assign(tree.kernels.size(), {});
  Attribution rest = native_rows(seen, 0, options, profile);
  for (auto& own : std::span(rest.addresses).subspan(1)) {
    if (!own.empty() && under_lines.contains(own.front().module)) own.clear();
    whole.addresses.push_back(std::move(own));
  }
  tree.add_native(std::move(rest), std::nullopt);
  whole.kernels = std::move(tree.kernels);
  take_times_from(whole.kernels, profile);

  std::vector<int> rows;
  for (const collect::PythonPlace& place : seen.python->places) {
    const collect::PythonPlace& owner = seen.python->places[place.owner];
    rows.push_back(tree.rows[owner.kind == PlaceKind::operation ? owner.parent : place.owner]);
  }
  return rows;
}

}  // namespace rafter::attribute
