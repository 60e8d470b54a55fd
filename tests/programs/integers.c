// 16 bytes at a time: 200,000 times, 4,096 sums of bytes and 1,024 products of 32-bit words.
#include <smmintrin.h>
#include <stdio.h>

static __m128i data[256];

__attribute__((noipa)) void mix(__m128i factor) {
  for (int i = 0; i < 256; ++i)
    data[i] = _mm_xor_si128(_mm_mullo_epi32(_mm_add_epi8(data[i], factor), factor), factor);
}

int main(void) {
  for (int round = 0; round < 200000; ++round) mix(_mm_set1_epi32(round));
  return printf("%d\n", _mm_cvtsi128_si32(data[7])) < 0;
}
