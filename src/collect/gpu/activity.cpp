#include "collect/gpu/activity.h"

#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <unordered_map>

#include "base/text.h"
#include "collect/places/python_path.h"
#include "mangling/demangle.h"
#include "wire/gpu.h"

namespace rafter::collect {
namespace {

using wire::GpuRecord;
using wire::GpuRecordKind;

constexpr std::size_t most_regions = 1000;
constexpr std::size_t most_shapes = 200;  // of one kernel
constexpr std::array copy_names{"[copy host to device]", "[copy device to host]",
                                "[copy on device]", "[fill]", "[copy between devices]"};

// A record that a crash cut short is left out.
void each_record(const std::filesystem::path& path,
                 const std::function<void(const GpuRecord&, const std::string&)>& take) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (GpuRecord record;
       file.read(reinterpret_cast<char*>(&record), sizeof record) && record.size < 1 << 24;) {
    bytes.resize(record.size);
    if (file.read(bytes.data(), record.size)) take(record, bytes);
  }
}

// "aten::addmm" of "at::_ops::addmm::call(...)"; empty for any other function.
std::string operator_in(const std::string& function) {
  constexpr std::string_view scope = "at::_ops::";
  return function.starts_with(scope)
             ? "aten::" +
                   function.substr(scope.size(), function.find(':', scope.size()) - scope.size())
             : "";
}

// One process's file. The device's records come late and in batches, so it is read twice.
class Reader {
 public:
  Reader(Registry& registry, const launch::Ending& ending, GpuActivity& activity)
      : registry_(registry), ending_(ending), activity_(activity) {}

  // Its name starts with the id of the process, whose role the sampler has read.
  void read(const std::filesystem::path& path) {
    process_ = std::stoi(path.filename());
    const auto rank = registry_.ranks.of_process(process_);
    if (!rank) return;
    rank_ = *rank;
    each_record(path,
                [&](const GpuRecord& record, const std::string& bytes) { note(record, bytes); });
    nest_ranges();
    traced_.trace->process = process_;
    if (rank_ != wire::no_rank) traced_.trace->rank = rank_;
    each_record(path, [&](const GpuRecord& record, const std::string&) {
      if (!is_kept(record.start)) return;
      if ((record.kind == GpuRecordKind::kernel || record.kind == GpuRecordKind::copy) &&
          record.start != 0 && record.end >= record.start)
        add(record);
      if (record.kind == GpuRecordKind::operation) traced_.add_operator(record, names_[record.id]);
      if (record.kind != GpuRecordKind::call) return;
      const bool is_wait = record.amount == static_cast<std::uint64_t>(wire::GpuCall::wait);
      traced_.add_call(record, is_wait ? names_[record.address] : "", line_of(record.id));
    });
    traced_.trace->arrange();
    if (!traced_.devices.empty()) activity_.processes.push_back(std::move(traced_));
  }

 private:
  struct Range {
    std::uint32_t thread = 0;
    std::uint64_t start = 0;
    std::uint64_t end = UINT64_MAX;
    std::string name;
  };
  struct Call {
    std::uint32_t path;
    std::uint32_t thread;
    std::uint64_t time;
  };

  bool is_kept(std::uint64_t start_ns) const {
    const double time = 1e-9 * static_cast<double>(start_ns);
    return !ending_.kept_from || (time > *ending_.kept_from && time <= ending_.end);
  }

  void note(const GpuRecord& record, const std::string& bytes) {
    switch (record.kind) {
      case GpuRecordKind::failure:
        return registry_.warn(
            {"gpu-not-timed", fmt::format("GPU kernels are missing: {}.", bytes)});
      case GpuRecordKind::dropped:
        return registry_.warn({"gpu-dropped",
                               "CUPTI dropped some records, so the GPU's times are too short. "
                               "Record a shorter run."});
      case GpuRecordKind::device:
        // One that CUDA does not see may have the number of one that it does.
        if (bytes.size() >= 16 && (record.amount != 0 || !uuids_.contains(record.device)))
          activity_.devices[uuids_[record.device] = bytes.substr(0, 16)].name = bytes.substr(16);
        return;
      case GpuRecordKind::name:
        names_[record.id] = bytes;
        return;
      case GpuRecordKind::module:
        modules_[record.id] = registry_.catalog.module_at(bytes);
        return;
      case GpuRecordKind::path:
        raw_paths_[record.id] = {record.amount, bytes};
        return;
      case GpuRecordKind::call:
        calls_[record.correlation] = {record.id, record.thread, record.start};
        return;
      case GpuRecordKind::arguments:
        arguments_[record.correlation] = bytes;
        return;
      case GpuRecordKind::allocation:
        return allocations_.push_back(record);
      case GpuRecordKind::range_start:
        ranges_[record.address] = {record.thread, record.start, ranges_[record.address].end, bytes};
        return;
      case GpuRecordKind::range_end:
        ranges_[record.address].end = record.start;
        return;
      case GpuRecordKind::captured_node:
        origins_[record.address] = record.correlation;
        return;
      case GpuRecordKind::copied_node:
        if (origins_.contains(record.amount)) origins_[record.address] = origins_[record.amount];
        return;
      case GpuRecordKind::yielded:
        return registry_.warn({"gpu-yielded",
                               "The program started a GPU profiler of its own, so the GPU's work "
                               "from then on is missing. 'rafter import' reads PyTorch's trace."});
      case GpuRecordKind::unknown_pytorch:
        return registry_.warn({"no-shapes",
                               "Rafter cannot read the shapes of this release of PyTorch. Import a "
                               "trace of its profiler, made with record_shapes=True."});
      case GpuRecordKind::operation:
      case GpuRecordKind::kernel:
      case GpuRecordKind::copy:
        return;
    }
  }

  // Gives each thread the region that it is in from each moment on.
  void nest_ranges() {
    std::vector<Range> ranges;
    for (auto& [id, range] : ranges_) {
      if (range.start != 0 && range.end != UINT64_MAX && is_kept(range.start) && is_kept(range.end))
        traced_.add_range(range.thread, range.start, range.end, range.name);
      if (range.start != 0) ranges.push_back(std::move(range));
    }
    std::ranges::stable_sort(
        ranges, {}, [](const Range& range) { return std::pair(range.thread, range.start); });
    std::vector<std::pair<const Range*, int>> open;
    const auto close_before = [&](const Range* next) {
      while (!open.empty() && (next == nullptr || open.back().first->thread != next->thread ||
                               open.back().first->end <= next->start)) {
        const Range& ended = *open.back().first;
        open.pop_back();
        region_from_[{ended.thread, ended.end}] = open.empty() ? -1 : open.back().second;
      }
    };
    std::vector<GpuRegion>& regions = activity_.regions;
    for (const Range& range : ranges) {
      close_before(&range);
      const int parent = open.empty() ? -1 : open.back().second;
      const auto same = std::ranges::find_if(regions, [&](const GpuRegion& region) {
        return region.parent == parent && region.name == range.name;
      });
      const int index = static_cast<int>(same - regions.begin());
      if (same == regions.end() && regions.size() == most_regions) continue;
      if (same == regions.end()) regions.push_back({range.name, parent});
      if (is_kept(range.start)) ++regions[index].calls;
      open.emplace_back(&range, region_from_[{range.thread, range.start}] = index);
    }
    close_before(nullptr);
  }

  std::vector<symbols::CodeAddress> native_frames(std::uint32_t id) {
    const auto& [count, bytes] = raw_paths_[id];
    std::vector<symbols::CodeAddress> frames;
    for (std::size_t index = 0; index < std::min(count, bytes.size() / sizeof(wire::GpuFrame));
         ++index) {
      wire::GpuFrame frame;
      std::memcpy(&frame, bytes.data() + index * sizeof frame, sizeof frame);
      if (!modules_.contains(frame.module)) continue;
      const symbols::Module& module = registry_.catalog[modules_[frame.module]];
      const auto offset =
          module.file() != nullptr ? module.file()->offset_of(frame.address - 1) : std::nullopt;
      const bool is_plumbing = module.name().starts_with("libcuda") ||
                               module.name().starts_with("libcupti") ||
                               module.name().starts_with("librafter");
      if (offset && !is_plumbing) frames.push_back({modules_[frame.module], *offset});
    }
    return frames;
  }

  const std::string& function_at(symbols::CodeAddress address) {
    symbols::Module& module = registry_.catalog[address.module];
    return module.name_of(module.function_at(address.offset));
  }

  static bool is_of_runtime(const std::string& function) {
    return has(function, "__device_stub") || has(function, "cudaLaunch") ||
           has(function, "cudaMem") || has(function, "cudart") || has(function, "cudaGraph");
  }

  // The innermost line that is the user's, as a trace has the text of a function.
  steps::Index line_of(std::uint32_t id) {
    const auto [known, added] = lines_.try_emplace(id, steps::none);
    if (!added) return known->second;
    std::vector<symbols::Frame> frames = python_frames_in(python_frames(id));
    const auto is_users = [](const symbols::Frame& frame) {
      return frame.line > 0 && steps::is_users_file(frame.file) &&
             !frame.file.starts_with("/usr/include/") && !has(frame.file, "/cuda_runtime") &&
             !is_of_runtime(frame.name);
    };
    for (const symbols::CodeAddress address :
         frames.empty() ? native_frames(id) : CallPath().frames) {
      symbols::Module& module = registry_.catalog[address.module];
      if (module.belongs_to_system() || module.name().starts_with("libcu") ||
          module.name().starts_with("libnccl"))
        continue;
      frames = module.frames_at(address.offset);
      std::ranges::reverse(frames);
      if (std::ranges::any_of(frames, is_users)) break;
    }
    const auto frame = std::ranges::find_if(frames, is_users);
    if (frame == frames.end()) return steps::none;
    return known->second = traced_.trace->texts.add(
               fmt::format("{}({}): {}", frame->file, frame->line, Name(frame->name).short_form()));
  }

  // The runtime's own frames and a kernel's stub are left out, and PyTorch's become their operator.
  PathId place(std::uint32_t id, const std::string& kernel) {
    if (const auto known = paths_.find(id); known != paths_.end()) return known->second;
    CallPath path{native_frames(id), true};
    while (path.frames.size() > 1) {
      const std::string& name = function_at(path.frames.front());
      if (name != mangling::demangle(kernel) && !is_of_runtime(name)) break;
      path.frames.erase(path.frames.begin());
    }
    const auto outermost = std::find_if(
        path.frames.rbegin(), path.frames.rend(),
        [&](symbols::CodeAddress frame) { return !operator_in(function_at(frame)).empty(); });
    if (outermost != path.frames.rend()) {
      *outermost = registry_.paths.name_frame({.name = operator_in(function_at(*outermost))});
      path.frames.erase(path.frames.begin(), std::prev(outermost.base()));
    }
    splice_python_frames(python_frames(id), registry_.paths, path);
    return paths_[id] = path.frames.empty() ? CallPaths::root : registry_.paths.place(path).id;
  }

  std::string_view python_frames(std::uint32_t id) {
    const auto& [count, bytes] = raw_paths_[id];
    return std::string_view(bytes).substr(std::min(count * sizeof(wire::GpuFrame), bytes.size()));
  }

  // Python's frameworks keep pools, whose blocks were allocated for other tensors.
  void follow_arguments(const std::string& bytes, const Call& call, GpuKernel& kernel) {
    for (std::size_t offset = 0; offset + 8 <= bytes.size() && python_frames(call.path).empty();
         offset += 8) {
      std::uint64_t pointer = 0;
      std::memcpy(&pointer, bytes.data() + offset, sizeof pointer);
      const auto block =
          std::find_if(allocations_.rbegin(), allocations_.rend(), [&](const GpuRecord& each) {
            return each.start <= call.time && pointer - each.address < each.amount;
          });
      if (block != allocations_.rend())
        kernel.arguments.try_emplace(
            static_cast<int>(offset),
            GpuAllocation{native_frames(block->id), static_cast<double>(block->amount)});
    }
  }

  void add(const GpuRecord& record) {
    const bool is_copy = record.kind == GpuRecordKind::copy;
    const std::string name =
        is_copy ? copy_names[record.id % copy_names.size()] : names_[record.id];
    const std::string uuid =
        uuids_.contains(record.device) ? uuids_[record.device] : std::to_string(record.device);
    GpuDevice& device = activity_.devices[uuid];
    GpuKernel& kernel = device.kernels[name];
    const double seconds = 1e-9 * static_cast<double>(record.end - record.start);
    device.first = std::min(device.first, 1e-9 * static_cast<double>(record.start));
    device.last = std::max(device.last, 1e-9 * static_cast<double>(record.end));
    std::string grid = is_copy ? "" : fmt::format("{}", fmt::join(record.grid, "x"));
    std::string block = is_copy ? "" : fmt::format("{}", fmt::join(record.block, "x"));
    if (kernel.groups.size() >= most_shapes && !kernel.groups.contains(grid + " " + block))
      grid = block = other_shapes;
    LaunchGroup& group =
        kernel.groups.try_emplace(grid + " " + block, LaunchGroup{{grid, block, 0, 0}})
            .first->second;
    *group.launches.seconds += seconds;
    group.squares += seconds * seconds;
    group.bytes += static_cast<double>(record.amount);
    ++group.launches.count;
    group.is_of_copies = is_copy;
    kernel.streams.insert(record.stream);
    if (record.graph != 0) ++kernel.in_graphs;
    const auto origin = record.graph != 0 ? origins_.find(record.address) : origins_.end();
    traced_.add_activity(record, uuid, name,
                         origin != origins_.end() ? origin->second : steps::none);
    const auto call = calls_.find(record.correlation);
    const auto maker = origin != origins_.end() ? calls_.find(origin->second) : call;
    const PathId path = maker == calls_.end() ? CallPaths::root : place(maker->second.path, name);
    kernel.seconds_by_path[path] += seconds;
    kernel.seconds_by_rank[rank_] += seconds;
    registry_.paths.nodes()[path].gpu_seconds += path != CallPaths::root ? seconds : 0;
    if (call == calls_.end()) return;
    if (arguments_.contains(record.correlation))
      follow_arguments(arguments_[record.correlation], call->second, kernel);
    const auto after = region_from_.upper_bound({call->second.thread, call->second.time});
    if (after == region_from_.begin() || std::prev(after)->first.first != call->second.thread ||
        std::prev(after)->second < 0)
      return;
    auto& [count, sum] = group.by_region[std::prev(after)->second];
    ++count;
    sum += seconds;
  }

  Registry& registry_;
  const launch::Ending& ending_;
  GpuActivity& activity_;
  int process_ = 0;
  int rank_ = wire::no_rank;
  std::map<std::uint32_t, std::string> uuids_;
  std::map<std::uint32_t, std::string> names_;
  std::map<std::uint64_t, symbols::ModuleId> modules_;
  std::map<std::uint32_t, std::pair<std::uint64_t, std::string>> raw_paths_;
  std::map<std::uint32_t, PathId> paths_;
  std::unordered_map<std::uint32_t, Call> calls_;
  std::map<std::uint32_t, std::string> arguments_;
  std::vector<GpuRecord> allocations_;
  std::map<std::uint64_t, Range> ranges_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, int> region_from_;
  std::unordered_map<std::uint64_t, std::uint32_t>
      origins_;  // the call that made each graph's node
  std::map<std::uint32_t, steps::Index> lines_;
  ProcessTrace traced_;
};

}  // namespace

GpuActivity read_activity(const std::filesystem::path& folder, Registry& registry,
                          const launch::Ending& ending) {
  GpuActivity activity;
  std::error_code ignored;
  for (const auto& file :
       std::set<std::filesystem::path>(std::filesystem::directory_iterator(folder, ignored), {}))
    Reader(registry, ending, activity).read(file);
  std::erase_if(activity.devices, [](const auto& device) { return device.second.kernels.empty(); });
  return activity;
}

}  // namespace rafter::collect
