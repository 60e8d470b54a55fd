#pragma once

#include <emmintrin.h>

#include <cstdint>

namespace rafter::cachesim::x86 {

// One bit for each of the first 8 or 16 `tags`, which are aligned, that is `wanted`.
inline unsigned matching(const std::uint32_t* tags, unsigned count, std::uint32_t wanted) {
  const __m128i each = _mm_set1_epi32(static_cast<int>(wanted));
  const auto* fours = reinterpret_cast<const __m128i*>(tags);
  const auto eight = [&](int first) {
    return _mm_packs_epi32(_mm_cmpeq_epi32(fours[first], each),
                           _mm_cmpeq_epi32(fours[first + 1], each));
  };
  return _mm_movemask_epi8(_mm_packs_epi16(eight(0), count > 8 ? eight(2) : _mm_setzero_si128()));
}

}  // namespace rafter::cachesim::x86
