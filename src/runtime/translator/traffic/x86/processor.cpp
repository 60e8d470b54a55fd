#include "runtime/translator/traffic/processor.h"

#include <x86intrin.h>

#include "runtime/translator/traffic/access.h"

namespace rafter::runtime {
namespace {

constexpr int window_start = sampled_address - 63;
constexpr int window_size = 256 + 63;
constexpr int page_mask = 4095;

void filter_scalar(const std::uint64_t* entries, std::size_t blocks, Selection* selections) {
  for (std::size_t block = 0; block < blocks; ++block) {
    Selection selection{};
    for (unsigned index = 0; index < 64; ++index) {
      const std::uint64_t entry = *entries++;
      selection.headers |= (entry >> 63) << index;
      if (((entry - window_start) & page_mask) < window_size) selection.sampled |= 1UL << index;
    }
    selections[block] = selection;
  }
}

// NOLINTBEGIN(portability-simd-intrinsics)

[[gnu::target("avx2")]] void filter_avx2(const std::uint64_t* entries, std::size_t blocks,
                                         Selection* selections) {
  const __m256i start = _mm256_set1_epi32(window_start);
  const __m256i mask = _mm256_set1_epi32(page_mask);
  const __m256i size = _mm256_set1_epi32(window_size);
  for (std::size_t block = 0; block < blocks; ++block) {
    Selection selection{};
#pragma GCC unroll 8
    for (unsigned index = 0; index < 64; index += 8, entries += 8) {
      const auto* halves = reinterpret_cast<const __m128*>(entries);
      const __m256 first = _mm256_set_m128(halves[2], halves[0]);
      const __m256 second = _mm256_set_m128(halves[3], halves[1]);
      const __m256i low = _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0x88));
      const __m256i inside =
          _mm256_cmpgt_epi32(size, _mm256_and_si256(_mm256_sub_epi32(low, start), mask));
      const std::uint64_t headers = _mm256_movemask_ps(_mm256_shuffle_ps(first, second, 0xdd));
      const std::uint64_t sampled = _mm256_movemask_ps(_mm256_castsi256_ps(inside));
      selection.headers |= headers << index;
      selection.sampled |= sampled << index;
    }
    selections[block] = selection;
  }
}

// NOLINTEND(portability-simd-intrinsics)

}  // namespace

std::uint64_t cycle_count() { return __rdtsc(); }

// Never AVX-512: on some processors that would lower the clock for the program too, by a quarter.
Filter choose_filter() { return __builtin_cpu_supports("avx2") ? filter_avx2 : filter_scalar; }

}  // namespace rafter::runtime
