// usage: regions CASE
#include <chrono>
#include <cstdio>
#include <string_view>
#include <thread>

#include "rafter.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int likwid_markerStartRegion(const char* name);
extern "C" int likwid_markerStopRegion(const char* name);
// NOLINTEND(readability-identifier-naming)

[[gnu::noipa]] void add(long millions) {
  double sum = 0;
  for (long i = 0; i < millions * 1'000'000; ++i) asm volatile("addsd %0, %0" : "+x"(sum));
}

namespace solver {

[[gnu::noipa]] void step(long millions) {
#pragma omp parallel num_threads(2)
  add(millions);
  add(millions);
}

// Each member adds so many millions, and then one more.
template <class Number>
struct Matrix {
  [[gnu::noipa]] Matrix() { work(1); }
  [[gnu::noipa]] ~Matrix() { work(2); }
  [[gnu::noipa]] void operator()(Number) const { work(3); }
  [[gnu::noipa]] void operator*=(Number) { work(4); }
  [[gnu::noipa]] void operator[](Number) { work(5); }
  [[gnu::noipa]] void operator<<(Number) { work(6); }
  [[gnu::noipa]] void operator<(Number) { work(7); }

  [[gnu::always_inline]] static void work(long millions) {
    add(millions);
    double sum = 0;
    for (long i = 0; i < 1'000'000; ++i) asm volatile("addsd %0, %0" : "+x"(sum));
  }
};

}  // namespace solver

namespace {

void nested() {
  solver::step(1);
  for (int round = 0; round < 3; ++round) {
    const rafter::Region outer("outer");
    add(20);
    rafter_begin("inner");
    solver::step(10);
    std::thread(add, 5).join();
    rafter_end("inner");
  }
  solver::step(1);
}

void operators() {
  solver::Matrix<int> matrix;
  matrix(0);
  matrix *= 0;
  matrix[0];
  matrix << 0;
  matrix.operator<(0);
}

void likwid() {
#pragma omp parallel num_threads(2)
  for (const char* name : {"first", "second"}) {
    likwid_markerStartRegion(name);
    add(name[0] == 'f' ? 10 : 20);
    likwid_markerStopRegion(name);
  }
}

void short_regions() {
  for (int round = 0; round < 3'000'000; ++round) {
    const rafter::Region region("short");
    double sum = 0;
    for (int i = 0; i < 64; ++i) asm volatile("addsd %0, %0" : "+x"(sum));
  }
}

void time_markers() {
  constexpr int pairs = 2'000'000;
  const auto start = std::chrono::steady_clock::now();
  for (int pair = 0; pair < pairs; ++pair) const rafter::Region region("empty");
  std::printf(
      "%f\n",
      std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() /
          pairs);
}

}  // namespace

int main(int count, char** words) {
  const std::string_view name = count > 1 ? words[1] : "";
  if (name == "nested") nested();
  if (name == "operators") operators();
  if (name == "likwid") likwid();
  if (name == "short") short_regions();
  if (name == "cost") time_markers();
  if (name == "unbalanced") {
    rafter_end("stray");
    rafter_begin("forgotten");
  }
}
