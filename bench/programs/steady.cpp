// Takes equal steps for ever. On SIGUSR1 it prints, of those since the last time, how many there
// were, the median's seconds and the longest's.
#include <sys/prctl.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <utility>
#include <vector>

namespace {

volatile std::sig_atomic_t is_asked;

// 2 FLOPs for each element.
[[gnu::noinline]] void relax(std::vector<double>& values) {
  for (double& value : values) value = 0.5 * value + 1;
}

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

int main() {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  std::signal(SIGUSR1, [](int) { is_asked = 1; });
  std::vector<double> values(1 << 18);
  std::vector<double> steps;
  for (double last = now();;) {
    relax(values);
    const double start = std::exchange(last, now());
    steps.push_back(last - start);
    if (is_asked == 0) continue;
    std::ranges::sort(steps);
    std::printf("%zu %g %g\n", steps.size(), steps[steps.size() / 2], steps.back());
    std::fflush(stdout);
    steps.clear();
    is_asked = 0;
    last = now();
  }
}
