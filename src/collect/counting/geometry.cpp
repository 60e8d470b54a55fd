#include "collect/counting/geometry.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <regex>
#include <sstream>
#include <thread>

#include "base/error.h"
#include "cachesim/set.h"

namespace rafter::collect {
namespace {

constexpr std::uint64_t sets_per_page = 64;
constexpr std::uint64_t largest = std::uint64_t{4} << 30;
using cachesim::most_ways;

// Returns the most CPUs that share one.
std::uint32_t number_last_levels(const std::filesystem::path& cpus, wire::Settings& settings) {
  std::map<std::string, std::vector<std::size_t>> by_sharers;
  for (std::size_t cpu = 0; cpu < settings.last_level_of_cpu.size(); ++cpu) {
    const std::filesystem::path folder = cpus / fmt::format("cpu{}", cpu);
    if (!std::filesystem::exists(folder)) break;
    if (std::string sharers; std::ifstream(folder / "cache/index3/shared_cpu_list") >> sharers)
      by_sharers[sharers].push_back(cpu);
  }
  std::size_t most = by_sharers.empty() ? std::thread::hardware_concurrency() : 1;
  for (std::uint16_t number = 0; const auto& [name, sharers] : by_sharers) {
    for (const std::size_t cpu : sharers) settings.last_level_of_cpu[cpu] = number;
    settings.last_levels = ++number;
    most = std::max(most, sharers.size());
  }
  return most;
}

}  // namespace

void override_caches(std::vector<Cache>& caches, const std::string& text) {
  const std::regex form(R"(\s*L([123])=(\d{1,10})(?:([KMG])i?B?)?(?::(\d{1,2}))?(:victim)?\s*)",
                        std::regex::icase);
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, ',');) {
    const auto refuse = [&](const char* cause) {
      throw Error(ExitStatus::bad_input, fmt::format("--cache: '{}' {}", part, cause),
                  "write LEVEL=SIZE[:WAYS][:victim], as in --cache L1=32K:8,L2=1M:16,L3=32M");
    };
    std::smatch match;
    if (part.size() > 100 || !std::regex_match(part, match, form)) refuse("is not understood");
    const auto level = static_cast<Level>(std::stoi(match[1]) - 1);
    auto cache = std::ranges::find(caches, level, &Cache::level);
    if (cache == caches.end()) cache = caches.insert(cache, {.level = level, .ways = most_ways});
    const std::size_t unit =
        match[3].matched
            ? std::string("KMG").find(static_cast<char>(std::toupper(match.str(3)[0]))) + 1
            : 0;
    cache->size_bytes = std::stoull(match[2]) << (10 * unit);
    if (match[4].matched) cache->ways = std::stoi(match[4]);
    cache->victim = match[5].matched;
    if (cache->victim && level != Level::l3)
      refuse("is not the last level, so it holds no victims");
    if (level == Level::l3 && cache->size_bytes == 0) {
      caches.erase(cache);
    } else if (cache->ways < 1 || cache->ways > most_ways || cache->size_bytes > largest ||
               cache->size_bytes < cache->ways * cachesim::line_bytes) {
      refuse("must have 1 to 16 ways, and hold from one line a way to 4 GiB");
    }
  }
}

void shape_caches(std::vector<Cache>& caches, wire::Settings& settings,
                  const std::filesystem::path& cpus) {
  std::erase_if(caches, [](const Cache& cache) { return cache.level > Level::l3; });
  for (Cache& cache : caches) {
    if (cache.ways < 1 || cache.ways > most_ways) cache.ways = most_ways;
    std::uint64_t sets =
        std::max<std::uint64_t>(cache.size_bytes / (cache.ways * cachesim::line_bytes), 1);
    // Sets can be sampled only if the same address bits choose them at every level.
    if (sets < sets_per_page) settings.all_sets = true;
    if (sets > sets_per_page) sets -= sets % sets_per_page;
    cache.line_bytes = cachesim::line_bytes;
    cache.size_bytes = sets * cache.ways * cachesim::line_bytes;
    settings.caches.at(static_cast<std::size_t>(cache.level)) = {
        static_cast<std::uint32_t>(sets), static_cast<std::uint32_t>(cache.ways)};
  }
  const std::uint32_t sharers = number_last_levels(cpus, settings);
  // Twice the room that all their L2s have, so that it seldom loses a line that one still holds.
  const wire::CacheShape& second = settings.caches[1];
  if (std::ranges::any_of(caches, &Cache::victim))
    settings.directory = {2 * sharers * second.sets, second.ways};
}

}  // namespace rafter::collect
