// Advice on data that lives only for a moment.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/subject.h"
#include "base/text.h"
#include "base/units.h"

namespace rafter::analysis {
namespace {

constexpr double smallest_array = 16 << 10;

bool churns(const DataObject& object) {
  return object.allocations >= 4 && object.size_bytes &&
         object.allocated_bytes >= 3.5 * *object.size_bytes;
}
bool has_large_blocks(const DataObject& object) {
  return *object.allocated_bytes >= smallest_array * *object.allocations;
}

// "`a`, `b` and 4 more"
std::string names_of(const Profile& profile, const std::vector<int>& objects) {
  std::vector<std::string> names;
  names.reserve(objects.size());
  for (const int object : objects) names.push_back(quoted(profile.objects[object]));
  return listed(names, 3);
}

std::vector<int> largest_first(const std::map<int, double>& amounts) {
  std::vector<int> objects;
  objects.reserve(amounts.size());
  for (const auto& [object, amount] : amounts) objects.push_back(object);
  std::ranges::stable_sort(objects, std::greater(), [&](int object) { return amounts.at(object); });
  return objects;
}

struct Churn {
  double seconds = 0;
  std::map<int, double> blame;  // by object
  std::multimap<double, const Kernel*, std::greater<>> kernels;

  Advice advice(const Profile& profile, std::string evidence, std::string change) const {
    const int object = largest_first(blame).front();
    Advice result{"allocation-churn",
                  std::move(evidence),
                  std::move(change),
                  seconds,
                  {},
                  object,
                  profile.objects[object].file,
                  profile.objects[object].line};
    for (const auto& [share, kernel] : kernels) result.kernels.push_back(kernel);
    result.rows = result.kernels;
    return result;
  }
};

// Page faults fall on the rows that first touch a block, and giving it back on the allocator's.
void advise_on_arrays(const std::vector<Subject>& rows, Found& found) {
  const Profile& profile = rows.front().setting.profile;
  Churn churn;
  double giving_back = 0;
  for (const Subject& row : rows) {
    const double system = row.work.system_seconds.value_or(0);
    giving_back +=
        row.work_in({"munmap", "mmap", "brk", "madvise", "mremap"}).system_seconds.value_or(0);
    // A row's faults are more likely those of the objects that it writes.
    const auto suspicion = [](const ObjectUse& use) {
      return use.stored_bytes + 0.05 * use.loaded_bytes;
    };
    double all = 0;
    std::map<int, double> fresh;
    for (const ObjectUse& use : row.uses) {
      const DataObject& object = row.object(use);
      const double new_bytes =
          std::min(suspicion(use), object.allocated_bytes.value_or(object.size_bytes.value_or(0)));
      all += new_bytes;
      if (churns(object) && has_large_blocks(object))
        fresh[use.object] = new_bytes * (1 - *object.size_bytes / *object.allocated_bytes);
    }
    if (system <= 0 || all <= 0 || fresh.empty() || !(row.work.page_faults > 0)) continue;
    for (const auto& [object, bytes] : fresh) {
      churn.blame[object] += system * bytes / all;
      churn.seconds += system * bytes / all;
    }
    churn.kernels.emplace(system, row.judged.kernel);
  }
  if (churn.seconds < 0.02 * profile.total.seconds.value_or(0)) return;
  churn.seconds += giving_back;
  std::erase_if(churn.blame,
                [&](const auto& entry) { return entry.second < 0.01 * churn.seconds; });
  if (churn.blame.empty()) return;
  const std::vector<int> objects = largest_first(churn.blame);
  found.push_back(
      churn.advice(profile,
                   fmt::format("{} {} allocated, faulted in and freed {} times.",
                               names_of(profile, objects), objects.size() == 1 ? "is" : "are",
                               rounded(*profile.objects[objects.front()].allocations)),
                   "Allocate once and reuse the memory; or set MALLOC_TRIM_THRESHOLD_=4000000000 "
                   "and MALLOC_MMAP_MAX_=0."));
}

void advise_on_small_blocks(const std::vector<Subject>& rows, Found& found) {
  const Profile& profile = rows.front().setting.profile;
  Churn churn;
  double all = 0;
  double churned = 0;
  for (int index = 0; index < std::ssize(profile.objects); ++index) {
    const DataObject& object = profile.objects[index];
    all += object.allocations.value_or(0);
    if (churns(object) && !has_large_blocks(object) && object.allocations >= 1e4)
      churned += churn.blame[index] = *object.allocations;
  }
  if (churn.blame.empty()) return;
  const int object = largest_first(churn.blame).front();
  for (const Subject& row : rows) {
    const Work allocating = row.work_in({"malloc", "calloc", "realloc", "free", "operator new",
                                         "operator delete", "tcache", "unlink_chunk"});
    if (allocating.seconds) {
      churn.seconds += *allocating.seconds * churned / all;
      churn.kernels.emplace(0, row.judged.kernel);
    } else if (const auto use = std::ranges::find(row.uses, object, &ObjectUse::object);
               use != row.uses.end()) {
      churn.kernels.emplace(1 + use->stored_bytes, row.judged.kernel);
    }
  }
  if (churn.seconds < 0.1 * profile.total.seconds.value_or(0) || churn.kernels.empty()) return;
  found.push_back(churn.advice(
      profile,
      fmt::format("{} is allocated and freed {:.0f} times, in small blocks.",
                  quoted(profile.objects[object]), *profile.objects[object].allocations),
      "Reuse the blocks, keep them on the stack, or take them from a pool."));
}

struct Handler {
  const Subject* row = nullptr;
  ObjectUse use;
};

double loads_beside(const Handler& role) {
  double bytes = 0;
  for (const ObjectUse& other : role.row->uses)
    bytes += role.row->object(other).size_bytes >= smallest_array ? other.loaded_bytes : 0;
  return bytes;
}

// A stencil cannot be fused with the loop that overwrites its input.
bool overwrites_neighbours(const Handler& writer, const Handler& reader) {
  return std::ranges::any_of(writer.row->uses, [&](const ObjectUse& input) {
    const auto output = std::ranges::find(reader.row->uses, input.object, &ObjectUse::object);
    return writer.row->object(input).size_bytes >= smallest_array &&
           input.loaded_bytes > 1.5 * writer.use.stored_bytes && output != reader.row->uses.end() &&
           output->stored_bytes > 0.5 * writer.use.stored_bytes;
  });
}

// The row that fills an array and the one that reads it once, if no other has a use for it.
std::optional<std::pair<Handler, Handler>> writer_and_reader(const std::vector<Handler>& roles) {
  std::vector<Handler> writers;
  double loaded = 0;
  for (const Handler& role : roles) {
    loaded += role.use.loaded_bytes;
    if (role.use.loaded_bytes < 0.05 * role.use.stored_bytes) writers.push_back(role);
  }
  if (writers.empty()) return std::nullopt;
  // Other writers may only clear it.
  const Handler writer = std::ranges::max(
      writers, {}, [](const Handler& role) { return role.use.stored_bytes + loads_beside(role); });
  const Handler reader =
      std::ranges::max(roles, {}, [](const Handler& role) { return role.use.loaded_bytes; });
  const double stored = writer.use.stored_bytes;
  const bool has_rival = std::ranges::any_of(writers, [&](const Handler& other) {
    return other.row != writer.row && other.use.stored_bytes > 0.2 * stored &&
           loads_beside(other) > 0.2 * stored;
  });
  const bool only_sets_up = stored < 2 * *writer.row->object(writer.use).size_bytes &&
                            loads_beside(writer) < 0.5 * stored;
  if (has_rival || only_sets_up || reader.use.loaded_bytes < 0.75 * stored ||
      loaded > 1.4 * stored || writer.use.pattern != Pattern::unit ||
      reader.use.pattern != Pattern::unit || overwrites_neighbours(writer, reader)) {
    return std::nullopt;
  }
  return std::pair(writer, reader);
}

double seconds_spent_on(const Handler& role) {
  const Subject& row = *role.row;
  const double least = row.seconds_to_move() + row.least.core();
  const double asked = bytes_at(role.use, Level::l1) / row.work.bytes.at(Level::l1);
  return least > 0 ? row.seconds *
                         (row.seconds_to_move(role.use) + 0.3 * asked * row.least.core()) / least
                   : 0;
}

}  // namespace

void advise_on_allocations(const std::vector<Subject>& rows, Found& found) {
  if (rows.empty()) return;
  advise_on_arrays(rows, found);
  advise_on_small_blocks(rows, found);
}

void advise_on_temporaries(const std::vector<Subject>& rows, Found& found) {
  std::map<int, std::vector<Handler>> by_object;
  for (const Subject& row : rows) {
    for (const ObjectUse& use : row.uses) {
      if (row.object(use).size_bytes >= smallest_array)
        by_object[use.object].push_back({&row, use});
    }
  }
  std::map<std::pair<const Subject*, const Subject*>, std::map<int, double>> by_pair;
  for (const auto& [object, roles] : by_object) {
    const auto pair = writer_and_reader(roles);
    if (!pair) continue;
    const auto& [writer, reader] = *pair;
    if (bytes_at(reader.use, Level::l3) < 0.5 * reader.use.loaded_bytes) continue;
    by_pair[{writer.row, reader.row}][object] = seconds_spent_on(writer) + seconds_spent_on(reader);
  }
  for (const auto& [pair, seconds] : by_pair) {
    const auto [writer, reader] = pair;
    const std::vector<int> objects = largest_first(seconds);
    const Kernel& next = *reader->judged.kernel;
    const std::string place = next.short_name() + (next.line ? fmt::format(":{}", *next.line) : "");
    Advice advice =
        writer->advice("fuse-temporaries",
                       fmt::format("{} {} written here, and then read just once, by {}.",
                                   names_of(writer->setting.profile, objects),
                                   objects.size() == 1 ? "is" : "are", place),
                       next.kind == KernelKind::line
                           ? "Run both lines on one slice of the arrays at a time, or fuse them "
                             "with Numba or numexpr."
                           : "Fuse the two loops, or run both on one block of the data at a time.",
                       0, *writer->judged.kernel);
    for (const auto& [object, saved] : seconds) advice.saved_seconds += saved;
    advice.object = objects.front();
    advice.kernels.push_back(&next);
    advice.rows.push_back(&next);
    if (advice.saved_seconds >= 0.1 * (writer->seconds + reader->seconds))
      found.push_back(std::move(advice));
  }
}

}  // namespace rafter::analysis
