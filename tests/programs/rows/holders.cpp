// Arrays behind containers and wrappers, and a file that is read through several pointers.
#include <fcntl.h>
#include <sys/mman.h>

#include <cstdlib>
#include <initializer_list>

namespace {

constexpr long count = 1 << 18;

template <class Value>
class Column {
 public:
  [[gnu::noipa]] explicit Column(long size) { start_ = new Value[size]; }
  Value* data() const { return start_; }

 private:
  Value* start_;
};

[[gnu::noipa]] Column<double> fresh_column() {
  Column<double> made(count);
  return made;
}

[[gnu::noipa]] double* aligned(std::size_t bytes) {
  void* block = nullptr;
  const int status = posix_memalign(&block, 64, bytes);
  if (status != 0) std::abort();
  return static_cast<double*>(block);
}

struct Matrix {
  double* cells;
};

[[gnu::noipa]] void set_up(long size, Matrix* matrix) {
  matrix->cells = static_cast<double*>(std::malloc(size * sizeof(double)));
}

[[gnu::noipa]] void fill(double* data) {
  for (long i = 0; i < count; ++i) data[i] = 1;
}

struct Weights {
  const double* queries;
  const double* keys;
  const double* values;
};

[[gnu::noipa]] double sum_of(const double* numbers, long size) {
  double sum = 0;
  for (long i = 0; i < size; ++i) sum += numbers[i];
  return sum;
}

[[gnu::noipa]] double evaluate(const Weights& weights) {
  return sum_of(weights.queries, count) + sum_of(weights.keys, 2 * count) +
         sum_of(weights.values, count);
}

}  // namespace

int main(int /*count*/, char** words) {
  const Column<double> parent = fresh_column();
  const Column<double> depth(count);
  double* field = aligned(count * sizeof(double));
  double* source = aligned(count * sizeof(double));
  Matrix left{};
  Matrix right{};
  set_up(count, &left);
  set_up(count, &right);
  for (double* data : {parent.data(), depth.data(), field, source, left.cells, right.cells})
    fill(data);

  const auto* file = static_cast<const double*>(mmap(nullptr, 4 * count * sizeof(double), PROT_READ,
                                                     MAP_PRIVATE, open(words[1], O_RDONLY), 0));
  const Weights weights{file, file + count, file + 3 * count};
  double sum = 0;
  for (int round = 0; round < 160; ++round) sum += evaluate(weights);
  return sum == 0 ? 0 : 1;
}
