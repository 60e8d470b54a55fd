// Clusters, latency and the names that source text gives.
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "analysis/clusters.h"
#include "analysis/latency.h"
#include "attribute/objects/source_names.h"
#include "base/text.h"

namespace rafter::test {
namespace {

using analysis::Specimen;

// Kernels take turns, with a blended window at each change and noise in every rate.
std::vector<Specimen> taking_turns(int kernels, int length, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> noise(0, 0.08);
  std::vector<Specimen> all;
  for (int at = 0; at < 600; ++at) {
    Specimen& specimen = all.emplace_back(Specimen{std::vector<double>(8), {noise(random)}, 1});
    const double own = at % length == 0 ? std::uniform_real_distribution<double>(0, 1)(random) : 1;
    specimen.shares[at / length % kernels] += own;
    specimen.shares[(at / length + kernels - 1) % kernels] += 1 - own;
  }
  return all;
}

TEST(Clusters, AreAsManyAsTheKernelsThatTakeTurns) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    const int kernels = 1 + static_cast<int>(seed % 6);
    const int length = 3 + static_cast<int>(seed);
    const std::vector<std::size_t> labels =
        analysis::find_clusters(taking_turns(kernels, length, seed));
    EXPECT_EQ(std::set(labels.begin(), labels.end()).size(), kernels) << seed;
    EXPECT_EQ(labels[1], labels[1 + kernels * length]) << seed;
  }
}

TEST(Clusters, TakeInASetUpThatLeadsIntoThem) {
  for (const int nearer : {0, 1}) {
    std::vector<Specimen> all;
    const auto run = [&](int lane, int kernel, double trait, int length) {
      Specimen specimen{std::vector<double>(3), {trait}, 1, lane};
      specimen.shares[kernel] = 1;
      all.insert(all.end(), length, specimen);
    };
    for (const int lane : {0, 1}) {
      for (int part = 0; part < 3; ++part) run(lane, 2, (nearer + part) % 2, 4);
      for (int turn = 0; turn < 8; ++turn) run(lane, turn % 2, turn % 2, 10);
    }
    const std::vector<std::size_t> labels = analysis::find_clusters(all);
    EXPECT_EQ(std::set(labels.begin(), labels.end()).size(), 2);
    for (const int at : {0, 5, 11, 92}) EXPECT_EQ(labels[at], labels[12]) << nearer << ' ' << at;
    EXPECT_NE(labels[22], labels[12]) << nearer;
  }
}

TEST(LoadLatency, WeighsEachLevelAndRemoteNodes) {
  Device device{.latencies = {{Level::l1, 1}, {Level::l2, 4}, {Level::l3, 20}, {Level::dram, 100}}};
  const Work work{.loads = 100, .l1_misses = 50, .l2_misses = 20, .l3_misses = 10};
  EXPECT_DOUBLE_EQ(*analysis::mean_load_latency(work, device),
                   0.5 + 0.3 * 4 + 0.1 * 20 + 0.1 * 100);
  device.links = {{0, 0, 10, 100}, {0, 1, 5, 200}};
  EXPECT_DOUBLE_EQ(*analysis::mean_load_latency(work, device, 0.5), 3.7 + 0.1 * 150);
  EXPECT_EQ(analysis::mean_load_latency({.loads = 100}, device), std::nullopt);
  const Work sampled{.seconds = 2,
                     .thread_seconds = 2,
                     .sampled_loads = 50,
                     .sampled_load_cycles = 3000,
                     .cycles = 6e9};
  EXPECT_DOUBLE_EQ(*analysis::mean_load_latency(sampled, device), 20e-9);
}

std::string name_in(const std::string& text, int column = 0, int ordinal = 0) {
  std::vector<std::string> lines;
  for (const std::string_view line : words_of(text, "\n")) lines.emplace_back(line);
  return attribute::name_at({lines, static_cast<int>(lines.size()), column, 0, ordinal}).name;
}

TEST(SourceNames, ComeFromTheStatement) {
  EXPECT_EQ(name_in("double *a = (double *)malloc(n * sizeof(double));"), "a");
  EXPECT_EQ(name_in("grid->cells[i] = calloc(n, 8);  // x = y"), "grid.cells");
  EXPECT_EQ(name_in("double (*u)[5] =\n    malloc(n);"), "u");
  EXPECT_EQ(name_in("if ((p = malloc(n)) == NULL) fail();"), "p");
  EXPECT_EQ(name_in("posix_memalign((void **)&block, 64, n);"), "block");
  EXPECT_EQ(name_in("std::vector<double> x(n), y(n);", 28), "y");
  EXPECT_EQ(name_in("mesh.nodes.resize(n);"), "mesh.nodes");
  EXPECT_EQ(name_in("ALLOCATE(u(n), grid%v(n, n), STAT=err)", 0, 1), "grid.v");
  EXPECT_EQ(name_in("self.weights = np.zeros((n, n), dtype=float)"), "self.weights");
  EXPECT_EQ(name_in("use(malloc(n));"), "");
  EXPECT_EQ(name_in("double* planes[2] = {make(n), make(n)};", 31), "planes");
  EXPECT_EQ(name_in("double* p = small ? near(n) : far(n);", 31), "p");
  EXPECT_EQ(name_in("    malloc(n),", 5), "");
}

}  // namespace
}  // namespace rafter::test
