#include "merge/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/ranges.h"
#include "base/text.h"
#include "model/names.h"
#include "store/store.h"

namespace rafter::merge {
namespace {

constexpr std::size_t most_named = 8;
constexpr int most_ranks = 1 << 24;

struct File {
  std::string path;
  Run run;
  Job job;

  // The commands of one job's ranks may differ, but not those of its passes.
  auto program() const { return std::tuple(run.command, job.size, job.program_build); }
  int first_rank() const { return job.ranks.empty() ? -1 : job.ranks.front().number; }
  std::string passes() const {
    std::string names;
    for (const Pass& pass : run.passes)
      names += (names.empty() ? "" : "+") + std::string(name_of(pass.kind));
    return names;
  }
  // In the order of joining.
  int slot() const { return is_only(PassKind::traffic) ? 1 : is_only(PassKind::gpu) ? 2 : 0; }
  bool ran(PassKind kind) const { return std::ranges::count(run.passes, kind, &Pass::kind) != 0; }
  bool is_only(PassKind kind) const { return run.passes.size() == 1 && ran(kind); }
};

// The most frequent of the keys, or of several such the greatest; and whether there are several.
template <class Key>
std::pair<Key, bool> commonest(const std::map<Key, int>& counts) {
  const auto best = std::max_element(counts.rbegin(), counts.rend(),
                                     [](auto& a, auto& b) { return a.second < b.second; });
  return {best->first, std::ranges::count_if(counts, [&](const auto& each) {
                         return each.second == best->second;
                       }) > 1};
}

class Surveyor {
 public:
  Survey run(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) read(path);
    if (files_.empty()) {
      throw Error(ExitStatus::bad_input,
                  fmt::format("no file can be merged: {}", listed(unreadable_, 2)),
                  "give the profiles that 'rafter record' wrote");
    }
    drop_foreign();
    place();
    note_other_runs();
    choose_units();
    note_missing();
    warn("rank-unreadable", unreadable_, "Left out: {}. Copy or record them again.");
    warn("rank-foreign", foreign_,
         "Left out, as they are of another command, build or number of ranks: {}.");
    warn("rank-doubled", doubled_, "Left out, as each repeats a rank's pass: {}.");
    return std::move(result_);
  }

 private:
  void warn(const char* id, const std::vector<std::string>& names,
            fmt::format_string<std::string> text) {
    if (!names.empty())
      result_.warnings.push_back({id, fmt::format(text, listed(names, most_named))});
  }

  void read(const std::string& path) {
    try {
      Profile heading = store::read_heading(path);
      if (heading.run.passes.empty() || heading.job.node_type.empty()) {
        unreadable_.push_back(fmt::format("'{}' is not the recording of one run", path));
      } else {
        files_.push_back({path, std::move(heading.run), std::move(heading.job)});
      }
    } catch (const Error& error) {
      unreadable_.emplace_back(error.what());
    }
  }

  void drop_foreign() {
    std::map<decltype(files_[0].program()), int> counts;
    for (const File& file : files_) ++counts[file.program()];
    const auto [usual, is_tied] = commonest(counts);
    std::set<std::string> jobs;
    for (const File& file : files_) {
      if (file.program() == usual && file.job.id) jobs.insert(*file.job.id);
    }
    const auto is_foreign = [&, own = usual](const File& file) {
      return file.program() != own &&
             !(file.job.id && jobs.contains(*file.job.id) && file.job.size == std::get<1>(own));
    };
    for (const File& file : files_) {
      if (!is_foreign(file)) continue;
      foreign_.push_back(fmt::format("'{}'", file.path));
      if (!is_tied || counts[file.program()] < counts[usual]) continue;
      throw Error(ExitStatus::bad_input,
                  fmt::format("'{}' and '{}' are of different commands, builds or numbers of ranks",
                              std::ranges::find(files_, usual, &File::program)->path, file.path),
                  "merge the files of one job; 'rafter compare' sets different ones side by side");
    }
    std::erase_if(files_, is_foreign);
  }

  void place() {
    std::map<std::pair<int, int>, const File*> takers;  // by rank and slot
    for (const File& file : files_) {
      const File* earlier = nullptr;
      std::vector<int> numbers{file.first_rank()};
      for (const Rank& rank : file.job.ranks) numbers.push_back(rank.number);
      for (const int number : numbers) {
        if (takers.contains({number, file.slot()})) earlier = takers[{number, file.slot()}];
      }
      if (earlier != nullptr) {
        doubled_.push_back(fmt::format("'{}' (as '{}')", file.path, earlier->path));
        continue;
      }
      for (const int number : numbers) takers[{number, file.slot()}] = &file;
      slots_[{file.first_rank(), file.job.ranks.size()}][file.slot()] = &file;
    }
    for (auto& [ranks, slots] : slots_) {
      for (const int slot : {1, 2}) {
        if (!slots.contains(0) || !slots.contains(slot)) continue;
        if (slot == 1 ? slots[0]->is_only(PassKind::time) : !slots[0]->ran(PassKind::gpu)) continue;
        doubled_.push_back(fmt::format("'{}' (as '{}')", slots[slot]->path, slots[0]->path));
        slots.erase(slot);
      }
    }
  }

  void note_other_runs() {
    std::map<int, std::map<std::optional<std::string>, int>> jobs;
    for (const File& file : files_) ++jobs[file.slot()][file.job.id];
    std::map<int, std::optional<std::string>> usual;
    for (const auto& [slot, counts] : jobs) usual[slot] = commonest(counts).first;
    std::vector<std::string> others;
    for (const auto& [ranks, slots] : slots_) {
      for (const auto& [slot, file] : slots) {
        if (file->job.id != usual[slot]) others.push_back(fmt::format("'{}'", file->path));
      }
    }
    warn("rank-foreign", others,
         "Merged, though they are of another run of the same command: {}. Check that they are "
         "not left over from an earlier job.");
  }

  // A sum of some ranks' counts over all ranks' times would be wrong.
  void choose_units() {
    const auto passes_of = [](const Slots& slots) {
      std::pair<std::size_t, std::string> passes{slots.size(), ""};
      for (const auto& [slot, file] : slots)
        passes.second += (passes.second.empty() ? "" : "+") + file->passes();
      return passes;
    };
    std::map<std::pair<std::size_t, std::string>, int> counts;
    for (const auto& [ranks, slots] : slots_) ++counts[passes_of(slots)];
    const auto usual = commonest(counts).first;
    std::vector<std::string> unlike;
    for (const auto& [ranks, slots] : slots_) {
      Unit unit;
      for (const auto& [slot, file] : slots) unit.push_back(file->path);
      if (passes_of(slots) == usual) {
        result_.units.push_back(std::move(unit));
      } else {
        unlike.push_back(fmt::format("rank {} ('{}') has {}", ranks.first, unit.front(),
                                     passes_of(slots).second));
      }
    }
    if (unlike.empty()) return;
    result_.warnings.push_back(
        {"rank-missing",
         fmt::format("Left out, as the other ranks have the passes {}: {}. Record the missing "
                     "pass again.",
                     usual.second, listed(unlike, most_named))});
  }

  void note_missing() {
    std::set<int> present;
    for (const File& file : files_) {
      for (const Rank& rank : file.job.ranks) present.insert(rank.number);
    }
    if (present.empty()) return;
    const Job& job = files_.front().job;
    const auto chosen = NumberRanges::read(job.chosen.value_or(""));
    NumberRanges missing;
    for (int rank = 0; rank < std::min(job.size.value_or(*present.rbegin()), most_ranks); ++rank) {
      if (!present.contains(rank) && (!chosen || chosen->contains(rank))) missing.add(rank);
    }
    if (missing.ranges.empty()) return;
    result_.warnings.push_back(
        {"rank-missing", fmt::format("There is no usable file of rank {}, so the figures are "
                                     "those of the other ranks alone.",
                                     missing.text())});
  }

  using Slots = std::map<int, const File*>;
  std::vector<File> files_;
  std::map<std::pair<int, std::size_t>, Slots> slots_;  // by the first rank, and how many
  std::vector<std::string> unreadable_;
  std::vector<std::string> foreign_;
  std::vector<std::string> doubled_;
  Survey result_;
};

}  // namespace

Survey survey(const std::vector<std::string>& paths) { return Surveyor().run(paths); }

}  // namespace rafter::merge
