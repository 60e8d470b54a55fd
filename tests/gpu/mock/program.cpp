// usage: mock-cuda [crash]   Launches the kernel of one of Nsight Compute's samples on the mock.
#include <unistd.h>

#include <array>
#include <csignal>

#include "driver.h"

namespace {

[[gnu::noipa]] void step(void* in, void* out, int launches) {
  int count = 0;
  double constant = 0;
  std::array<void*, 4> parameters{&count, static_cast<void*>(&in), &constant,
                                  static_cast<void*>(&out)};
  for (int launch = 0; launch < launches; ++launch)
    mock_launch("_Z15addConstDouble3iP7double3dS0_", 4096, parameters.data());
}

}  // namespace

int main(int words, char**) {
  void* before = nullptr;
  void* after = nullptr;
  mock_allocate(&before, 25'165'824);
  mock_allocate(&after, 25'165'824);
  mock_range("all");
  step(before, after, 300);
  usleep(800'000);
  if (words > 1) raise(SIGKILL);
  mock_range("late");
  step(before, after, 700);
  mock_range(nullptr);
  mock_range(nullptr);
  for (int copy = 0; copy < 10; ++copy) mock_copy(1 << 20, 0.03);
  return 0;
}
