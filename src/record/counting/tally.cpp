#include "record/counting/tally.h"

#include "cachesim/set.h"
#include "symbols/catalog.h"

namespace rafter::record {
namespace {

InstructionClass class_of(const isa::Cost& cost) {
  // In the order of isa's enumerations.
  constexpr std::array operations{Operation::add, Operation::add,    Operation::multiply,
                                  Operation::fma, Operation::divide, Operation::square_root,
                                  Operation::dot, Operation::tile};
  constexpr std::array precisions{Precision::fp64, Precision::fp32, Precision::fp16,
                                  Precision::bf16, Precision::x87,  Precision::int8};
  return {operations.at(static_cast<std::size_t>(cost.operation)),
          precisions.at(static_cast<std::size_t>(cost.precision)), cost.vector_bits};
}

void charge(InstructionCounts& counts, const isa::Cost& cost, std::uint64_t executions,
            std::uint64_t units) {
  const std::uint64_t stored = cost.stored_bytes.total(executions, units);
  counts.executions += executions;
  counts.flops += cost.flops.total(executions, units);
  counts.loaded_bytes += cost.loaded_bytes.total(executions, units);
  counts.stored_bytes += stored;
  if (!counts.streams) return;
  for (double& moved : counts.moved_bytes)
    moved += static_cast<double>(static_cast<std::int64_t>(stored));
}

InstructionCounts::Place place_of(const isa::Instruction& instruction) {
  using Place = InstructionCounts::Place;
  for (const ZydisDecodedOperand& operand : instruction.operands()) {
    if (!isa::moves_data(instruction, operand)) continue;
    if (operand.mem.base == ZYDIS_REGISTER_RSP) return Place::stack;
    if (operand.mem.base == ZYDIS_REGISTER_RIP || operand.mem.segment == ZYDIS_REGISTER_FS ||
        (operand.mem.base == ZYDIS_REGISTER_NONE && operand.mem.index == ZYDIS_REGISTER_NONE)) {
      return Place::fixed;
    }
  }
  return Place::computed;
}

// A thread that was killed, or a snapshot, can leave a correction without what it corrects.
bool ran(const InstructionCounts& counts) {
  return static_cast<std::int64_t>(counts.executions) > 0;
}

}  // namespace

Tally::KnownBlock& Tally::known(const LoggedBlock& block) {
  const symbols::CodeAddress start = symbols::Catalog::address(block.module, block.entry.offset);
  const bool is_generated = start == symbols::generated_code;
  std::string key(block.text.begin(), block.text.end());
  key.append(reinterpret_cast<const char*>(&start.module), sizeof start.module);
  key.append(reinterpret_cast<const char*>(&start.offset), sizeof start.offset);
  const auto [entry, added] = blocks_.try_emplace(std::move(key));
  isa::Instruction instruction;
  for (std::size_t at = 0; added && at < block.text.size();) {
    const std::span<const std::uint8_t> rest = block.text.subspan(at);
    const bool is_known = isa::decode(rest, instruction);
    const std::size_t length =
        is_known ? instruction.info.length
                 : isa::outline_vector_instruction(rest).value_or(isa::Outline{1}).length;
    Decoded& decoded =
        entry->second.instructions.emplace_back(Decoded{static_cast<std::uint16_t>(at)});
    decoded.counts = is_generated ? &generated_[{rest.begin(), rest.first(length).end()}]
                                  : &by_address_[{start.module, start.offset + at}];
    decoded.address = is_generated ? start : symbols::CodeAddress{start.module, start.offset + at};
    decoded.counts->unknown = !is_known;
    if (is_known) {
      decoded.flow = instruction.flow();
      decoded.counts->place = place_of(instruction);
      decoded.counts->streams = isa::is_streaming_store(instruction);
      decoded.cost = isa::cost_of(instruction);
      decoded.counts->load_bits = decoded.cost.load_bits;
      decoded.counts->store_bits = decoded.cost.store_bits;
      if (decoded.cost.operation != isa::Operation::none)
        decoded.counts->arithmetic = class_of(decoded.cost);
      if (decoded.flow == isa::Flow::call && !is_generated) {
        call_targets_.insert({start.module, instruction.target(start.offset + at)});
      }
      if (instruction.mnemonic() == ZYDIS_MNEMONIC_RDTSC ||
          instruction.mnemonic() == ZYDIS_MNEMONIC_RDTSCP) {
        clock_readers_.insert(start.module);
      }
    }
    at += length;
  }
  return entry->second;
}

void Tally::add(const LoggedBlock& block, const wire::Bank& bank, int sign) {
  const auto count = [&](wire::CounterId id) -> std::uint64_t { return bank.count(id) * sign; };
  const bool is_shortfall = block.entry.kind == wire::EntryKind::shortfall;
  const std::uint64_t executions =
      is_shortfall ? -count(block.entry.counter) : count(block.entry.counter);
  if (executions == 0) return;
  KnownBlock& decoded = known(block);
  if (std::exchange(decoded.process, process_) != process_) {
    decoded.threads.reset();
    decoded.by_thread.clear();
  }
  const std::uint64_t busiest_before = decoded.busiest;
  if (static_cast<std::int64_t>(executions) >= 256) {
    decoded.busiest = std::max(decoded.busiest, decoded.by_thread[bank.thread] += executions);
  }
  if (auto seen = decoded.threads[bank.thread % decoded.threads.size()];
      !seen && !is_shortfall && sign > 0) {
    seen = true;
    ++decoded.all_threads;
  }

  auto note = block.notes.begin();
  for (const Decoded& instruction : decoded.instructions) {
    InstructionCounts& counts = *instruction.counts;
    std::uint64_t units = 0;
    for (; note != block.notes.end() && note->at == instruction.at; ++note) {
      if (note->kind == wire::Note::Kind::units) units = count(note->counter);
      const bool writes = note->kind == wire::Note::Kind::written_traffic;
      for (std::size_t level = 0; (writes || note->kind == wire::Note::Kind::traffic) && level < 3;
           ++level) {
        const auto lines =
            static_cast<double>(static_cast<std::int64_t>(count(note->counter + level)));
        counts.moved_bytes[level] += cachesim::line_bytes * lines;
        const bool is_load = instruction.cost.load_bits != 0 &&
                             (!writes || instruction.cost.unit != isa::Unit::repetition);
        if (is_load) counts.load_misses[level] += writes ? lines / 2 : lines;
      }
    }
    counts.busiest_executions += decoded.busiest - busiest_before;
    if (decoded.busiest != busiest_before) counts.busiest_thread = bank.thread;
    const std::uint64_t flops_before = counts.flops;
    charge(counts, instruction.cost, executions, units);
    if (rank_ >= 0 && counts.flops != flops_before &&
        instruction.cost.precision != isa::Precision::int8) {
      rank_flops_[instruction.address][rank_] +=
          static_cast<double>(static_cast<std::int64_t>(counts.flops - flops_before));
    }
    counts.threads = std::max(counts.threads, decoded.all_threads);
    if (instruction.flow == isa::Flow::branch || instruction.flow == isa::Flow::jump ||
        instruction.flow == isa::Flow::call) {
      counts.taken += executions - (block.entry.not_taken != 0 ? count(block.entry.not_taken) : 0);
    }
  }
}

CountFacts Tally::facts() const {
  CountFacts facts{.generated = no_counts(levels_),
                   .call_targets = {call_targets_.begin(), call_targets_.end()},
                   .simulated_levels = levels_,
                   .rank_flops = rank_flops_};
  for (const auto& [address, counts] : by_address_) {
    if (!ran(counts)) continue;
    std::uint64_t& taken =
        facts.by_address.emplace_hint(facts.by_address.end(), address, counts)->second.taken;
    taken = std::clamp<std::int64_t>(static_cast<std::int64_t>(taken), 0,
                                     static_cast<std::int64_t>(counts.executions));
  }
  for (const auto& [bytes, counts] : generated_) {
    if (ran(counts)) add_to(facts.generated, counts);
  }
  return facts;
}

}  // namespace rafter::record
