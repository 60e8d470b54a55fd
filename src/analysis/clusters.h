// Groups points into as many clusters as they clearly show. The same points give the same clusters.
#pragma once

#include <cstddef>
#include <vector>

namespace rafter::analysis {

struct Specimen {
  std::vector<double> shares;  // that add up to one, so that a blend of two lies between them
  std::vector<double> traits;  // scaled so that a difference of one matters
  double weight = 0;
  int lane = 0;  // neighbours in one lane follow each other in time
};

// The cluster of each. A cluster stands apart from the others, is no mere blend of two, and has 4%
// of the weight if it comes back in some lane, and more if it does not.
std::vector<std::size_t> find_clusters(const std::vector<Specimen>& specimens);

}  // namespace rafter::analysis
