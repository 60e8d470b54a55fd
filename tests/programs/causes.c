// usage: causes [ROUNDS]   A loop for each cause, in a function of its name, and some that advice
// could get wrong. A round takes some tenths of a second.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define KERNEL __attribute__((noipa))

enum { few = 1024, line = 8, page = 512 };

// Half a page apart, so that no load looks like the store before it.
static struct {
  double x[few + 256];
  double y[few + 1];
} near;
static int bins[few];

static uint64_t next(uint64_t* state) {
  *state = *state * 6364136223846793005UL + 1442695040888963407UL;
  return *state >> 33;
}

KERNEL uint64_t* small_pages(long words) {
  uint64_t* block =
      mmap(NULL, 8 * words, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(block, 8 * words, MADV_NOHUGEPAGE);
  for (long at = 0; at < words; at += page) block[at] = 1;
  return block;
}

// One random cycle through `count` places, each at another line of its stretch.
static uint64_t* linked(long count, long stretch) {
  uint64_t* block = small_pages(count * stretch);
  for (long at = 0; at < count; ++at) {
    const long to = (at * 1664525 + 1013904223) & (count - 1);
    block[at * stretch + (at + at / page) * line % stretch] =
        to * stretch + (to + to / page) * line % stretch;
  }
  return block;
}

KERNEL void instructions(double* restrict y, const double* restrict x) {
#pragma GCC unroll 4
  for (int i = 0; i < few; ++i) y[i] = x[i] * 0.5 + 1;
}

KERNEL void divider(double* restrict y, const double* restrict x, double scale) {
  for (int i = 0; i < few; ++i) y[i] = x[i] / scale;
}

KERNEL double chain(double value, long steps) {
  for (long step = 0; step < steps; ++step) value = value * 0.5 + 1;
  return value;
}

KERNEL long branches(const uint64_t* numbers, long count) {
  long odd = 0;
  for (long i = 0; i < count; ++i) {
    if (numbers[i] & 1) __asm__ volatile("inc %0" : "+r"(odd));  // the guessed branch
  }
  return odd;
}

#define STREAM(name)                                                                    \
  KERNEL uint64_t name(const uint64_t* block, long words) {                             \
    uint64_t all = 0;                                                                   \
    _Pragma("GCC unroll 4") for (long at = 0; at < words; at += line) all |= block[at]; \
    return all;                                                                         \
  }
STREAM(in_l2)
STREAM(in_l3)
STREAM(in_dram)

#define CHASE(name)                                           \
  KERNEL uint64_t name(const uint64_t* block, long steps) {   \
    uint64_t at = 0;                                          \
    for (long step = 0; step < steps; ++step) at = block[at]; \
    return at;                                                \
  }
CHASE(latency)
CHASE(tlb)

KERNEL void recurrence(double* to, const double* from) {
  for (int i = 0; i < few; ++i) to[i] = from[i] * 0.5 + 1;
}

KERNEL void scatter(double* total, const double* values) {
  for (int i = 0; i < few; ++i) total[bins[i]] = values[i] * values[i] * 0.5 + values[i] * 3 + 1;
}

KERNEL void powers(double* restrict y, const double* restrict x) {
  for (int i = 0; i < few; ++i) y[i] = pow(x[i], 1.4) / (x[i] + 1);
}

int main(int words, char** word) {
  enum { random_count = 1 << 18, l2 = 20 << 10, l3 = 768 << 10, dram = 20 << 20 };
  uint64_t* numbers = small_pages(random_count);
  uint64_t* streamed = small_pages(dram);
  uint64_t* lines = linked(1 << 16, line);
  uint64_t* pages = linked(1 << 14, page);
  uint64_t sum = 1;
  for (long i = 0; i < random_count; ++i) numbers[i] = next(&sum);
  for (int i = 0; i < few; ++i) near.x[i] = 1 + i, bins[i] = (i * 37) % few;
  for (long round = words > 1 ? strtol(word[1], NULL, 10) : 1; round > 0; --round) {
    for (int again = 0; again < 200000; ++again) instructions(near.y, near.x);
    for (int again = 0; again < 60000; ++again) divider(near.y, near.x, 3);
    sum += (uint64_t)chain(1, 50000000);
    for (int again = 0; again < 200; ++again) sum += branches(numbers, random_count);
    for (int again = 0; again < 50000; ++again) sum += in_l2(streamed, l2);
    for (int again = 0; again < 600; ++again) sum += in_l3(streamed, l3);
    for (int again = 0; again < 12; ++again) sum += in_dram(streamed, dram);
    sum += latency(lines, 6000000) + tlb(pages, 3000000);
    for (int again = 0; again < 25000; ++again) recurrence(near.y + 1, near.y);
    for (int again = 0; again < 100000; ++again) scatter(near.y, near.x);
    for (int again = 0; again < 16000; ++again) powers(near.y, near.x);
  }
  return printf("%lu\n", sum) < 0;
}
