#include "gpu_roofs/measure.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <numeric>
#include <set>

#include "base/error.h"
#include "base/terminal.h"
#include "base/text.h"
#include "gpu_roofs/checks.h"
#include "model/names.h"

namespace rafter::gpu_roofs {
namespace {

constexpr std::uint32_t block_lanes = 256;
constexpr std::size_t vector_bytes = 16;
constexpr std::size_t near_bytes = 16 << 10;
constexpr double least_seconds = 0.02;

double seconds_of(const auto& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// How often a second the action does its unit of work, of which it is told how many to do.
double best_rate(const std::function<void(int)>& action) {
  action(1);
  int units = 1;
  while (units < 1 << 24 && seconds_of([&] { action(units); }) < least_seconds) units *= 2;
  double best = 0;
  for (int round = 0; round < 4; ++round)
    best = std::max(best, units / seconds_of([&] { action(units); }));
  return best;
}

std::string in_capitals(Precision precision) {
  std::string name = name_of(precision);
  std::ranges::transform(name, name.begin(),
                         [](unsigned char letter) { return std::toupper(letter); });
  return name;
}

class Benchmarks {
 public:
  Benchmarks(Accelerator& gpu, const std::string& name)
      : gpu_(gpu), device_{name, DeviceKind::gpu, 0} {
    device_.units = gpu.units;
    if (gpu.clock_hz > 0) device_.clock_hz = gpu.clock_hz;
  }

  Device run(std::vector<std::string>& wrong) {
    arithmetic();
    tensors();
    bandwidths();
    latencies();
    device_.launch_seconds = 1 / best_rate([&](int times) { gpu_.run({"nothing"}, times); });
    for (const bool to_device : {true, false}) {
      add_bandwidth(to_device ? "host to device" : "device to host", {},
                    Accelerator::transfer_bytes *
                        best_rate([&](int times) { gpu_.transfer(to_device, times); }));
    }
    wrong = wrong_;
    return device_;
  }

 private:
  // Several waves of blocks, so that the last one's tail is short.
  Launch filling(const std::string& kernel, std::uint32_t count = 0) const {
    return {kernel, 24 * static_cast<std::uint32_t>(gpu_.units), block_lanes, count};
  }

  // Of one thread's repeat.
  double rate_of(Launch launch) {
    return 1.0 * launch.blocks * launch.lanes * best_rate([&](int repeats) {
             launch.repeats = repeats;
             gpu_.run(launch, 1);
           });
  }

  bool passes(bool is_right, const Launch& launch) {
    if (!is_right) wrong_.push_back(launch.kernel);
    return is_right;
  }

  void add_bandwidth(const std::string& name, std::optional<Level> level, double value) {
    device_.roofs.push_back(
        {.name = name, .kind = RoofKind::bandwidth, .level = level, .threads = 0, .value = value});
  }

  void arithmetic() {
    for (const Precision precision : {Precision::fp64, Precision::fp32, Precision::fp16}) {
      for (const bool fuses : {true, false}) {
        const Launch launch =
            filling(fmt::format("{}_{}", name_of(precision), fuses ? "fma" : "add"));
        if (!gpu_.has(launch.kernel) ||
            !passes(computes_rightly(gpu_, launch, precision, fuses), launch))
          continue;
        const double flops = 8 * 64 * (fuses ? 2 : 1) * (precision == Precision::fp16 ? 2 : 1);
        device_.roofs.push_back({in_capitals(precision) + (fuses ? " FMA" : " without FMA"),
                                 RoofKind::compute,
                                 precision,
                                 {},
                                 fuses ? Operation::fma : Operation::add,
                                 0,
                                 0,
                                 flops * rate_of(launch)});
      }
    }
  }

  // A repeat is eight instructions, each of so many products of eight rows by eight.
  void tensors() {
    for (const auto& [shape, team, products] :
         {std::tuple("narrow", 32, 1), {"warp", 32, 4}, {"group", 128, 512}}) {
      for (const Precision precision : {Precision::fp64, Precision::tf32, Precision::fp16,
                                        Precision::bf16, Precision::fp8, Precision::int8}) {
        Launch launch = filling(fmt::format("{}_{}", name_of(precision), shape));
        launch.lanes = 128;
        if (!gpu_.has(launch.kernel) ||
            !passes(multiplies_rightly(gpu_, launch, precision, team, 8.0 * products), launch))
          continue;
        const double flops =
            8.0 * products * 2 * 8 * 8 * std::max(16 / bytes_of(precision), 4) / team;
        device_.roofs.push_back({in_capitals(precision) + " tensor",
                                 RoofKind::compute,
                                 precision,
                                 {},
                                 Operation::tile,
                                 0,
                                 0,
                                 flops * rate_of(launch)});
      }
    }
  }

  double reading(const char* kernel, std::size_t bytes, const Words& input) {
    const Launch launch = filling(kernel, static_cast<std::uint32_t>(bytes / vector_bytes));
    return passes(reads_rightly(gpu_, launch, input), launch) ? 8 * vector_bytes * rate_of(launch)
                                                              : 0;
  }

  void bandwidths() {
    const Words input = random_words(gpu_.buffer_bytes / 4, random_);
    gpu_.write(input, false);
    const auto vectors = static_cast<std::uint32_t>(gpu_.buffer_bytes / vector_bytes);
    const Launch copy{"copy", vectors / block_lanes, block_lanes, vectors};
    double dram = std::max(best_rate([&](int times) { gpu_.copy(gpu_.buffer_bytes, times); }),
                           passes(copies_rightly(gpu_, copy, input), copy)
                               ? best_rate([&](int times) { gpu_.run(copy, times); })
                               : 0) *
                  2 * static_cast<double>(gpu_.buffer_bytes);
    // Each thread reads once, so that no block finds another's data in a cache.
    const Launch once{"read_far", vectors / block_lanes / 8 - 1, block_lanes, vectors};
    if (passes(reads_rightly(gpu_, once, input), once))
      dram = std::max(dram, 8.0 * vector_bytes * once.blocks * block_lanes *
                                best_rate([&](int times) { gpu_.run(once, times); }));
    add_bandwidth("shared", {}, reading("read_shared", near_bytes, input));
    add_bandwidth("L1", Level::l1, reading("read_near", near_bytes, input));
    add_bandwidth("L2", Level::l2, reading("read_far", in_l2_bytes(), input));
    add_bandwidth("DRAM", Level::dram, dram);
    std::erase_if(device_.roofs, [](const Roof& roof) { return roof.value <= 0; });
  }

  std::size_t in_l2_bytes() const {
    return std::bit_floor(std::min(gpu_.l2_bytes, gpu_.buffer_bytes) / 3);
  }

  // One cycle through lines of 128 bytes. That of a cache is walked once beforehand.
  void latencies() {
    for (const auto& [level, bytes] :
         {std::pair(Level::l1, near_bytes / 2),
          {Level::l2, in_l2_bytes() / 2},
          {Level::dram, std::min(gpu_.buffer_bytes, 16 * std::bit_ceil(gpu_.l2_bytes))}}) {
      Words order(bytes / 128);
      std::iota(order.begin(), order.end(), 0);
      std::shuffle(order.begin(), order.end(), random_);
      Words links(bytes / 4);
      for (std::size_t at = 0; at < order.size(); ++at)
        links[32UL * order[at]] = 8 * order[(at + 1) % order.size()];
      gpu_.write(links, false);
      gpu_.write(Words{8 * order[0]}, true);
      Launch launch{"chase", 1, 1, 0,
                    level == Level::dram ? 1000 : static_cast<std::uint32_t>(order.size() + 1)};
      gpu_.run(launch, 1);
      if (passes(gpu_.read(1)[0] == 8 * order[launch.repeats % order.size()], launch))
        device_.latencies.push_back({level, 1 / rate_of(launch)});
    }
  }

  Accelerator& gpu_;
  Device device_;
  std::vector<std::string> wrong_;
  std::mt19937 random_{3};
};

// Half of the bytes are read, and half written.
void measure_sizes(Accelerator& gpu, Profile& profile) {
  const auto add = [&](const Launch& launch, double bytes, const char* intensity) {
    gpu.run(launch, 1);
    const int times =
        static_cast<int>(std::clamp(0.002 / seconds_of([&] { gpu.run(launch, 1); }), 2.0, 300.0));
    double seconds = INFINITY;
    for (int round = 0; round < 3; ++round)
      seconds = std::min(seconds, seconds_of([&] { gpu.run(launch, times); }) / times);
    profile.kernels.push_back({.id = static_cast<int>(profile.kernels.size()) + 1,
                               .kind = KernelKind::gpu,
                               .name = launch.kernel,
                               .device = static_cast<int>(profile.devices.size()) - 1,
                               .calls = 1,
                               .self = {.seconds = seconds, .method = {.seconds = Method::counted}},
                               .parameters = {{"bytes", fmt::format("{:.0f}", bytes)},
                                              {"block", std::to_string(launch.lanes)},
                                              {"intensity", intensity}}});
  };
  for (int size = 0;
       256 * vector_bytes * std::exp2(size / 2.0) <= static_cast<double>(gpu.buffer_bytes);
       size += size < 2 ? 2 : 1) {
    const auto vectors = 256 * static_cast<std::uint32_t>(std::exp2(size / 2.0));
    for (const std::uint32_t block : {64, 256}) {
      add({"copy", vectors / block, block, vectors}, 2.0 * vector_bytes * vectors, "0");
      add({"update", vectors / block, block, vectors}, 2.0 * vector_bytes * vectors, "2");
    }
  }
}

}  // namespace

void measure_all(const Options& options, Profile& profile) {
  std::vector<Warning>& warnings = profile.warnings;
  std::vector<Found> found = cuda_devices();
  if (!options.only)
    std::ranges::move(opencl_devices(options.on_cpu, found.empty()), std::back_inserter(found));
  for (std::set<std::string> seen; const auto& [name, open] : found) {
    if (options.only.value_or(name) != name || !seen.insert(name).second) continue;
    show_progress("Measuring " + name);
    try {
      std::vector<std::string> wrong;
      const std::unique_ptr<Accelerator> gpu = open();
      profile.devices.push_back(Benchmarks(*gpu, name).run(wrong));
      if (options.sizes) measure_sizes(*gpu, profile);
      if (!wrong.empty())
        warnings.push_back(
            {"gpu-roofs", fmt::format("Some roofs of {} are unknown: {} gave wrong results.", name,
                                      listed(wrong))});
    } catch (const Error& error) {
      warnings.push_back({"gpu-roofs", fmt::format("The roofs of {} are unknown: {}; {}.", name,
                                                   error.what(), error.hint())});
    }
    show_progress("");
  }
}

}  // namespace rafter::gpu_roofs
