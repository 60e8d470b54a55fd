// Which loop statements hold a line.
#include "attribute/code/nesting.h"

#include <gmock/gmock.h>

namespace rafter::attribute {
namespace {

using testing::ElementsAre;

TEST(Nesting, GoesByIndentationInCAndFortran) {
  const std::vector<std::string> c{"void f(int n) {",
                                   "  for (int step = 0; step < n; ++step) {",
                                   "#pragma omp parallel for \\",
                                   "    schedule(static)",
                                   "    for (int i = 0; i < n; ++i)",
                                   "    {",
                                   "  double misplaced;",
                                   "\ta[i] = 0;",
                                   "    }",
                                   "    format(step);",
                                   "  }",
                                   "  done();",
                                   "}"};
  EXPECT_THAT(loops_around(c, 8), ElementsAre(2, 5));
  EXPECT_THAT(loops_around(c, 9), ElementsAre(2, 5));
  EXPECT_THAT(loops_around(c, 10), ElementsAre(2));
  EXPECT_THAT(loops_around(c, 12), ElementsAre());
  EXPECT_THAT(loops_around(c, 99), ElementsAre());
  EXPECT_TRUE(is_shared_by_threads(c, 5));
  EXPECT_FALSE(is_shared_by_threads(c, 2));
  const std::vector<std::string> fortran{"  !$OMP PARALLEL DO", "  rows: DO j = 1, n",
                                         "    a(j) = 0", "  END DO rows"};
  EXPECT_THAT(loops_around(fortran, 3), ElementsAre(2));
  EXPECT_TRUE(is_shared_by_threads(fortran, 2));
}

}  // namespace
}  // namespace rafter::attribute
