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

void likwid() {
#pragma omp parallel num_threads(2)
  for (const char* name : {"first", "second"}) {
    likwid_markerStartRegion(name);
    add(name[0] == 'f' ? 10 : 20);
    likwid_markerStopRegion(name);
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
  if (name == "likwid") likwid();
  if (name == "cost") time_markers();
  if (name == "unbalanced") {
    rafter_end("stray");
    rafter_begin("forgotten");
  }
}
