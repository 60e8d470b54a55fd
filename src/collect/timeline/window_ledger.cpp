#include "collect/timeline/window_ledger.h"

#include <algorithm>
#include <cstring>

#include "collect/facts/clock.h"
#include "collect/timeline/burst_windows.h"

namespace rafter::collect {
namespace {

constexpr std::size_t most_windows = 8000;
constexpr std::size_t most_increments = 2'000'000;
constexpr std::size_t most_lanes = 512;  // the last takes every further thread
constexpr std::size_t most_blocks = 128;

void keep_busiest(std::map<symbols::CodeAddress, double>& blocks) {
  if (blocks.size() <= most_blocks) return;
  std::vector<std::pair<symbols::CodeAddress, double>> all(blocks.begin(), blocks.end());
  std::ranges::nth_element(all, all.begin() + most_blocks, std::greater(),
                           &std::pair<symbols::CodeAddress, double>::second);
  blocks = {all.begin(), all.begin() + most_blocks};
}

}  // namespace

WindowLedger::Lane& WindowLedger::lane_of(const wire::MessageHeader& header) {
  const std::size_t index =
      by_thread_
          .try_emplace({header.process, header.thread}, std::min(lanes_.size(), most_lanes - 1))
          .first->second;
  if (index == lanes_.size()) lanes_.emplace_back();
  Lane& lane = lanes_[index];
  if (lane.last.thread != header.thread) lane.last = {.thread = header.thread};
  return lane;
}

void WindowLedger::add_tick(const wire::MessageHeader& header, bool spinning) {
  Lane& lane = lane_of(header);
  lane.latest = header;
  if (header.kind == wire::MessageKind::clocked_time || header.is_tracing) return;
  ++lane.ticks;
  if (header.kind == wire::MessageKind::own_time) ++lane.own_ticks;
  if (spinning) ++lane.spinning_ticks;
}

void WindowLedger::add_counts(const wire::MessageHeader& header, std::string_view increments) {
  BankState& bank = banks_[header.work];
  if (bank.is_read) return;
  Lane& lane = lane_of(header);
  bank.lane = &lane - lanes_.data();
  Increments& pending = lane.next.by_bank[header.work];
  for (wire::Increment each{}; increments.size() >= sizeof each;
       increments.remove_prefix(sizeof each)) {
    std::memcpy(&each, increments.data(), sizeof each);
    pending.emplace_back(each.counter, each.amount);
    bank.reported[each.counter] += each.amount;
    ++increments_;
  }
}

void WindowLedger::merge(Open& into, Open&& more) {
  into.window.start = std::min(into.window.start, more.window.start);
  into.window.end = std::max(into.window.end, more.window.end);
  into.window.work += more.window.work;
  into.window.traced_instructions += more.window.traced_instructions;
  for (const auto& [block, count] : more.window.instructions)
    into.window.instructions[block] += count;
  keep_busiest(into.window.instructions);
  for (const auto& [region, count] : more.window.by_region) into.window.by_region[region] += count;
  for (const auto& [place, count] : more.window.by_place) into.window.by_place[place] += count;
  for (auto& [bank, increments] : more.by_bank) {
    Increments& sums = into.by_bank[bank];
    increments.insert(increments.end(), sums.begin(), sums.end());
    std::ranges::stable_sort(increments, {}, &Increments::value_type::first);
    sums.clear();
    for (const auto& [counter, amount] : increments) {
      if (sums.empty() || sums.back().first != counter) sums.emplace_back(counter, 0);
      sums.back().second += amount;
    }
    sums.shrink_to_fit();
  }
}

void WindowLedger::close(Lane& lane, const wire::MessageHeader& clocks) {
  CountedWindow& window = lane.next.window;
  const double cpu = seconds_between(lane.last.cpu_ns, clocks.cpu_ns);
  const double own =
      std::max(0.0, cpu - seconds_between(lane.last.overhead_ns, clocks.overhead_ns) -
                        seconds_between(lane.last.traced_ns, clocks.traced_ns));
  window.end = 1e-9 * static_cast<double>(clocks.time_ns);
  window.start =
      lane.last.time_ns != 0 ? 1e-9 * static_cast<double>(lane.last.time_ns) : window.end - cpu;
  Work& work = window.work;
  work.waiting_seconds = lane.ticks > 0 ? own * lane.spinning_ticks / lane.ticks : 0;
  work.seconds = work.thread_seconds =
      own * (1 - (lane.spinning_ticks + lane.own_ticks) / std::max(lane.ticks, 1.0));
  work.system_seconds =
      std::min(*work.seconds, seconds_between(lane.last.system_ns, clocks.system_ns));
  work.blocked_seconds = std::max(0.0, window.end - window.start - cpu);
  work.page_faults =
      static_cast<double>(clocks.page_faults - std::min(clocks.page_faults, lane.last.page_faults));
  work.method.seconds = Method::sampled;
  lane.last = clocks;
  lane.ticks = lane.spinning_ticks = lane.own_ticks = 0;
  if (!lane.windows.empty() &&
      lane.windows.back().window.end - lane.windows.back().window.start < least_span_) {
    merge(lane.windows.back(), std::exchange(lane.next, {}));
  } else {
    lane.windows.push_back(std::exchange(lane.next, {}));
    ++windows_;
  }
}

void WindowLedger::end_window(const wire::MessageHeader& header) {
  close(lane_of(header), header);
  if (windows_ > most_windows || increments_ > most_increments) shrink();
}

void WindowLedger::pass_over(const wire::MessageHeader& header) {
  Lane& lane = lane_of(header);
  lane.last = lane.latest = header;
  lane.ticks = lane.spinning_ticks = lane.own_ticks = 0;
}

void WindowLedger::shrink() {
  for (const std::size_t before = windows_; true;) {
    windows_ = increments_ = 0;
    for (const Lane& lane : lanes_) {
      windows_ += lane.windows.size();
      for (const Open& open : lane.windows) {
        for (const auto& [bank, increments] : open.by_bank) increments_ += increments.size();
      }
    }
    if (windows_ != before ||
        (4 * windows_ < 3 * most_windows && 4 * increments_ < 3 * most_increments) ||
        windows_ <= lanes_.size())
      return;
    least_span_ = 0.8 * (interval_ *= 2);
    for (Lane& lane : lanes_) {
      std::vector<Open> merged;
      for (Open& open : lane.windows) {
        const bool joins =
            !merged.empty() && merged.back().window.end - merged.back().window.start < least_span_;
        joins ? merge(merged.back(), std::move(open)) : merged.push_back(std::move(open));
      }
      lane.windows = std::move(merged);
    }
  }
}

void WindowLedger::add_bank(const wire::Bank& bank, int region, const UsedPages& used) {
  used_[&bank] = used;
  reading_.push_back(&bank);
  banks_[bank.self].region = region;
}

// Of a bank that was never reported: that of its thread in another region, or else a new one, as
// the thread was killed before its first report.
std::size_t WindowLedger::lane_for(const wire::Bank& bank) {
  for (const wire::Bank* other : reading_) {
    if (const auto lane = banks_[other->self].lane; lane && other->thread == bank.thread)
      return *lane;
  }
  if (lanes_.size() < most_lanes) lanes_.emplace_back();
  return lanes_.size() - 1;
}

void WindowLedger::add_entry(const LoggedBlock& block, Tally& tally) { meters_.add(block, tally); }

void WindowLedger::end_process(const BurstFindings* bursts) {
  meters_.finish(catalog_, traffic_, bursts);
  const std::vector<wire::CounterId> counters = meters_.counters();
  for (const wire::Bank* bank : reading_) {
    BankState& state = banks_[bank->self];
    if (!state.lane) state.lane = lane_for(*bank);
    Lane& lane = lanes_[*state.lane];
    if (lane.latest.time_ns > lane.last.time_ns) close(lane, lane.latest);
    if (lane.windows.empty())
      lane.windows.push_back(
          {{.start = launch::monotonic_seconds(), .end = launch::monotonic_seconds()}});
    if (!lane.next.by_bank.empty()) {
      lane.next.window = {.start = lane.windows.back().window.start};
      merge(lane.windows.back(), std::exchange(lane.next, {}));
    }
    for (const UsedPages& used = used_[bank]; const wire::CounterId counter : counters) {
      if (!used.hold(counter)) continue;
      const auto reported = state.reported.find(counter);
      const auto rest = static_cast<std::int64_t>(
          bank->count(counter) - (reported != state.reported.end() ? reported->second : 0));
      if (rest != 0) lane.windows.back().by_bank[bank->self].emplace_back(counter, rest);
    }
    state = {.lane = state.lane, .is_read = true, .region = state.region};
  }
  // Threads take over each other's banks, so any lane may have a part of one.
  for (Lane& lane : lanes_) {
    for (Open& open : lane.windows) {
      for (std::size_t index = 0; index < reading_.size() && !open.by_bank.empty(); ++index) {
        const auto increments = open.by_bank.extract(reading_[index]->self);
        if (!increments) continue;
        const double before = open.window.work.instructions.value_or(0);
        open.window.traced_instructions += meters_.read(increments.mapped(), open.window.work,
                                                        open.window.instructions, most_blocks);
        keep_busiest(open.window.instructions);
        const double added = open.window.work.instructions.value_or(0) - before;
        if (const int region = banks_[increments.key()].region; region != 0)
          open.window.by_region[region] += added;
        if (const auto place = static_cast<int>(reading_[index]->place); place != 0)
          open.window.by_place[place] += added;
      }
    }
  }
  reading_.clear();
  used_.clear();
  meters_ = {};
}

void WindowLedger::restart() {
  for (Lane& lane : lanes_) {
    lane.windows.clear();
    lane.next = {};
  }
  banks_.clear();
  windows_ = increments_ = 0;
}

std::vector<CountedWindow> WindowLedger::finish(const launch::Ending& ending) {
  std::erase_if(lanes_, [](const Lane& lane) {
    return std::ranges::none_of(lane.windows,
                                [](const Open& open) { return open.window.work.instructions > 0; });
  });
  std::ranges::stable_sort(lanes_, {},
                           [](const Lane& lane) { return lane.windows.front().window.start; });
  std::vector<CountedWindow> windows;
  for (int thread = 0; thread < std::ssize(lanes_); ++thread) {
    for (Open& open : lanes_[thread].windows) {
      CountedWindow& window = open.window;
      if (!window.work.instructions) continue;  // outside what was selected
      window.thread = thread;
      const double origin = ending.kept_from.value_or(ending.start);
      for (double* time : {&window.start, &window.end})
        *time = std::clamp(*time, origin, ending.end) - origin;
      window.work.method.flops = Method::counted;
      for (const auto& [level, bytes] : window.work.bytes)
        window.work.method.bytes[level] = level == Level::l1 ? Method::counted : Method::modelled;
      windows.push_back(std::move(window));
    }
  }
  time_bursts(windows);
  return windows;
}

}  // namespace rafter::collect
