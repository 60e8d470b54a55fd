#include "record/counting/geometry.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <sstream>

#include "base/error.h"
#include "cachesim/set.h"

namespace rafter::record {
namespace {

constexpr std::uint64_t sets_per_page = 64;
constexpr std::uint64_t largest = std::uint64_t{4} << 30;
using cachesim::most_ways;

}  // namespace

void override_caches(std::vector<Cache>& caches, const std::string& text) {
  const std::regex form(R"(\s*L([123])=(\d{1,10})(?:([KMG])i?B?)?(?::(\d{1,2}))?\s*)",
                        std::regex::icase);
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, ',');) {
    const auto refuse = [&](const char* cause) {
      throw Error(ExitStatus::bad_input, fmt::format("--cache: '{}' {}", part, cause),
                  "write LEVEL=SIZE[:WAYS], as in --cache L1=32K:8,L2=1M:16,L3=32M");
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
    if (level == Level::l3 && cache->size_bytes == 0) {
      caches.erase(cache);
    } else if (cache->ways < 1 || cache->ways > most_ways || cache->size_bytes > largest ||
               cache->size_bytes < cache->ways * cachesim::line_bytes) {
      refuse("must have 1 to 16 ways, and hold from one line a way to 4 GiB");
    }
  }
}

void shape_caches(std::vector<Cache>& caches, wire::Settings& settings) {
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
}

}  // namespace rafter::record
