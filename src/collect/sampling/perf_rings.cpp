#include "collect/sampling/perf_rings.h"

#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "launch/family.h"
#include "launch/placement.h"
#include "launch/process.h"
#include "wire/samples.h"

namespace rafter::collect {
namespace {

using Kind = PerfEvent::Kind;

#ifdef __x86_64__
// rax to rip, then r8 to r15, in the kernel's order; and their DWARF numbers.
constexpr std::uint64_t register_mask = 0xff01ff;
constexpr std::array register_numbers{0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};
#else
// x19 to x30, sp and pc.
constexpr std::uint64_t register_mask = 0x1fff80000;
constexpr std::array register_numbers{19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};
#endif
// A sample's size tells its kind. A tick is longer than either.
constexpr std::size_t fault_sample_bytes = 32;
constexpr std::size_t counter_sample_bytes = 48;
constexpr std::size_t smallest_ring = 32 << 10;
constexpr std::size_t largest_ring = 2 << 20;

// Reads one record, which may wrap around the end of its ring.
class Record {
 public:
  Record(const perf_event_mmap_page& page, std::uint64_t position)
      : ring_(reinterpret_cast<const char*>(&page) + page.data_offset, page.data_size),
        position_(position) {}

  std::string bytes(std::size_t size) {
    std::string text(ring_.substr(position_ % ring_.size(), size));
    text += ring_.substr(0, size - text.size());
    position_ += size;
    return text;
  }
  template <class Field>
  Field next() {
    Field field{};
    std::memcpy(&field, ring_.data() + position_ % ring_.size(), sizeof field);
    position_ += sizeof field;
    return field;
  }
  Record ahead(std::size_t size) const {
    Record copy = *this;
    copy.position_ += size;
    return copy;
  }

 private:
  std::string_view ring_;
  std::uint64_t position_;
};

void read_identity(Record& record, PerfEvent& event) {
  event.process = record.next<int>();
  event.thread = record.next<int>();
  event.time_ns = record.next<std::uint64_t>();
}

void read_sample(Record record, const perf_event_header& header, PerfEvent& event) {
  const auto address = record.next<std::uint64_t>();
  read_identity(record, event);
  event.in_kernel = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
  event.kind = header.size == fault_sample_bytes     ? Kind::faults
               : header.size == counter_sample_bytes ? Kind::counter
                                                     : Kind::tick;
  if (event.kind != Kind::tick) {
    event.registers[symbols::program_counter] = address;
    if (event.kind == Kind::faults) return;
    event.begin = record.next<std::uint64_t>();
    event.size = record.next<std::uint64_t>();
    return;
  }
  if (record.next<std::uint64_t>() == PERF_SAMPLE_REGS_ABI_NONE) return;
  for (const int number : register_numbers) event.registers[number] = record.next<std::uint64_t>();
  if (const auto room = record.next<std::uint64_t>(); room != 0) {
    event.bytes = record.bytes(record.ahead(room).next<std::uint64_t>());
  }
}

// False for a record that is of no interest.
bool read_event(Record record, const perf_event_header& header, PerfEvent& event) {
  if (header.type == PERF_RECORD_SAMPLE) {
    read_sample(record, header, event);
    return true;
  }
  if (header.type == PERF_RECORD_LOST) {
    event.size = record.ahead(8).next<std::uint64_t>();
    event.time_ns = record.ahead(24).next<std::uint64_t>();
    return true;
  }
  constexpr std::size_t identity_bytes = 16;
  const std::size_t body = header.size - sizeof header - identity_bytes;
  Record identity = record.ahead(body);
  read_identity(identity, event);
  switch (header.type) {
    case PERF_RECORD_MMAP:
      event.kind = Kind::mapping;
      record = record.ahead(8);
      for (std::uint64_t* field : {&event.begin, &event.size, &event.offset}) {
        *field = record.next<std::uint64_t>();
      }
      event.bytes = record.bytes(body - 32);
      event.bytes.resize(std::strlen(event.bytes.c_str()));
      return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      event.kind = header.type == PERF_RECORD_FORK ? Kind::fork : Kind::exit;
      for (int* field : {&event.process, &event.parent, &event.thread}) *field = record.next<int>();
      return true;
    case PERF_RECORD_COMM:
      event.kind = Kind::exec;
      return (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
    case PERF_RECORD_SWITCH:
      event.kind =
          (header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0 ? Kind::switch_out : Kind::switch_in;
      event.is_preempted = (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
      return true;
    default:
      return false;
  }
}

}  // namespace

perf_event_attr sampled_event(std::uint32_t type, std::uint64_t config, std::uint64_t period,
                              bool with_kernel) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = type;
  event.config = config;
  event.sample_period = period;
  event.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  event.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
  event.disabled = event.enable_on_exec = event.inherit = event.sample_id_all = 1;
  event.exclude_kernel = with_kernel ? 0 : 1;
  event.exclude_hv = event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  return event;
}

Descriptor open_event(perf_event_attr event, pid_t process, int cpu) {
  return Descriptor(static_cast<int>(
      syscall(SYS_perf_event_open, &event, process, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

RingBudget RingBudget::own() {
  rlimit locked{};
  getrlimit(RLIMIT_MEMLOCK, &locked);
  RingBudget budget{.cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_CONF)),
                    .ranks = launch::own_placement().value_or(launch::Placement()).neighbours,
                    .own_bytes = locked.rlim_cur};
  cpu_set_t mask;
  const bool is_known = sched_getaffinity(0, sizeof mask, &mask) == 0;
  for (int cpu = 0; cpu < budget.cpus; ++cpu) {
    if (!is_known || CPU_ISSET(cpu, &mask)) budget.allowed.push_back(cpu);
  }
  return budget;
}

// An ordinary user may lock 512 KiB a CPU. Half of a rank's share is left for its counters.
std::size_t RingBudget::ring_bytes() const {
  if (ranks == 1) return largest_ring;
  const std::size_t bytes =
      (std::size_t{256} << 10) * cpus / ranks + std::min(own_bytes / 2, 2 * largest_ring);
  return std::clamp(std::bit_floor(bytes / std::max<std::size_t>(allowed.size(), 1)), smallest_ring,
                    largest_ring);
}

bool RingBudget::is_meant_for(int cpu) const {
  return ranks == 1 || std::ranges::binary_search(allowed, cpu);
}

PerfRings::PerfRings(bool sees_kernel, std::size_t ring_bytes)
    : sees_kernel_(sees_kernel), ring_bytes_(ring_bytes) {}

PerfRings::~PerfRings() {
  drainer_ = {};
  for (const Ring& ring : rings_) munmap(ring.page, ring.bytes + getpagesize());
}

std::unique_ptr<PerfRings> PerfRings::open(pid_t process, From from) {
  int error = ESRCH;
  const std::vector<pid_t> threads =
      from == From::now ? launch::threads_of(process) : std::vector{process};
  if (from == From::now) {
    // Each thread needs descriptors for each CPU.
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  const RingBudget budget = RingBudget::own();
  for (const bool sees_kernel : {true, false}) {
    const std::size_t least = std::max(budget.ring_bytes() / 8, smallest_ring);
    for (std::size_t bytes = budget.ring_bytes(); bytes >= least && !threads.empty(); bytes /= 2) {
      perf_event_attr ticks =
          sampled_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, tick_ns, sees_kernel);
      ticks.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
      ticks.sample_regs_user = register_mask;
      ticks.sample_stack_user = std::min(wire::most_stack_bytes, bytes / 16);
      ticks.context_switch = ticks.mmap = ticks.comm = ticks.comm_exec = ticks.task = 1;
      perf_event_attr faults = sampled_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS,
                                             faults_per_event, sees_kernel);
      ticks.disabled = faults.disabled = from == From::next_exec ? 1 : 0;
      std::unique_ptr<PerfRings> rings(new PerfRings(sees_kernel, bytes));
      const auto joins = [&](pid_t thread) { return rings->join(thread, {ticks, faults}); };
      if (rings->attach(threads.front(), ticks, {{faults}}, budget) &&
          std::all_of(threads.begin() + 1, threads.end(), joins))
        return rings;
      error = errno;
    }
  }
  errno = error;
  return nullptr;
}

std::unique_ptr<PerfRings> PerfRings::open(pid_t process, const std::vector<Counter>& counters) {
  std::vector<Counter> followers = counters;
  for (Counter& follower : followers)
    follower.event.sample_type |= PERF_SAMPLE_ID | PERF_SAMPLE_WEIGHT;
  const RingBudget budget = RingBudget::own();
  std::unique_ptr<PerfRings> rings(
      new PerfRings(false, std::min<std::size_t>(128 << 10, budget.ring_bytes())));
  if (rings->attach(process, sampled_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 0, false),
                    followers, budget))
    return rings;
  const int error = errno;
  rings.reset();
  errno = error;
  return nullptr;
}

std::vector<PerfRings::Tally> PerfRings::tallies() {
  drain();
  const std::lock_guard lock(mutex_);
  const auto count_of = [](const Descriptor& event) {
    std::array<std::uint64_t, 2> words{};
    if (read(event.get(), words.data(), sizeof words) != sizeof words) return Tally::Count();
    return Tally::Count{static_cast<double>(words[0]), 1e-9 * static_cast<double>(words[1])};
  };
  std::vector<Tally> tallies;
  for (const Ring& ring : rings_) {
    Tally& tally = tallies.emplace_back(Tally{count_of(ring.leader).seconds});
    for (const auto& [index, event] : ring.followers) tally.counts[index] = count_of(event);
    for (const int index : ring.throttled) tally.counts[index].was_throttled = true;
  }
  return tallies;
}

bool PerfRings::attach(pid_t process, perf_event_attr leader, const std::vector<Counter>& followers,
                       const RingBudget& budget) {
  leader.mmap = leader.comm = leader.comm_exec = leader.task = leader.watermark = 1;
  leader.wakeup_watermark = ring_bytes_ / 3;
  std::vector<pollfd> watched;
  for (int cpu = 0; cpu < budget.cpus; ++cpu) {
    const std::size_t page = getpagesize();
    const std::size_t bytes = budget.is_meant_for(cpu) ? std::max(ring_bytes_, page) : page;
    Descriptor event = open_event(leader, process, cpu);
    if (!event && errno == ENODEV) continue;
    if (!event) return false;
    void* memory = mmap(nullptr, bytes + page, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
    if (memory == MAP_FAILED) return false;
    watched.push_back({event.get(), POLLIN});
    Ring& ring = rings_.emplace_back(
        Ring{cpu, std::move(event), {}, static_cast<perf_event_mmap_page*>(memory), bytes});
    for (int index = 0; index < std::ssize(followers); ++index) {
      const auto& [attributes, cpus] = followers[index];
      if (!cpus.empty() && std::ranges::count(cpus, cpu) == 0) continue;
      const Descriptor& follower = ring.followers[index] = open_event(attributes, process, cpu);
      std::uint64_t id = 0;
      if (!follower || ioctl(follower.get(), PERF_EVENT_IOC_ID, &id) != 0 ||
          ioctl(follower.get(), PERF_EVENT_IOC_SET_OUTPUT, ring.leader.get()) != 0) {
        return false;
      }
      followers_[id] = index;
    }
  }
  drainer_ = std::jthread([this, watched](const std::stop_token& stop) mutable {
    while (!stop.stop_requested()) {
      poll(watched.data(), watched.size(), 15);
      for (pollfd& ring : watched) {
        if ((ring.revents & POLLHUP) != 0) ring.fd = -1;
      }
      drain();
    }
  });
  return !rings_.empty();
}

bool PerfRings::join(pid_t thread, const std::vector<perf_event_attr>& events) {
  for (Ring& ring : rings_) {
    for (const perf_event_attr& attributes : events) {
      Descriptor event = open_event(attributes, thread, ring.cpu);
      if (!event) return errno == ESRCH;
      if (ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, ring.leader.get()) != 0) return false;
      ring.of_other_threads.push_back(std::move(event));
    }
  }
  return true;
}

void PerfRings::drain() {
  const std::lock_guard lock(mutex_);
  for (Ring& ring : rings_) {
    const std::uint64_t head = std::atomic_ref(ring.page->data_head).load();
    for (std::uint64_t position = ring.page->data_tail; position < head;) {
      Record record(*ring.page, position);
      const auto header = record.next<perf_event_header>();
      PerfEvent event{.cpu = ring.cpu};
      if (header.type == PERF_RECORD_THROTTLE) {
        // Its time, and the event's id. What is no follower is the tick, and at least one is lost.
        event.time_ns = record.next<std::uint64_t>();
        event.size = 1;
        const auto follower = followers_.find(record.next<std::uint64_t>());
        if (follower != followers_.end()) ring.throttled.insert(follower->second);
        if (follower == followers_.end()) pending_.push_back(std::move(event));
      } else if (read_event(record, header, event)) {
        if (event.kind == Kind::counter) event.counter = followers_[event.begin];
        pending_.push_back(std::move(event));
      }
      position += header.size;
    }
    std::atomic_ref(ring.page->data_tail).store(head);
  }
}

std::vector<PerfEvent> PerfRings::take(bool last) {
  const auto settled =
      last ? UINT64_MAX : static_cast<std::uint64_t>(1e9 * launch::monotonic_seconds()) - 500'000;
  drain();
  const std::lock_guard lock(mutex_);
  std::ranges::stable_sort(pending_, {}, &PerfEvent::time_ns);
  const auto end = std::ranges::lower_bound(pending_, settled, {}, &PerfEvent::time_ns);
  std::vector<PerfEvent> events(std::move_iterator(pending_.begin()), std::move_iterator{end});
  pending_.erase(pending_.begin(), end);
  return events;
}

}  // namespace rafter::collect
