#include "collect/facts/facts.h"

#include <algorithm>

#include "coresim/simulator.h"

namespace rafter::collect {

AddressTime& operator+=(AddressTime& sum, const AddressTime& part) {
  for (const auto figure :
       {&AddressTime::seconds, &AddressTime::thread_seconds, &AddressTime::system_seconds,
        &AddressTime::waiting_seconds, &AddressTime::blocked_seconds, &AddressTime::page_faults,
        &AddressTime::samples, &AddressTime::doubtful_seconds}) {
    sum.*figure += part.*figure;
  }
  return sum;
}

InstructionCounts& operator+=(InstructionCounts& sum, const InstructionCounts& part) {
  if (part.busiest_executions > sum.busiest_executions) sum.busiest_thread = part.busiest_thread;
  for (const auto figure :
       {&InstructionCounts::executions, &InstructionCounts::taken, &InstructionCounts::flops,
        &InstructionCounts::integer_operations, &InstructionCounts::branches,
        &InstructionCounts::loaded_bytes, &InstructionCounts::stored_bytes,
        &InstructionCounts::busiest_executions}) {
    sum.*figure += part.*figure;
  }
  for (std::size_t level = 0; level < sum.moved_bytes.size(); ++level) {
    sum.moved_bytes[level] += part.moved_bytes[level];
    sum.load_misses[level] += part.load_misses[level];
    sum.moved_error[level] += part.moved_error[level];
  }
  sum.doubtful_seconds += part.doubtful_seconds;
  sum.threads = std::max(sum.threads, part.threads);
  return sum;
}

void add_to(Work& work, const AddressTime& time) {
  work += {.seconds = time.seconds,
           .thread_seconds = time.thread_seconds,
           .system_seconds = time.system_seconds,
           .waiting_seconds = time.waiting_seconds,
           .blocked_seconds = time.blocked_seconds,
           .page_faults = time.page_faults,
           .samples = time.samples,
           .method = {.seconds = Method::sampled}};
  if (time.doubtful_seconds > 0) add_known(work.doubtful_seconds, time.doubtful_seconds);
}

Work no_counts(const std::vector<Level>& simulated_levels) {
  Work work{.instructions = 0,
            .busiest_instructions = 0,
            .loads = 0,
            .branches = 0,
            .integer_operations = 0,
            .bytes = {{Level::l1, 0}}};
  work.flops.emplace();
  work.method = {.flops = Method::counted, .bytes = {{Level::l1, Method::counted}}};
  for (const Level level : simulated_levels) {
    work.indirect_bytes = work.l1_misses = work.l2_misses = work.l3_misses = work.bytes[level] = 0;
    work.method.bytes[level] = Method::simulated;
  }
  return work;
}

void add_to(Work& work, const InstructionCounts& counts) {
  const auto executions = static_cast<double>(counts.executions);
  const auto add_class = [&](InstructionClass kind, std::uint64_t amount) {
    ClassWork& done = work.mix[kind];
    done.instructions += executions;
    done.amount += static_cast<double>(amount);
  };
  *work.instructions += executions;
  *work.branches += static_cast<double>(counts.branches);
  *work.integer_operations += static_cast<double>(counts.integer_operations);
  if (counts.finding != nullptr)
    (work.modelled ? *work.modelled : work.modelled.emplace())
        .add(counts.finding->modelled, executions);
  *work.busiest_instructions += static_cast<double>(counts.busiest_executions);
  if (counts.load_bits != 0) *work.loads += loads_in(counts.loaded_bytes, counts.load_bits);
  if (work.l1_misses) {
    *work.l1_misses += counts.load_misses[0];
    *work.l2_misses += counts.load_misses[1];
    *work.l3_misses += counts.load_misses[2];
  }
  if (counts.arithmetic && counts.flops != 0) {
    (*work.flops)[counts.arithmetic->precision] += static_cast<double>(counts.flops);
    add_class(*counts.arithmetic, counts.flops);
  }
  if (counts.loaded_bytes != 0) {
    add_class({Operation::load, Precision::any, counts.load_bits}, counts.loaded_bytes);
  }
  if (counts.stored_bytes != 0) {
    add_class({Operation::store, Precision::any, counts.store_bits}, counts.stored_bytes);
  }
  if (counts.doubtful_seconds > 0) add_known(work.doubtful_seconds, counts.doubtful_seconds);
  if (counts.loaded_bytes + counts.stored_bytes == 0) return;
  work.bytes[Level::l1] += static_cast<double>(counts.loaded_bytes + counts.stored_bytes);
  for (std::size_t index = 0; work.l1_misses && index < levels_beyond_l1.size(); ++index) {
    const Level level = levels_beyond_l1[index];
    auto estimate = work.estimates.find(level);
    if (estimate == work.estimates.end() && counts.moved_error[index] > 0)
      estimate = work.estimates.emplace(level, Estimate{work.bytes[level]}).first;
    if (estimate == work.estimates.end()) {
      work.bytes[level] += counts.moved_bytes[index];
    } else {
      estimate->second.bytes += counts.moved_bytes[index];
      estimate->second.error += counts.moved_error[index];
    }
  }
  settle_bytes(work);
}

}  // namespace rafter::collect
