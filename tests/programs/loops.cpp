// The tests find these loops by the marks in their comments.
#include <cstdio>
#include <vector>

namespace mesh {

inline double weight(double value) { return 0.5 * value * value + 1; }

template <class Number>
[[gnu::noipa]] void smooth(Number* values, long count) {
  for (long i = 0; i < count; ++i) {  // vectorised
    values[i] = static_cast<Number>(0.25 * weight(values[i]));
  }
}

[[gnu::noipa]] void rows(double* values, long width) {
#pragma omp parallel for num_threads(2)
  for (long row = 0; row < width; ++row) {  // parallel
    double* first = values + row * width;
    first[0] = 0;
    for (long i = 1; i < width; ++i) {  // nested
      first[i] = 0.25 * weight(first[i - 1]);
    }
    first[0] = 0.25 * weight(first[width - 1]);
  }
}

}  // namespace mesh

inline void spread(double* corners, double value) {
  for (int corner = 0; corner < 4; ++corner) corners[corner] = value;
}

// The test that ends this loop takes the line of the unrolled loop that comes last in it.
[[gnu::noipa]] void cells(double* values, long count) {
#pragma omp parallel for num_threads(2)
  for (long cell = 0; cell < count; ++cell) {  // ends in a call
    double* corners = values + 4 * cell;
    spread(corners, mesh::weight(corners[0] - corners[1]) / mesh::weight(corners[2] + corners[3]));
  }
}

int main() {
  std::vector<double> values(1'000'000);
  for (int step = 0; step < 30; ++step) {
    mesh::smooth(values.data(), 999'999);
    mesh::rows(values.data(), 1000);
  }
  cells(values.data(), 250'000);
  std::printf("%f\n", values[5]);
}
