#include "gpu_roofs/checks.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace rafter::gpu_roofs {
namespace {

constexpr std::uint32_t checked_threads = 256;

// Of a small whole number.
std::uint64_t bits_of(int number, Precision precision) {
  if (precision == Precision::int8) return static_cast<std::uint8_t>(number);
  if (precision == Precision::fp64)
    return std::bit_cast<std::uint64_t>(static_cast<double>(number));
  const auto single = std::bit_cast<std::uint32_t>(static_cast<float>(number));
  if (precision == Precision::tf32 || number == 0) return single;
  if (precision == Precision::bf16) return single >> 16;
  const std::uint32_t exponent = (single >> 23 & 255) - 127;
  const std::uint32_t fraction = single & 0x7fffff;
  return precision == Precision::fp16 ? single >> 31 << 15 | (exponent + 15) << 10 | fraction >> 13
                                      : single >> 31 << 7 | (exponent + 7) << 3 | fraction >> 20;
}

}  // namespace

int bytes_of(Precision precision) {
  if (precision == Precision::fp8 || precision == Precision::int8) return 1;
  return precision == Precision::fp64                                   ? 8
         : precision == Precision::fp16 || precision == Precision::bf16 ? 2
                                                                        : 4;
}

Words random_words(std::size_t count, std::mt19937& random) {
  Words words(count);
  std::ranges::generate(words, std::ref(random));
  return words;
}

bool computes_rightly(Accelerator& gpu, Launch launch, Precision precision, bool fuses) {
  std::mt19937 random(1);
  Words input(1024);
  for (std::uint32_t& word : input)
    word = std::bit_cast<std::uint32_t>(std::uniform_real_distribution<float>(0.5F, 0.9F)(random));
  gpu.write(input, false);
  launch.repeats = 1;
  gpu.run(launch, 1);
  const Words output = gpu.read(checked_threads);
  const auto number = [&](std::uint32_t at) {
    return static_cast<double>(std::bit_cast<float>(input[at % input.size()]));
  };
  for (std::uint32_t thread = 0; thread < checked_threads; ++thread) {
    double sum = 0;
    for (std::uint32_t chain = 0; chain < 8; ++chain) {
      double x = number(thread + 2 + chain);
      for (int step = 0; step < 64; ++step)
        x = fuses           ? x * number(thread) + number(thread + 1)
            : step % 2 == 0 ? x + number(thread)
                            : x - number(thread + 1);
      sum += x;
    }
    if (!(std::abs(std::bit_cast<float>(output[thread]) - sum) <=
          (precision == Precision::fp16 ? 0.03 : 1e-4) * (std::abs(sum) + 20)))
      return false;
  }
  return true;
}

// The sum of all of X times its transpose is that of the squares of X's columns' sums.
bool multiplies_rightly(Accelerator& gpu, Launch launch, Precision precision, int team,
                        double copies) {
  std::mt19937 random(2);
  const std::size_t size = bytes_of(precision);
  const std::size_t columns = std::max<std::size_t>(16 / size, 4);
  Words input(64);
  std::vector<double> sums(columns);
  for (std::size_t at = 0; at < 8 * columns; ++at) {
    const int number = static_cast<int>(random() % 7) - 3;
    const std::uint64_t bits = bits_of(number, precision);
    std::memcpy(reinterpret_cast<char*>(input.data()) + at * size, &bits, size);
    sums[at % columns] += number;
  }
  gpu.write(input, false);
  launch.repeats = 2;
  gpu.run(launch, 1);
  double expected = 0;
  for (const double sum : sums) expected += launch.repeats * copies * sum * sum;
  double found = 0;
  for (const std::uint32_t word : gpu.read(team)) found += std::bit_cast<float>(word);
  return std::abs(found - expected) <= 0.01 * expected;
}

bool reads_rightly(Accelerator& gpu, Launch launch, const Words& input) {
  launch.repeats = 2;
  gpu.run(launch, 1);
  const Words output = gpu.read(checked_threads);
  for (std::uint32_t thread = 0; thread < checked_threads; ++thread) {
    std::uint32_t sum = 0;
    for (std::uint32_t step = 0; step < 8 * launch.repeats; ++step) {
      const std::size_t at =
          (thread + step * (launch.blocks * launch.lanes + 256)) & (launch.count - 1);
      for (std::size_t word = 0; word < 4; ++word) sum += input[4 * at + word];
    }
    if (output[thread] != sum) return false;
  }
  return true;
}

bool copies_rightly(Accelerator& gpu, const Launch& launch, const Words& input) {
  gpu.run(launch, 1);
  const Words output = gpu.read(std::min<std::size_t>(4UL * launch.count, 1 << 20));
  return std::equal(output.begin(), output.end(), input.begin());
}

}  // namespace rafter::gpu_roofs
