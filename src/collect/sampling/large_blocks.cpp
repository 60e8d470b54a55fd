#include "collect/sampling/large_blocks.h"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "collect/places/unwinder.h"

namespace rafter::collect {
namespace {

constexpr std::size_t most_large_blocks = 4096;
constexpr std::uint64_t smallest_part = 512;
constexpr std::uint64_t shortest_pause_ns = 4'000'000;
constexpr std::uint64_t longest_pause_ns = 100'000'000;
constexpr std::uint64_t pause_per_cost = 100;

// The members that all of them go through, as in "model.weights.".
std::size_t common_members(const std::map<std::string, double>& names) {
  const std::string& first = names.begin()->first;
  const auto end = std::ranges::mismatch(first, names.rbegin()->first).in1;
  return std::string(first.begin(), end).rfind('.') + 1;
}

}  // namespace

LargeBlocks::Block* LargeBlocks::Process::block_at(std::uint64_t address) const {
  const auto found = live.upper_bound(address);
  return found != live.end() && found->second->place.begin <= address ? found->second : nullptr;
}

void LargeBlocks::add(const wire::MessageHeader& header, std::string_view data) {
  wire::LargeBlock place{};
  data.remove_prefix(data.copy(reinterpret_cast<char*>(&place), sizeof place));
  if (!data.empty()) files_[place.object] = data;
  if (place.size < wire::smallest_divided_block || blocks_.size() == most_large_blocks) return;
  Process& process = processes_[header.process];
  const std::uint64_t end = place.begin + place.size;
  for (auto other = process.live.upper_bound(place.begin);
       other != process.live.end() && other->second->place.begin < end;)
    other = process.live.erase(other);
  process.live[end] = &blocks_.emplace_back(Block{place});
}

std::vector<symbols::NamedPointer> LargeBlocks::search(const wire::MessageHeader& header,
                                                       std::string_view stack,
                                                       const AddressSpace& space) {
  symbols::Registers innermost;
  std::ranges::copy(header.registers, innermost.begin());
  std::vector<symbols::Registers> registers;
  const CallPath path = unwind(catalog_, space, innermost, stack, header.thread, &registers);
  const auto read = [&](std::uint64_t address) -> std::optional<std::uint64_t> {
    std::uint64_t word = 0;
    const std::uint64_t depth = address - *innermost[symbols::stack_pointer];
    const std::string bytes = depth < stack.size()
                                  ? std::string(stack.substr(depth, sizeof word))
                                  : read_thread_memory(header.thread, address, sizeof word);
    if (bytes.copy(reinterpret_cast<char*>(&word), sizeof word) != sizeof word) return std::nullopt;
    return word;
  };
  const Process& process = processes_[header.process];
  symbols::PointerSearch search(
      read, [&](std::uint64_t value) { return process.block_at(value) != nullptr; });
  // The outer frames have the names that last.
  constexpr std::size_t most_frames = 16;
  for (std::size_t depth = path.frames.size(), left = most_frames; depth-- > 0 && left > 0;) {
    symbols::Module& module = catalog_[path.frames[depth].module];
    if (module.is_library()) continue;
    --left;
    search.search_frame(module, path.frames[depth].offset,
                        *registers[depth][symbols::program_counter] - (depth != 0 ? 1 : 0),
                        registers[depth]);
  }
  return std::move(search.found);
}

void LargeBlocks::divide(int process, Block& block,
                         const std::vector<symbols::NamedPointer>& pointers) {
  std::map<std::uint64_t, Cut> cuts = block.cuts;
  for (const auto& [name, index, value] : pointers) {
    const auto [first, is_new] = block.values.try_emplace({name, index}, value);
    if (first->second != value) block.cursors.insert(name);
    if (is_new || block.cursors.contains(name)) continue;
    Cut& cut = cuts.try_emplace(value, Cut{name}).first->second;
    // The block's own variable comes before that of its first part.
    if (value == block.place.begin && cut.part == 0) cut.pointer = name;
  }
  const auto end_of = [&](auto cut) {
    return ++cut != cuts.end() ? cut->first : block.place.begin + block.place.size;
  };
  std::set<std::string> names;
  for (auto cut = cuts.begin(); cut != cuts.end();) {
    const bool is_kept = cut->second.part != 0 || end_of(cut) - cut->first >= smallest_part;
    if (is_kept) names.insert(cut->second.pointer);
    cut = is_kept ? std::next(cut) : cuts.erase(cut);
  }
  if (names.size() < 2 || parts_.used + cuts.size() - block.cuts.size() > parts_.parts.size())
    return;
  for (auto cut = cuts.begin(); cut != cuts.end(); ++cut) {
    if (cut->second.part != 0) continue;
    parts_.parts[parts_.used] = {process, block.place.object, cut->first, end_of(cut) - cut->first};
    cut->second.part = wire::Parts::first_object + parts_.used++;
  }
  block.cuts = std::move(cuts);
}

void LargeBlocks::look(const wire::MessageHeader& header, std::string_view stack,
                       const AddressSpace& space) {
  const auto known = processes_.find(header.thread);
  if (known == processes_.end() || header.time_ns < known->second.next_look_ns ||
      header.python_bytes != 0)
    return;
  Process& process = known->second;
  const auto start = std::chrono::steady_clock::now();
  std::map<Block*, std::vector<symbols::NamedPointer>> by_block;
  for (symbols::NamedPointer& pointer : search(header, stack, space))
    by_block[process.block_at(pointer.value)].push_back(std::move(pointer));
  for (const auto& [block, pointers] : by_block) divide(header.process, *block, pointers);

  // One slow look may only have read debug information, which is kept.
  const std::uint64_t cost =
      std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  process.pause_ns = std::clamp(process.pause_ns * 5 / 4, shortest_pause_ns, longest_pause_ns);
  process.next_look_ns =
      header.time_ns +
      std::max(process.pause_ns,
               pause_per_cost * std::min(cost, std::exchange(process.last_cost_ns, cost)));
}

void LargeBlocks::describe(ObjectFacts& facts) const {
  std::map<wire::ObjectId, FoundObject*> by_number;
  for (FoundObject& object : facts.objects) {
    if (object.kind != ObjectKind::heap) continue;
    by_number[object.number] = &object;
    if (files_.contains(object.number)) object.mapped_file = files_.at(object.number);
  }
  for (const Block& block : blocks_) {
    // A cursor's part belongs to the one before it.
    std::map<wire::ObjectId, std::string> names;
    std::map<std::string, double> sizes;
    std::string name;
    std::uint64_t start = 0;
    for (const auto& [address, cut] : block.cuts) {
      if (!name.empty()) sizes[name] += static_cast<double>(address - start);
      if (!block.cursors.contains(cut.pointer)) name = cut.pointer;
      names[cut.part] = name;
      start = address;
    }
    if (!name.empty())
      sizes[name] += static_cast<double>(block.place.begin + block.place.size - start);
    const auto whole = by_number.find(block.place.object);
    for (const auto& [number, pointer] : names) {
      if (!by_number.contains(number) || whole == by_number.end()) continue;
      FoundObject& part = *by_number[number];
      part.path = whole->second->path;
      part.mapped_file = whole->second->mapped_file;
      if (sizes.size() < 2 || pointer.empty()) continue;
      part.pointer = pointer.substr(common_members(sizes));
      part.size_bytes = sizes[pointer];
    }
  }
}

}  // namespace rafter::collect
