// Data of every kind. Each array is swept a number of times that no other is.
#include <sys/mman.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <vector>

namespace {

constexpr long count = 1 << 18;
constexpr std::size_t bytes = count * sizeof(double);

std::array<double, count> table;

[[gnu::noipa]] void sweep(double* data, int times) {
  for (int time = 0; time < times; ++time) {
    for (long i = 0; i < count; ++i) data[i] = time;
    __asm__ volatile("" ::: "memory");
  }
}

[[gnu::noipa]] double* checked_block() {
  auto* block = static_cast<double*>(std::malloc(bytes));
  if (block == nullptr) std::abort();
  return block;
}

struct Domain {
  [[gnu::noipa]] Domain() {
    m_x.resize(count);
    m_y.resize(count);
  }
  std::vector<double> m_x;
  std::vector<double> m_y;
};

}  // namespace

int main() {
  double* first = checked_block();
  sweep(first, 10);
  std::free(first);
  double* second = checked_block();
  sweep(second, 20);
  std::free(second);
  double* third = checked_block();
  sweep(third, 25);
  std::free(third);
  Domain domain;
  sweep(domain.m_x.data(), 30);
  sweep(domain.m_y.data(), 40);
  std::vector<double> rhs(count),
      lhs(count);  // NOLINT(*-isolate-declaration): told apart by column
  sweep(rhs.data(), 50);
  sweep(lhs.data(), 55);
  const auto owned = std::make_unique<double[]>(count);
  sweep(owned.get(), 60);
  void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  sweep(static_cast<double*>(mapped), 70);
  void* aligned = nullptr;
  if (posix_memalign(&aligned, 64, bytes) != 0) return 1;
  sweep(static_cast<double*>(aligned), 75);
  sweep(table.data(), 80);
  std::array<double, count> local{};
  sweep(local.data(), 90);
  std::free(aligned);
  return 0;
}
