#include "machine/benchmarks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "machine/names.h"
#include "model/names.h"

namespace rafter::machine {
namespace {

constexpr std::size_t line_bytes = 64;
constexpr std::size_t page_bytes = 4096;

// No one pattern is fastest everywhere: reads and writes may have separate paths, more arrays keep
// more prefetchers busy, and the widest accesses can lower the clock.
std::vector<Pattern> patterns(const Features& features, Level level) {
  std::vector<Pattern> all;
  for (int bits = std::min(features.vector_bits, 256); bits <= features.vector_bits; bits *= 2) {
    if (!features.has_width(bits)) continue;
    for (const char* arrays : {"r", "w", "u", "rw", "ru", "rrw"}) all.push_back({arrays, bits});
    if (level == Level::l1) continue;
    for (const char* arrays : {"rr", "rrrr", "uu", "uuuu"}) all.push_back({arrays, bits});
  }
  if (level == Level::l1) return all;
  for (const char* arrays : {"r", "w", "u"}) all.push_back({arrays, 64, true});
  if (level != Level::dram) return all;
  for (const char* arrays : {"s", "rs", "rrs"}) all.push_back({arrays, features.vector_bits});
  return all;
}

}  // namespace

WorkingSets working_sets(const Topology& topology, int threads, std::uint64_t memory_bytes,
                         std::uint64_t usable_l3_bytes) {
  const std::size_t l1 = topology.share_bytes(0, threads);
  const std::size_t l2 = topology.share_bytes(1, threads);
  const bool has_l3 = topology.caches.size() > 2;
  const std::size_t reported_l3 = has_l3 ? topology.share_bytes(2, threads) : 0;
  std::size_t l3 = reported_l3;
  // Where the cache is shared with other guests, each of our threads wins its own part of it.
  if (usable_l3_bytes != 0) l3 = std::min(l3, usable_l3_bytes);

  WorkingSets sets;
  const auto cached = [&](Level level, std::size_t bytes) { sets[level] = {bytes, 3 * bytes}; };
  cached(Level::l1, l1 / 2);
  cached(Level::l2, std::min(std::max(4 * l1, l2 / 4), 3 * l2 / 4));
  // An L3 that is small beside L2 holds other lines than L2 does.
  if (has_l3) cached(Level::l3, std::clamp(l2 + l3 / 2, 3 * l2 / 2, 4 * l2));
  // The constant covers caches that the system does not report.
  const std::size_t wanted = 4 * (l2 + reported_l3) + (std::size_t{384} << 20) / threads;
  sets[Level::dram] = {std::min(wanted, memory_bytes / threads), l2 + l3};
  return sets;
}

Benchmark stream_benchmark(const Features& features, const Pattern& pattern, Level level,
                           const WorkingSet& set) {
  using Function = void(std::byte*, std::size_t, std::size_t, std::size_t);
  const Mapping code = map_code(stream_kernel(features, pattern));
  const std::size_t arrays = pattern.arrays.size();
  // Whole pages, so that no load looks like a store just before it in its low address bits.
  const std::size_t length = std::max(set.bytes / arrays / page_bytes, std::size_t{1}) * page_bytes;
  const std::size_t step_length = std::size_t{16384} * pattern.step_bytes();
  const std::size_t repeats = std::max(step_length / length, std::size_t{1});
  const double traffic = pattern.traffic(level);
  const auto step = [=](Workspace& workspace) {
    if (workspace.position >= length) workspace.position = 0;
    if (repeats > 1) workspace.position = 0;
    const std::size_t part = std::min(step_length, length - workspace.position);
    reinterpret_cast<Function*>(code.get())(workspace.data + workspace.position, length, part,
                                            repeats);
    workspace.position += part;
    return traffic * static_cast<double>(part * repeats);
  };
  return {step, traffic * static_cast<double>(set.warm_up_bytes) / static_cast<double>(arrays)};
}

std::vector<Contest> compute_contests(const Features& features) {
  std::vector<Contest> contests;
  for (const ComputeKernel& kernel : compute_kernels(features)) {
    const InstructionClass& kind = kernel.instructions;
    const Roof roof{.name = roof_name(kind),
                    .kind = RoofKind::compute,
                    .precision = kind.precision,
                    .operation = kind.operation,
                    .bits = kind.bits};
    if (contests.empty() || contests.back().roof != roof) contests.push_back({roof, {}});
    const std::size_t iterations = 1024;
    const double flops = kernel.flops_per_iteration * iterations;
    contests.back().entrants.push_back({[=, code = map_code(kernel.code)](Workspace&) {
      reinterpret_cast<void (*)(std::size_t)>(code.get())(iterations);
      return flops;
    }});
  }
  return contests;
}

std::vector<Contest> bandwidth_contests(const Features& features, const WorkingSets& sets) {
  std::vector<Contest> contests;
  for (int bits = 8; bits <= features.vector_bits; bits *= 2) {
    if (!features.has_width(bits)) continue;
    for (const Operation operation : {Operation::load, Operation::store}) {
      const Pattern pattern{operation == Operation::load ? "r" : "w", bits};
      contests.push_back({{.name = roof_name({operation, Precision::any, bits}),
                           .kind = RoofKind::bandwidth,
                           .level = Level::l1,
                           .operation = operation,
                           .bits = bits},
                          {stream_benchmark(features, pattern, Level::l1, sets.at(Level::l1))}});
    }
  }
  for (const auto& [level, set] : sets) {
    Contest contest{{.name = name_of(level), .kind = RoofKind::bandwidth, .level = level}, {}};
    for (const Pattern& pattern : patterns(features, level)) {
      if (pattern.arrays.find_first_not_of('r') == std::string_view::npos)
        contest.readers.push_back(contest.entrants.size());
      contest.entrants.push_back(stream_benchmark(features, pattern, level, set));
    }
    contests.push_back(std::move(contest));
  }
  return contests;
}

void link_lines(std::byte* data, std::size_t bytes) {
  // A linear congruential generator with these residues visits every value below a power of two.
  constexpr std::size_t multiplier = 6364136223846793005;
  constexpr std::size_t increment = 1442695040888963407;
  for (std::size_t line = 0; line < bytes / line_bytes; ++line) {
    const std::size_t next = ((line * multiplier + increment) * line_bytes) & (bytes - 1);
    std::memcpy(data + line * line_bytes, &next, sizeof next);
  }
}

Benchmark chase_benchmark(const WorkingSet& set) {
  const auto step = [](Workspace& workspace) {
    constexpr int loads = 8192;
    std::size_t position = workspace.position;
    for (int load = 0; load < loads; ++load) {
      std::memcpy(&position, workspace.data + position, sizeof position);
    }
    workspace.position = position;
    return static_cast<double>(loads);
  };
  return {step, static_cast<double>(set.warm_up_bytes) / line_bytes};
}

}  // namespace rafter::machine
