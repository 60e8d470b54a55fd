#include "collect/places/call_paths.h"

#include <algorithm>
#include <utility>

#include "mangling/demangle.h"

namespace rafter::collect {
namespace {

using symbols::CodeAddress;

// Beyond this, a new path ends at the last caller that is already known.
constexpr std::size_t most_nodes = 1'000'000;

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

}  // namespace

CallPaths::Library CallPaths::library_of(CodeAddress address) {
  if (address.module == named_module) return Library::other;
  while (libraries_.size() < catalog_.size()) {
    const symbols::Module& module = catalog_[static_cast<symbols::ModuleId>(libraries_.size())];
    const std::string& name = module.name();
    Library kind = Library::other;
    if (starts_with_any(name, {"libc.so", "libc-", "libpthread", "librafter-"})) kind = Library::c;
    if (starts_with_any(name, {"libgomp", "libomp", "libiomp"})) kind = Library::openmp;
    if (starts_with_any(name, {"libopenblas", "libscipy_openblas", "libblas.", "libblis"})) {
      kind = Library::blas;
    }
    if (module.is_of_mpi()) kind = Library::mpi;
    libraries_.push_back(kind);
  }
  return libraries_[static_cast<std::size_t>(address.module)];
}

// MPI libraries poll through layers of calls, often stripped, so all their time is taken for
// waiting. A callback, such as a user's reduction, is in the module that called them.
bool CallPaths::is_in_mpi(const CallPath& path) {
  const auto entry = std::find_if(path.frames.rbegin(), path.frames.rend(), [&](CodeAddress frame) {
    return library_of(frame) == Library::mpi;
  });
  if (entry == path.frames.rend()) return false;
  const CodeAddress leaf = path.frames.front();
  return entry == path.frames.rbegin() || library_of(leaf) == Library::c ||
         std::prev(entry)->module != leaf.module;
}

PathId CallPaths::child(PathId parent, CodeAddress address) {
  if (const auto known = children_.find({parent, address}); known != children_.end()) {
    return known->second;
  }
  if (nodes_.size() >= most_nodes) return parent;
  bool selected = !only_ || nodes_[parent].selected;
  if (!selected && address.module != named_module) {
    symbols::Module& module = catalog_[address.module];
    const std::string& name = module.name_of(module.function_at(address.offset));
    selected = mangling::is_called(name, *only_);
  }
  nodes_.push_back({parent, address, selected});
  return children_[{parent, address}] = nodes_.size() - 1;
}

CodeAddress CallPaths::name_frame(const symbols::Frame& frame) {
  const auto [entry, added] =
      frame_indices_.try_emplace({frame.name, frame.file, frame.line}, named_frames_.size());
  if (added) named_frames_.push_back(frame);
  return {named_module, entry->second};
}

PathId CallPaths::opening_of(Team team) {
  if (const auto known = openings_.find(team); known != openings_.end()) return known->second;
  const auto [entry, added] = early_workers_.try_emplace(team, nodes_.size());
  if (added) nodes_.push_back({root, name_frame({.name = "[worker thread]"})});
  return entry->second;
}

PlacedPath CallPaths::place(const CallPath& path) {
  if (path.frames.empty()) return {.id = child(root, symbols::unsampled), .selected = !only_};
  PlacedPath placed{.leaf = path.frames.front(), .in_mpi = is_in_mpi(path)};
  placed.spinning =
      placed.in_mpi || (placed.leaf.module != named_module &&
                        catalog_[placed.leaf.module].is_spin_wait(placed.leaf.offset));
  auto frame = path.frames.rbegin();
  const auto leaf = path.frames.rend() - 1;
  if (path.complete) {
    // The entry point and the C library's start-up code head every path.
    if (frame != leaf) ++frame;
    while (frame != leaf && library_of(*frame) == Library::c) ++frame;
  } else {
    placed.id = child(root, name_frame({.name = unknown_callers}));
  }

  for (Library previous = Library::c; frame != path.frames.rend(); ++frame) {
    const Library library = library_of(*frame);
    const bool is_first = placed.id == root && previous == Library::c;
    const bool enters_blas = library == Library::blas && placed.role == TeamRole::none;
    if (placed.role == TeamRole::none && (library == Library::openmp || enters_blas)) {
      placed.role = is_first ? TeamRole::worker : TeamRole::leader;
    }
    const bool enters_body = previous == Library::openmp && library != Library::openmp &&
                             library != Library::c && frame->module != named_module;
    previous = library;
    if (library == Library::openmp && frame != leaf) continue;
    if (enters_body) {
      const Team team = &catalog_[frame->module].function_at(frame->offset);
      if (placed.id == root) {
        placed.id = opening_of(team);
      } else if (placed.role == TeamRole::leader) {
        openings_[team] = placed.id;
      }
    }
    if (enters_blas && is_first) {
      placed.id = opening_of(&catalog_[frame->module]);
      if (frame != leaf) continue;
    }
    // Between a BLAS routine and its kernels lie only drivers, which leader and workers do not
    // share.
    if (library == Library::blas && !enters_blas && frame != leaf) continue;
    const PathId caller = std::exchange(placed.id, child(placed.id, *frame));
    if (placed.role == TeamRole::worker && placed.team_top == root && caller != root)
      placed.team_top = placed.id;
    if (enters_blas && !is_first)
      openings_[&catalog_[frame->module]] = frame == leaf ? caller : placed.id;
  }
  placed.selected = nodes_[placed.id].selected;
  return placed;
}

void CallPaths::adopt_early_workers() {
  for (const auto& [team, stand_in] : early_workers_) {
    const auto opening = openings_.find(team);
    if (opening == openings_.end()) continue;
    for (auto entry = children_.lower_bound({stand_in, {}});
         entry != children_.end() && entry->first.first == stand_in; ++entry) {
      nodes_[entry->second].parent = opening->second;
    }
  }
}

}  // namespace rafter::collect
