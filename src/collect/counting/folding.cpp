#include "collect/counting/folding.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "collect/counting/instructions.h"
#include "collect/facts/detail.h"
#include "collect/facts/spinning.h"

namespace rafter::collect {
namespace {

using symbols::CodeAddress;

// Numbers the functions in the order in which they are met.
class Functions {
 public:
  struct Stretch {
    symbols::ModuleId module{};
    symbols::Range range;
    const symbols::Function* function = nullptr;
    std::size_t number = 0;
  };

  explicit Functions(symbols::Catalog& catalog) : catalog_(catalog) {}

  const Stretch& at(CodeAddress address) {
    if (address.module == last_.module && last_.range.contains(address.offset)) return last_;
    symbols::Module& module = catalog_[address.module];
    const symbols::Function& function = module.function_at(address.offset);
    const auto [entry, added] = numbers_.try_emplace(&function, weights_.size());
    if (added) weights_.push_back({.is_of_system = module.belongs_to_system()});
    return last_ = {address.module, function.range_at(address.offset), &function, entry->second};
  }

  Weight& weight_at(CodeAddress address) { return weights_[at(address).number]; }
  const std::vector<Weight>& weights() const { return weights_; }

 private:
  symbols::Catalog& catalog_;
  std::unordered_map<const symbols::Function*, std::size_t> numbers_;
  std::vector<Weight> weights_;
  Stretch last_;
};

// Returns where they fell.
std::vector<CodeAddress> weigh_samples(const CallPaths& paths, const PaceFacts& pace,
                                       Functions& functions) {
  std::vector<CodeAddress> sampled;
  for (const CallPaths::Node& node : paths.nodes()) {
    const AddressTime& time = node.time;
    const double any = node.work + time.samples + time.thread_seconds + time.waiting_seconds +
                       time.blocked_seconds + time.page_faults;
    if (node.address.module == CallPaths::named_module || any <= 0) continue;
    functions.weight_at(node.address).add(time);
    sampled.push_back(node.address);
  }
  for (const auto& [address, seconds] : pace) {
    functions.weight_at(address).paced_seconds += seconds.running + seconds.simulating;
    sampled.push_back(address);
  }
  return sampled;
}

bool are_of_one_kind(const InstructionCounts& one, const InstructionCounts& other) {
  return one.load_bits == other.load_bits && one.store_bits == other.store_bits &&
         one.place == other.place && (one.loaded_bytes == 0) == (other.loaded_bytes == 0) &&
         (one.stored_bytes == 0) == (other.stored_bytes == 0);
}

bool is_never_summed(const CountedInstruction& instruction) {
  const InstructionCounts& counts = instruction.counts;
  return instruction.is_traced || counts.flops != 0 || counts.streams || counts.unknown;
}

// Whether it is hot, or tells how often the function was called: that is the executions of its
// entries, less the jumps back to them.
bool tells_of_row(const CountedInstruction& instruction, const symbols::Function& function) {
  const InstructionCounts& counts = instruction.counts;
  return (counts.executions >= fewest_hot_executions &&
          (instruction.begins_block || counts.place == InstructionCounts::Place::fixed)) ||
         std::ranges::any_of(function.entries, [&](std::uint64_t entry) {
           return entry == instruction.address.offset || entry == instruction.target;
         });
}

// Takes instructions in ascending order.
class Folder {
 public:
  Folder(const Tally& tally, const Instructions& instructions)
      : facts{.generated = instructions.generated_work(),
              .simulated_levels = tally.simulated_levels(),
              .rank_flops = tally.rank_flops()} {}

  InstructionCounts& keep(const CountedInstruction& instruction, Detail detail) {
    InstructionCounts& kept =
        facts.by_address
            .emplace_hint(facts.by_address.end(), instruction.address, instruction.counts)
            ->second;
    kept.detail = detail;
    return kept;
  }

  // With others that were given the same detail and the same `start`.
  void fold(const CountedInstruction& instruction, Detail detail, std::uint64_t start = 0) {
    Sums& sums = detail == Detail::module ? of_module_ : of_function_;
    const CodeAddress owner{instruction.address.module, start};
    if (std::exchange(sums.owner, owner) != owner) sums.by_kind.clear();
    for (InstructionCounts* sum : sums.by_kind) {
      if (!are_of_one_kind(*sum, instruction.counts)) continue;
      *sum += instruction.counts;
      return;
    }
    sums.by_kind.emplace_back(&keep(instruction, detail))->is_sum = true;
  }

  CountFacts facts;

 private:
  struct Sums {
    CodeAddress owner;
    std::vector<InstructionCounts*> by_kind;
  };
  Sums of_function_;
  Sums of_module_;
};

}  // namespace

CountFacts facts_of(const Tally& tally, symbols::Catalog& catalog, const CallPaths& paths,
                    const PaceFacts& pace) {
  catalog.release_pages();
  for (const CodeAddress target : tally.call_targets())
    catalog[target.module].add_call_target(target.offset);
  const Instructions instructions(tally);
  Functions functions(catalog);
  std::vector<CodeAddress> apart = weigh_samples(paths, pace, functions);
  instructions.each([&](const CountedInstruction& instruction) {
    const CodeAddress address = instruction.address;
    Weight& weight = functions.weight_at(address);
    if (instruction.calls_system) weight.calls_system = true;
    if (!spins(catalog[address.module], address.offset, instruction.counts)) {
      weight.add(instruction.counts);
    } else if (!catalog[address.module].is_of_mpi()) {
      apart.push_back(address);
    }
  });
  catalog.release_pages();
  std::ranges::sort(apart);
  const std::vector<Detail> details = choose_details(functions.weights());

  Folder folder(tally, instructions);
  auto next_apart = apart.begin();
  instructions.each([&](const CountedInstruction& instruction) {
    while (next_apart != apart.end() && *next_apart < instruction.address) ++next_apart;
    const Functions::Stretch& stretch = functions.at(instruction.address);
    const Detail detail = details[stretch.number];
    if (detail == Detail::loops || is_never_summed(instruction) ||
        (next_apart != apart.end() && *next_apart == instruction.address) ||
        (detail == Detail::function && tells_of_row(instruction, *stretch.function))) {
      folder.keep(instruction, detail);
    } else {
      folder.fold(instruction, detail, detail == Detail::function ? stretch.range.begin : 0);
    }
  });
  return std::move(folder.facts);
}

CountFacts part_of(const Tally& tally, const std::map<CodeAddress, AddressTime>& sampled,
                   const std::function<bool(CodeAddress)>& has_row) {
  const Instructions instructions(tally);
  Folder folder(tally, instructions);
  auto next_sampled = sampled.begin();
  instructions.each([&](const CountedInstruction& instruction) {
    const CodeAddress address = instruction.address;
    while (next_sampled != sampled.end() && next_sampled->first < address) ++next_sampled;
    if (has_row(address)) {
      folder.keep(instruction, Detail::loops);
    } else if (is_never_summed(instruction) || instruction.counts.executions >= fewest_spins ||
               (next_sampled != sampled.end() && next_sampled->first == address)) {
      folder.keep(instruction, Detail::module);
    } else {
      folder.fold(instruction, Detail::module);
    }
  });
  return std::move(folder.facts);
}

CountFacts sum_of(const Tally& tally) {
  return part_of(tally, {}, [](CodeAddress) { return false; });
}

}  // namespace rafter::collect
