// Kernels that are given to frameworks, the user's own and the standard library's.
#include <algorithm>
#include <cstdio>
#include <vector>

namespace grid {
template <class Body>
struct Executor {
  Body body;
  [[gnu::noipa]] void execute(long count) const {
    for (long i = 0; i < count; ++i) body(i);
  }
};
template <class Body>
void parallel_for(long count, Body body) {
  Executor<Body>{body}.execute(count);
}
}  // namespace grid

namespace {

constexpr long count = 4000;
constexpr int rounds = 25000;

struct Damp {
  double* data;
  void operator()(long i) const { data[i] = data[i] * 0.25 + 1; }  // functor
};

template <class Number>
[[gnu::noipa]] void scale(std::vector<Number>& numbers) {
  for (Number& number : numbers) number = number * Number(0.5) + 1;  // instances
}

}  // namespace

int main() {
  std::vector<double> a(count, 1);
  std::vector<double> b(count, 2);
  std::vector<float> c(count, 3);
  double* p = a.data();
  double* q = b.data();
  for (int round = 0; round < rounds; ++round) {
    grid::parallel_for(count, [=](long i) { p[i] = q[i] * 0.5 + 1; });             // first
    grid::parallel_for(count, [=](long i) { q[i] = p[i] * p[i] * 0.125 + 0.5; });  // second
    grid::parallel_for(count, Damp{p});
    std::transform(a.begin(), a.end(), b.begin(), a.begin(), [](double x, double y) {  // algorithm
      return (x + y) * (x - y) * 0.01;
    });
    scale(a);
    scale(c);
  }
  std::printf("%g %g\n", a[1], c[1]);
}
