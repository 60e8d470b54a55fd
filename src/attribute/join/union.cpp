#include "attribute/join/union.h"

#include <algorithm>
#include <utility>

#include "model/nesting.h"

namespace rafter::attribute {
namespace {

constexpr std::size_t most_callers = 100'000;

// The busiest thread of two processes is one of theirs.
void add_work(Work& sum, const Work& part) {
  const auto busiest = std::max(sum.busiest_instructions, part.busiest_instructions);
  sum += part;
  sum.busiest_instructions = busiest;
}

// Both lists are in the order of `key`, and stay so.
template <class Line>
void add_lines(std::vector<Line>& sum, std::vector<Line>& part, auto key, auto... figures) {
  for (Line& line : part) {
    const auto at = std::ranges::lower_bound(sum, key(line), {}, key);
    if (at == sum.end() || key(*at) != key(line)) {
      sum.insert(at, std::move(line));
    } else {
      (add_known((*at).*figures, line.*figures), ...);
    }
  }
}

void add_use(std::vector<ObjectUse>& uses, const ObjectUse& part) {
  const auto sum = std::ranges::find(uses, part.object, &ObjectUse::object);
  if (sum == uses.end()) return uses.push_back(part);
  sum->loaded_bytes += part.loaded_bytes;
  sum->stored_bytes += part.stored_bytes;
  sum->contended_bytes += part.contended_bytes;
  for (std::size_t level = 0; level < part.moved_bytes.size(); ++level)
    sum->moved_bytes.at(level) += part.moved_bytes.at(level);
  add_known(sum->remote_bytes, part.remote_bytes);
  sum->device.uniform_bytes += part.device.uniform_bytes;
  sum->device.accumulated_bytes += part.device.accumulated_bytes;
  for (const auto figure : {&DeviceUse::sectors, &DeviceUse::ideal_sectors, &DeviceUse::wavefronts,
                            &DeviceUse::ideal_wavefronts})
    add_known(sum->device.*figure, part.device.*figure);
}

void add_operator(std::optional<Operator>& sum, const Operator& part) {
  if (!sum) return void(sum = part);
  sum->fusable_seconds += part.fusable_seconds;
  sum->least_seconds = std::min(sum->least_seconds, part.least_seconds);
  for (const auto& [id, launched] : part.launched) {
    sum->launched[id].launches += launched.launches;
    sum->launched[id].seconds += launched.seconds;
  }
}

void add_kernel(Kernel& sum, Kernel& part) {
  if (part.op) add_operator(sum.op, *part.op);
  if (!sum.file) std::tie(sum.file, sum.line) = std::pair(part.file, part.line);
  if (!sum.caller) std::tie(sum.caller, sum.loop_line) = std::pair(part.caller, part.loop_line);
  if (!sum.instance) sum.instance = part.instance;
  if (sum.code == CodeTraits()) sum.code = part.code;
  if (sum.culprits.empty()) sum.culprits = std::move(part.culprits);
  add_known(sum.threads, part.threads);
  add_known(sum.calls, part.calls);
  add_known(sum.trips, part.trips);
  add_work(sum.self, part.self);
  sum.joinable = sum.joinable && part.joinable;
  const auto place = [](const SourceLine& line) { return std::tie(line.file, line.line); };
  std::ranges::sort(part.source, {}, place);
  add_lines(sum.source, part.source, place, &SourceLine::seconds, &SourceLine::fp64_instructions,
            &SourceLine::idle_lanes, &SourceLine::flops, &SourceLine::bytes, &SourceLine::misses,
            &SourceLine::mispredictions);
  add_lines(
      sum.assembly, part.assembly, [](const AssemblyLine& line) { return line.offset; },
      &AssemblyLine::executions, &AssemblyLine::seconds, &AssemblyLine::flops, &AssemblyLine::bytes,
      &AssemblyLine::misses, &AssemblyLine::mispredictions);
  for (const Launches& launches : part.launches) {
    const auto same = std::ranges::find_if(sum.launches, [&](const Launches& each) {
      return each.grid == launches.grid && each.block == launches.block;
    });
    if (same == sum.launches.end()) {
      sum.launches.push_back(launches);
    } else {
      same->count += launches.count;
      add_known(same->seconds, launches.seconds);
      same->spread = std::max(same->spread, launches.spread);
      if (same->work && launches.work) *same->work += *launches.work;
    }
  }
  sum.slices.insert(sum.slices.end(), part.slices.begin(), part.slices.end());
  // A GPU kernel's counters are rates and ratios, but for the bytes of copies.
  for (const auto& [name, count] : part.evidence.counters) {
    const auto [entry, added] = sum.evidence.counters.try_emplace(name, count);
    if (!added && (sum.device == 0 || name == "bytes")) entry->second += count;
  }
  if (sum.evidence.origins.empty()) sum.evidence.origins = std::move(part.evidence.origins);
  for (const ObjectUse& use : part.uses) add_use(sum.uses, use);
  for (const auto& [rank, work] : part.ranks) {
    sum.ranks[rank].seconds += work.seconds;
    sum.ranks[rank].flops += work.flops;
  }
}

}  // namespace

std::vector<int> Union::add_devices(Profile& part) {
  std::vector<int> places;
  for (Device& device : part.devices) {
    auto same = places.empty() ? sum.devices.begin()
                               : std::ranges::find(sum.devices.begin() + 1, sum.devices.end(),
                                                   device.name, &Device::name);
    if (same == sum.devices.end()) {
      same = sum.devices.insert(same, std::move(device));
    } else if (device.roofs.size() > same->roofs.size()) {
      same->roofs = std::move(device.roofs);
    }
    places.push_back(static_cast<int>(same - sum.devices.begin()));
  }
  return places;
}

std::vector<int> Union::add_objects(Profile& part) {
  std::vector<int> places;
  std::vector<bool> is_taken(sum.objects.size() + part.objects.size());
  for (DataObject& object : part.objects) {
    std::tuple key(object.name, object.kind, object.module, object.file, object.line, 0);
    auto entry = objects_.try_emplace(key, sum.objects.size()).first;
    while (is_taken[entry->second]) {
      ++std::get<5>(key);
      entry = objects_.try_emplace(key, sum.objects.size()).first;
    }
    is_taken[places.emplace_back(entry->second)] = true;
    if (entry->second == std::ssize(sum.objects)) {
      sum.objects.push_back(std::move(object));
      continue;
    }
    for (const auto figure :
         {&DataObject::size_bytes, &DataObject::allocations, &DataObject::allocated_bytes})
      add_known(sum.objects[entry->second].*figure, object.*figure);
  }
  return places;
}

// A function that was cold in one rank has no file there.
Kernel& Union::place(const Kernel& kernel) {
  std::vector<int>& candidates = kernels_[{kernel.parent, kernel.kind, kernel.device, kernel.name,
                                           kernel.op ? kernel.op->shapes : kernel.module}];
  auto same = std::ranges::find_if(candidates, [&](int id) {
    const Kernel& other = sum.kernels[id - 1];
    // One part may have used several GPUs of a kind.
    if (kernel.device != 0) return !kernel.op || kernel.op->lack == other.op->lack;
    return last_part_[id - 1] != parts_ && other.caller == kernel.caller &&
           ((!kernel.parent && (!other.file || !kernel.file)) ||
            (other.file == kernel.file && other.line == kernel.line));
  });
  if (same == candidates.end()) {
    same = candidates.insert(same, static_cast<int>(sum.kernels.size()) + 1);
    sum.kernels.push_back(
        {*same, kernel.parent, kernel.kind, kernel.name, kernel.device, kernel.module});
    last_part_.emplace_back();
  }
  last_part_[*same - 1] = parts_;
  return sum.kernels[*same - 1];
}

void Union::add_callers(const Profile& part, const std::vector<int>& devices) {
  std::vector<int> ids;
  for (const CallNode& node : part.callers) {
    const auto parent = node.parent ? std::optional(ids[*node.parent - 1]) : std::nullopt;
    const int device = devices.at(node.device);
    const std::tuple key(parent, device, node.name, node.file, node.line);
    auto entry = callers_.find(key);
    if (entry == callers_.end() && (sum.callers.size() < most_callers || !parent || device != 0)) {
      entry = callers_.emplace(key, sum.callers.size() + 1).first;
      sum.callers.push_back(
          {entry->second, parent, node.name, node.module, node.file, node.line, {}, device});
    }
    ids.push_back(entry != callers_.end() ? entry->second : *parent);
    CallNode& into = sum.callers[ids.back() - 1];
    add_work(into.self, node.self);
    if (entry == callers_.end()) continue;
    into.is_users = into.is_users || node.is_users;
    if (!into.loop_line) into.loop_line = node.loop_line;
  }
}

std::vector<int> Union::add(Profile& part) {
  ++parts_;
  const std::vector<int> devices = add_devices(part);
  const std::vector<int> objects = add_objects(part);
  std::vector<int> ids;
  for (Kernel& kernel : part.kernels) {
    if (kernel.parent) kernel.parent = ids[*kernel.parent - 1];
    kernel.device = devices.at(kernel.device);
    for (ObjectUse& use : kernel.uses) use.object = objects[use.object];
    renumber_launched(kernel, ids);
    Kernel& into = place(kernel);
    add_kernel(into, kernel);
    ids.push_back(into.id);
  }
  add_callers(part, devices);
  for (GpuTime& gpu : part.gpus) {
    gpu.device = devices.at(gpu.device);
    sum.gpus.push_back(std::move(gpu));
  }
  add_work(sum.total, part.total);
  for (const auto& [name, count] : part.evidence.counters) sum.evidence.counters[name] += count;
  if (sum.evidence.origins.empty()) sum.evidence.origins = part.evidence.origins;
  sum.threads.insert(sum.threads.end(), part.threads.begin(), part.threads.end());
  const int first_thread = threads_;
  for (Window& window : part.timeline) {
    threads_ = std::max(threads_, (window.thread += first_thread) + 1);
    for (const auto& [id, count] : std::exchange(window.instructions, {}))
      window.instructions[ids[id - 1]] += count;
    sum.timeline.push_back(std::move(window));
  }
  return ids;
}

}  // namespace rafter::attribute
