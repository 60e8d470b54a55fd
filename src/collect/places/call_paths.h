// Every call path that was sampled, as a tree.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "collect/facts/facts.h"
#include "collect/places/unwinder.h"

namespace rafter::collect {

// A thread's part in a parallel region of OpenMP or a BLAS library.
enum class TeamRole { none, leader, worker };

using PathId = std::uint32_t;

struct PlacedPath {
  PathId id = 0;
  symbols::CodeAddress leaf = symbols::unsampled;
  TeamRole role = TeamRole::none;
  bool spinning = false;
  bool in_mpi = false;   // and so spinning
  bool selected = true;  // by --region
  int region = 0;
  PathId team_top = 0;  // of a worker: the first node below where its leader opened the team
  int place = 0;        // in a Python program
};

class CallPaths {
 public:
  static constexpr PathId root = 0;
  static constexpr const char* unknown_callers = "[callers unknown]";
  // Of frames that are not machine code: the offset is an index into `named_frames`.
  static constexpr auto named_module = static_cast<symbols::ModuleId>(UINT32_MAX);

  struct Node {
    PathId parent = root;
    symbols::CodeAddress address;
    bool selected = false;
    AddressTime time;        // of samples that end here
    double work = 0;         // likewise, from the translated pass
    double gpu_seconds = 0;  // of the kernels that it launched
  };

  // With `only`, a path is selected if it leads through a function of that name.
  CallPaths(symbols::Catalog& catalog, std::optional<std::string> only)
      : catalog_(catalog), only_(std::move(only)), nodes_(1) {}

  // A worker's path is continued from where its team's leader last opened the region.
  PlacedPath place(const CallPath& path);
  PathId child(PathId parent, symbols::CodeAddress address);
  bool selects() const { return only_.has_value(); }
  symbols::CodeAddress name_frame(const symbols::Frame& frame);

  // Call it once all samples are placed. Afterwards a parent's id may be larger than its child's.
  void adopt_early_workers();

  symbols::Catalog& catalog() const { return catalog_; }
  std::vector<Node>& nodes() { return nodes_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<symbols::Frame>& named_frames() const { return named_frames_; }

 private:
  enum class Library { other, c, openmp, blas, mpi };
  using Team = const void*;  // the outlined function, or the BLAS library

  Library library_of(symbols::CodeAddress address);
  bool is_in_mpi(const CallPath& path);
  PathId opening_of(Team team);

  symbols::Catalog& catalog_;
  std::optional<std::string> only_;
  std::vector<Node> nodes_;
  std::map<std::pair<PathId, symbols::CodeAddress>, PathId> children_;
  std::vector<Library> libraries_;
  std::map<Team, PathId> openings_;
  std::map<Team, PathId> early_workers_;  // the stand-in for an opening that was not yet sampled
  std::vector<symbols::Frame> named_frames_;
  std::map<std::tuple<std::string, std::string, int>, std::uint64_t> frame_indices_;
};

}  // namespace rafter::collect
