#include "collect/sampling/perf_sampler.h"

#include <cmath>

namespace rafter::collect {
namespace {

using Kind = PerfEvent::Kind;

double seconds_of(std::uint64_t nanoseconds) { return 1e-9 * static_cast<double>(nanoseconds); }
const double tick_seconds = seconds_of(PerfRings::tick_ns);

Sample sample_at(const PerfEvent& event) {
  return {.process = event.process, .thread = event.thread, .time = seconds_of(event.time_ns)};
}

}  // namespace

void PerfSampler::collect(bool last) {
  for (const PerfEvent& event : rings_->take(last)) handle(event);
  if (last) rings_.reset();
}

const AddressSpace* PerfSampler::space_of(int process) { return images_.find(process); }

void PerfSampler::handle(const PerfEvent& event) {
  images_.follow(event);
  switch (event.kind) {
    case Kind::tick:
      return on_tick(event);
    case Kind::exit:
      return on_exit(event);
    case Kind::faults: {
      Thread& thread = threads_[event.thread];
      const auto at = images_[event.process].locate(*event.registers[symbols::program_counter]);
      if (thread.faulted_at && at != thread.faulted_at) book_faults(event, thread, 0);
      thread.faults += PerfRings::faults_per_event;
      thread.faulted_at = at;
      return;
    }
    case Kind::fork:
      if (event.process != event.parent) ledger_.ranks().note_fork(event.parent, event.process);
      return;
    case Kind::mapping:
    case Kind::counter:
      return;
    case Kind::exec:
      if (Thread& thread = threads_[event.thread]; thread.faulted_at) book_faults(event, thread, 0);
      ledger_.ranks().forget(event.process);
      if (auto& since = threads_[event.thread].cpus[event.cpu].running_since; !since) {
        since = event.time_ns;
      }
      return;
    case Kind::switch_in:
      if (const auto since = std::exchange(threads_[event.thread].preempted_at, {}))
        ledger_.note_queued(event.thread, seconds_of(*since), seconds_of(event.time_ns));
      threads_[event.thread].cpus[event.cpu].running_since = event.time_ns;
      return;
    case Kind::switch_out:
      if (const auto thread = threads_.find(event.thread); thread != threads_.end()) {
        Residence& here = thread->second.cpus[event.cpu];
        here.unsampled_ns += event.time_ns - here.running_since.value_or(event.time_ns);
        here.running_since.reset();
        if (event.is_preempted) thread->second.preempted_at = event.time_ns;
      }
      return;
    case Kind::lost:
      dropped_ += event.size;
      for (auto& [id, thread] : threads_) thread.cpus.erase(event.cpu);
      return;
  }
}

// A fault's event has no stack, so it borrows the callers of the last tick in its function.
void PerfSampler::book_faults(const PerfEvent& event, Thread& thread, double system_seconds) {
  const symbols::CodeAddress at = *thread.faulted_at;
  CallPath path = last_paths_[&catalog_[at.module].function_at(at.offset)];
  path.frames.resize(std::max<std::size_t>(path.frames.size(), 1));
  path.frames.front() = at;
  Sample sample = sample_at(event);
  sample.time -= system_seconds > 0 ? tick_seconds : 0;
  sample.cpu_seconds = sample.system_seconds = system_seconds;
  sample.samples = std::round(system_seconds / tick_seconds);
  sample.page_faults = std::exchange(thread.faults, 0);
  thread.faulted_at.reset();
  ledger_.add(sample, paths_.place(path));
}

void PerfSampler::on_tick(const PerfEvent& event) {
  Thread& thread = threads_[event.thread];
  Residence& here = thread.cpus[event.cpu];
  Sample sample = sample_at(event);
  sample.cpu_seconds = seconds_of(std::exchange(here.unsampled_ns, 0) + event.time_ns -
                                  here.running_since.value_or(event.time_ns - PerfRings::tick_ns));
  here.running_since = event.time_ns;

  CallPath path;
  if (event.registers[symbols::program_counter]) {
    path = unwind(catalog_, images_[event.process], event.registers, event.bytes, event.thread);
  }
  if (path.complete) {
    const symbols::CodeAddress leaf = path.frames.front();
    last_paths_[&catalog_[leaf.module].function_at(leaf.offset)] = path;
  }
  // Skipped ticks found the thread in the kernel: on behalf of the faulting code, if there was any.
  const double skipped = std::max(0.0, std::round(sample.cpu_seconds / tick_seconds) - 1);
  const double unseen = rings_->sees_kernel() ? 0 : skipped * tick_seconds;
  if (thread.faulted_at) {
    book_faults(event, thread, unseen);
    sample.cpu_seconds -= unseen;
  } else {
    sample.system_seconds = unseen;
  }
  if (event.in_kernel) sample.system_seconds = sample.cpu_seconds;
  sample.page_faults = std::exchange(thread.faults, 0);
  ledger_.add(sample, paths_.place(path));
}

void PerfSampler::on_exit(const PerfEvent& event) {
  Thread& thread = threads_[event.thread];
  if (thread.faulted_at) book_faults(event, thread, 0);
  Sample sample = sample_at(event);
  sample.page_faults = thread.faults;
  for (const auto& [cpu, residence] : thread.cpus) {
    const double seconds = seconds_of(residence.unsampled_ns + event.time_ns -
                                      residence.running_since.value_or(event.time_ns));
    sample.cpu_seconds += seconds;
    sample.system_seconds += std::floor(seconds / tick_seconds) * tick_seconds;
  }
  ledger_.end_thread(sample);
  threads_.erase(event.thread);
}

}  // namespace rafter::collect
