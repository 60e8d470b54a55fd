#include "collect/python/places.h"

#include <cmath>
#include <cstring>

#include "cachesim/set.h"
#include "collect/bursts/times.h"
#include "collect/bursts/traffic.h"
#include "collect/counting/folding.h"

namespace rafter::collect {
namespace {

// A function has a row under a place if it has such a share of the place, and the second of all.
constexpr double least_share_of_place = 0.01;
constexpr double least_share_of_pass = 2e-4;

std::string text_in(const auto& field) {
  return {field.data(), strnlen(field.data(), field.size())};
}

// Processes merge places each for itself, so a chain of them may go round.
int owner_in(const wire::PythonPlaces& table, std::vector<PythonPlace>& places, int id) {
  constexpr int longest_chain = 100;
  for (int step = 0; step < longest_chain; ++step) {
    int into = 0;
    for (int above = id; above != 0; above = places[above].parent) {
      if (const wire::PlaceId merged = table.all[above].merged_into;
          merged != 0 && merged < places.size())
        into = static_cast<int>(merged);
    }
    if (into == 0) break;
    id = into;
  }
  return id;
}

std::vector<PythonPlace> places_in(const wire::PythonPlaces& table) {
  std::vector<PythonPlace> places(std::min<std::size_t>(table.added + 1, table.all.size()));
  for (std::size_t id = 1; id < places.size(); ++id) {
    const wire::PythonPlace& found = table.all[id];
    const int parent = found.parent < id ? static_cast<int>(found.parent) : 0;
    const PythonPlace& above = places[parent];
    const bool is_line = found.kind == wire::PlaceKind::line;
    places[id] = {.kind = found.kind,
                  .parent = parent,
                  .name = is_line ? above.name : text_in(found.name),
                  .file = parent != 0 ? above.file : text_in(found.file),
                  .line = found.line};
  }
  // An operation stays one, under the owner of its line.
  std::map<std::pair<int, std::string>, int> operations;
  for (int id = 1; id < std::ssize(places); ++id) {
    PythonPlace& place = places[id];
    place.owner = owner_in(table, places, id);
    if (place.kind != wire::PlaceKind::operation) continue;
    place.parent = places[place.parent].owner;
    place.owner = operations.try_emplace({place.parent, place.name}, id).first->second;
  }
  return places;
}

// In executed bytes of code, which need no decoding.
struct Bulk {
  double code = 0;
  double arithmetic = 0;
  double samples = 0;

  void add(const Tally::Block& block) {
    const double bytes =
        static_cast<double>(static_cast<std::int64_t>(block.executions)) * block.text_size;
    code += bytes;
    if (block.has_arithmetic) arithmetic += bytes;
  }
};

class RowChoice {
 public:
  RowChoice(symbols::Catalog& catalog, const Tally& tally, const TimeFacts& times,
            double least_part, double least_code)
      : catalog_(catalog) {
    Bulk all;
    std::map<const symbols::Function*, Bulk> bulks;
    const auto may_have_row = [&](symbols::CodeAddress address) {
      return address != symbols::generated_code && !is_interpreter(catalog[address.module]);
    };
    for (const Tally::Block& block : tally.blocks()) all.add(block);
    if (all.code < least_code && times.by_address.empty()) return;
    // A block that ran only now and then decides nothing, and would take most of the look-ups.
    constexpr std::int64_t fewest_executions = 8;
    for (const Tally::Block& block : tally.blocks()) {
      if (static_cast<std::int64_t>(block.executions) >= fewest_executions &&
          may_have_row(block.start()))
        bulks[function_at(block.start())].add(block);
    }
    for (const auto& [address, time] : times.by_address) {
      all.samples += time.samples;
      if (may_have_row(address)) bulks[function_at(address)].samples += time.samples;
    }
    for (const auto& [function, bulk] : bulks) {
      if (bulk.code > std::max(least_part * all.code, least_code) ||
          bulk.arithmetic > std::max(least_part * all.arithmetic, least_code / 10) ||
          bulk.samples > std::max(least_part * all.samples, 1.0)) {
        chosen_.insert(function);
        modules_.insert(module_of_[function]);
      }
    }
  }

  bool operator()(symbols::CodeAddress address) {
    if (!modules_.contains(address.module)) return false;
    if (address.module != last_module_ || !last_range_.contains(address.offset)) {
      const symbols::Function& function = catalog_[address.module].function_at(address.offset);
      last_module_ = address.module;
      last_range_ = function.range_at(address.offset);
      is_last_chosen_ = chosen_.contains(&function);
    }
    return is_last_chosen_;
  }

 private:
  const symbols::Function* function_at(symbols::CodeAddress address) {
    const symbols::Function* function = &catalog_[address.module].function_at(address.offset);
    module_of_[function] = address.module;
    return function;
  }

  symbols::Catalog& catalog_;
  std::map<const symbols::Function*, symbols::ModuleId> module_of_;
  std::set<const symbols::Function*> chosen_;
  std::set<symbols::ModuleId> modules_;
  symbols::ModuleId last_module_{};
  symbols::Range last_range_;
  bool is_last_chosen_ = false;
};

// The core is modelled with each instruction's traffic in the whole pass. One kernel may serve a
// line whose arrays fit in the cache and another whose arrays do not, and that is then true of
// neither.
bool has_usual_traffic(const CountFacts& counts, const BurstFindings& own,
                       const BurstFindings& all) {
  double asked = 0;
  std::array<double, 3> usual{};
  std::array<double, 3> difference{};
  for (const auto& [address, counted] : counts.by_address) {
    asked += static_cast<double>(counted.loaded_bytes + counted.stored_bytes);
    const Traced* everywhere = counted.is_sum ? nullptr : all.traced_at(address);
    if (everywhere == nullptr) continue;
    const Traced* here = own.traced_at(address);
    const double bytes = cachesim::line_bytes *
                         own.units_at(address).value_or(static_cast<double>(counted.executions));
    for (std::size_t level = 0; level < usual.size(); ++level) {
      const double ratio = everywhere->lines[level] / everywhere->uses;
      usual[level] += bytes * ratio;
      difference[level] +=
          bytes * std::abs(ratio - (here != nullptr ? here->lines[level] / here->uses : 0));
    }
  }
  for (std::size_t level = 0; level < usual.size(); ++level) {
    if (difference[level] > std::max(0.5 * usual[level], 0.1 * asked)) return false;
  }
  return true;
}

// Its accesses may have missed, or not.
Work work_in(const SlightWork& slight, const std::vector<Level>& levels) {
  Work work = no_counts(levels);
  work.instructions = slight.instructions;
  work.branches = slight.branches;
  work.bytes[Level::l1] = slight.bytes;
  for (const Level level : levels) work.estimates[level] = {0, std::max(slight.bytes, 0.0)};
  settle_bytes(work);
  return work;
}

PlaceFacts facts_of_place(int id, const PlaceTally& counted, double least_code,
                          const WholePass& pass) {
  symbols::Catalog& catalog = pass.registry.catalog;
  PlaceTimes sampled = pass.times ? std::move(pass.times->by_place[id]) : PlaceTimes();
  TimeFacts times{.by_address = std::move(sampled.by_address),
                  .rank_seconds = std::move(sampled.rank_seconds)};
  ObjectFacts objects;
  if (pass.objects) objects.by_address = std::move(pass.objects->by_place[id]);
  RowChoice has_row(catalog, counted.tally, times, id != 0 ? least_share_of_place : 0, least_code);
  CountFacts counts = part_of(counted.tally, times.by_address, std::ref(has_row));
  if (pass.bursts != nullptr) estimate_traffic(counted.bursts, counts, nullptr, &objects);
  if (pass.modelling != nullptr &&
      (pass.bursts == nullptr || has_usual_traffic(counts, counted.bursts, *pass.bursts)))
    pass.modelling->annotate(counts);
  if (CallPaths none(catalog, std::nullopt); pass.bursts != nullptr && pass.times)
    estimate_times(counted.bursts, counts, catalog, times, none);
  return {pass.times ? std::optional(std::move(times)) : std::nullopt, std::move(counts),
          std::move(objects.by_address), std::move(sampled.path_seconds),
          work_in(counted.slight, counted.tally.simulated_levels())};
}

void add_ranks_to(ByRank& sum, const ByRank& part) {
  for (const auto& [address, by_rank] : part) {
    for (const auto& [rank, amount] : by_rank) sum[address][rank] += amount;
  }
}

void add_counts_to(CountFacts& sum, const CountFacts& part) {
  sum.generated += part.generated;
  add_ranks_to(sum.rank_flops, part.rank_flops);
  for (const auto& [address, counted] : part.by_address) {
    const auto [entry, added] = sum.by_address.try_emplace(address, counted);
    if (added) continue;
    entry->second += counted;
    entry->second.is_sum = entry->second.is_sum || counted.is_sum;
    entry->second.detail =
        entry->second.is_sum ? Detail::module : std::min(entry->second.detail, counted.detail);
  }
}

void add_place_to(PlaceFacts& sum, const PlaceFacts& part) {
  add_counts_to(*sum.counts, *part.counts);
  sum.slight += part.slight;
  for (const auto& [path, seconds] : part.path_seconds) sum.path_seconds[path] += seconds;
  for (const auto& [address, by_object] : part.touches) {
    for (const auto& [object, touches] : by_object) sum.touches[address][object] += touches;
  }
  if (!sum.times) return;
  for (const auto& [address, time] : part.times->by_address) sum.times->by_address[address] += time;
  add_ranks_to(sum.times->rank_seconds, part.times->rank_seconds);
}

}  // namespace

std::optional<SlightWork> SlightWork::of(const LoggedBlock& block, Tally& tally) {
  const Tally::Block& known = tally.block_of(block);
  bool is_plain = !known.has_arithmetic;
  SlightWork one;
  tally.each_shape(known, [&](std::size_t, const Shape& shape) {
    is_plain = is_plain && shape.cost.unit == isa::Unit::none && shape.integer_operations == 0;
    one.instructions += 1;
    if (shape.flow != isa::Flow::next && shape.flow < isa::Flow::system_call) one.branches += 1;
    one.bytes += static_cast<double>(shape.cost.loaded_bytes.total(1, 0) +
                                     shape.cost.stored_bytes.total(1, 0));
  });
  SlightWork signed_work;
  signed_work.add(one, block.entry.kind == wire::EntryKind::shortfall ? -1 : 1);
  return is_plain ? std::optional(signed_work) : std::nullopt;
}

bool is_interpreter(const symbols::Module& module) {
  return module.name().starts_with("python") || module.name().starts_with("libpython");
}

std::optional<PythonFacts> python_facts(const wire::PythonPlaces& table, PlaceTallies tallies,
                                        const WholePass& pass) {
  if (table.lack_counters) {
    pass.registry.warn({"too-many-python-lines",
                        "The rows are native functions: there was no room to count each line of "
                        "Python in each thread. Use fewer threads, or raise 'ulimit -v'."});
  }
  if (tallies.empty() || table.lack_counters) return std::nullopt;
  PythonFacts facts{places_in(table)};
  Bulk all;
  for (const auto& [id, place] : tallies) {
    for (const Tally::Block& block : place.tally.blocks()) all.add(block);
  }
  while (!tallies.empty()) {
    auto entry = tallies.extract(tallies.begin());
    entry.mapped().bursts.finish();
    PlaceFacts own =
        facts_of_place(entry.key(), entry.mapped(), least_share_of_pass * all.code, pass);
    const int owner = entry.key() < std::ssize(facts.places) ? facts.places[entry.key()].owner : 0;
    if (facts.by_owner.contains(owner)) {
      add_place_to(facts.by_owner[owner], own);
    } else {
      facts.by_owner[owner] = std::move(own);
    }
  }
  return facts;
}

}  // namespace rafter::collect
