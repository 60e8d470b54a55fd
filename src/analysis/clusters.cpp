#include "analysis/clusters.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <utility>

namespace rafter::analysis {
namespace {

using Vector = std::vector<double>;
using Labels = std::vector<std::size_t>;

constexpr std::size_t most_clusters = 14;
constexpr double least_distance = 0.7;
constexpr double nearest_blend = 0.3;
constexpr double least_recurring_weight = 0.04;
constexpr double least_single_weight = 0.15;

// Beside phases that recur, what happens once is setting up or finishing, unless it has its even
// share of the time with them.
double least_beside(const std::vector<bool>& recur) {
  return 1 / static_cast<double>(std::ranges::count(recur, true) + 1);
}

double squared_distance(std::span<const double> one, std::span<const double> other) {
  double sum = 0;
  for (std::size_t at = 0; at < one.size(); ++at)
    sum += (one[at] - other[at]) * (one[at] - other[at]);
  return sum;
}

Vector weights_of(const std::vector<Specimen>& specimens, const Labels& labels, std::size_t count) {
  Vector weights(count);
  for (std::size_t at = 0; at < labels.size(); ++at) weights[labels[at]] += specimens[at].weight;
  return weights;
}

// For each label, whether a good part of it lies outside each lane's longest visit to it. A stray
// window or two does not end a visit.
std::vector<bool> which_recur(const std::vector<Specimen>& specimens, const Labels& labels,
                              const Vector& weights) {
  struct Visits {
    double left_at = 0;
    double latest = 0;
    double longest = 0;
  };
  const double whole = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::map<std::pair<int, std::size_t>, Visits> by_lane;
  double now = 0;
  for (std::size_t at = 0; at < labels.size(); ++at) {
    Visits& visits = by_lane[{specimens[at].lane, labels[at]}];
    if (now - visits.left_at > std::min(0.02 * whole, 0.2 * weights[labels[at]])) visits.latest = 0;
    visits.longest = std::max(visits.longest, visits.latest += specimens[at].weight);
    visits.left_at = now += specimens[at].weight;
  }
  Vector longest(weights.size());
  for (const auto& [key, visits] : by_lane) longest[key.second] += visits.longest;
  std::vector<bool> recur(weights.size());
  for (std::size_t label = 0; label < recur.size(); ++label)
    recur[label] = longest[label] < 0.7 * weights[label];
  return recur;
}

// Lloyd's k-means from k-means++ seeds, after which clusters that do not hold up go one by one.
class Clustering {
 public:
  explicit Clustering(const std::vector<Specimen>& specimens)
      : specimens_(specimens), labels_(specimens.size()) {
    for (const Specimen& specimen : specimens) {
      Vector& point = points_.emplace_back(specimen.shares);
      point.insert(point.end(), specimen.traits.begin(), specimen.traits.end());
      whole_ += specimen.weight;
    }
  }

  Labels run() {
    if (whole_ <= 0) return labels_;
    seed();
    for (settle(); const auto doomed = weakest(); settle())
      centres_.erase(centres_.begin() + static_cast<std::ptrdiff_t>(*doomed));
    return labels_;
  }

 private:
  std::size_t nearest(const Vector& point) const {
    return std::ranges::min_element(
               centres_, {},
               [&](const Vector& centre) { return squared_distance(point, centre); }) -
           centres_.begin();
  }

  void seed() {
    std::mt19937 random(1);
    while (centres_.size() < most_clusters) {
      Vector sums;
      for (std::size_t at = 0; at < points_.size(); ++at) {
        const double far =
            centres_.empty() ? 1 : squared_distance(points_[at], centres_[nearest(points_[at])]);
        sums.push_back((sums.empty() ? 0 : sums.back()) + far * specimens_[at].weight);
      }
      if (sums.back() <= 0) return;
      const double drawn = sums.back() * std::ldexp(static_cast<double>(random()), -32);
      centres_.push_back(points_[std::ranges::upper_bound(sums, drawn) - sums.begin()]);
    }
  }

  void settle() {
    for (int round = 0; round < 20; ++round) {
      std::vector<Vector> sums(centres_.size(), Vector(points_.front().size()));
      weights_.assign(centres_.size(), 0);
      bool moved = round == 0;
      for (std::size_t at = 0; at < points_.size(); ++at) {
        const std::size_t label = nearest(points_[at]);
        moved = std::exchange(labels_[at], label) != label || moved;
        weights_[label] += specimens_[at].weight;
        for (std::size_t axis = 0; axis < points_[at].size(); ++axis)
          sums[label][axis] += specimens_[at].weight * points_[at][axis];
      }
      if (!moved) return;
      for (std::size_t label = 0; label < centres_.size(); ++label) {
        for (std::size_t axis = 0; weights_[label] > 0 && axis < sums[label].size(); ++axis)
          centres_[label][axis] = sums[label][axis] / weights_[label];
      }
    }
  }

  std::span<const double> shares_of(std::size_t label) const {
    return std::span(centres_[label]).first(specimens_.front().shares.size());
  }

  bool lies_between(std::size_t label, std::size_t one, std::size_t other) const {
    const double span = squared_distance(shares_of(one), shares_of(other));
    if (span < least_distance * least_distance || weights_[label] > weights_[one] + weights_[other])
      return false;
    const double to_one = squared_distance(shares_of(label), shares_of(one));
    const double along =
        (to_one + span - squared_distance(shares_of(label), shares_of(other))) / (2 * span);
    return along > 0.05 && along < 0.95 &&
           to_one - along * along * span < nearest_blend * nearest_blend;
  }

  bool is_indistinct(std::size_t label) const {
    for (std::size_t one = 0; one < centres_.size(); ++one) {
      if (one == label) continue;
      if (squared_distance(centres_[label], centres_[one]) < least_distance * least_distance &&
          weights_[label] <= weights_[one])
        return true;
      for (std::size_t other = 0; other < one; ++other) {
        if (other != label && lies_between(label, one, other)) return true;
      }
    }
    return false;
  }

  // Sizes are judged last, when the parts of each cluster have come together.
  std::optional<std::size_t> weakest() const {
    if (centres_.size() == 1) return std::nullopt;
    const std::vector<bool> recur = which_recur(specimens_, labels_, weights_);
    const double least_single =
        std::ranges::count(recur, true) > 1 ? least_beside(recur) : least_single_weight;
    std::optional<std::pair<double, std::size_t>> found;
    for (std::size_t label = 0; label < centres_.size(); ++label) {
      const double weight = weights_[label] / whole_;
      const bool is_small = weight < (recur[label] ? least_recurring_weight : least_single);
      const std::pair rank{is_indistinct(label) ? weight : 1 + weight, label};
      if ((rank.first < 1 || is_small) && (!found || rank < *found)) found = rank;
    }
    return found ? std::optional(found->second) : std::nullopt;
  }

  const std::vector<Specimen>& specimens_;
  std::vector<Vector> points_;
  double whole_ = 0;
  std::vector<Vector> centres_;
  Vector weights_;
  Labels labels_;
};

// What happens once and is too small for a cluster, such as setting up, is about as far from one
// recurring cluster as from another. It joins what precedes it, or at a lane's start what follows.
void absorb_one_offs(const std::vector<Specimen>& specimens, Labels& labels) {
  Labels largest;
  for (const Specimen& specimen : specimens)
    largest.push_back(std::ranges::max_element(specimen.shares) - specimen.shares.begin());
  const Vector by_share = weights_of(specimens, largest, specimens.front().shares.size());
  const double whole = std::accumulate(by_share.begin(), by_share.end(), 0.0);
  const std::vector<bool> share_recurs = which_recur(specimens, largest, by_share);
  const std::vector<bool> cluster_recurs =
      which_recur(specimens, labels, weights_of(specimens, labels, most_clusters));
  const auto is_one_off = [&](std::size_t at) {
    return cluster_recurs[labels[at]] && !share_recurs[largest[at]] &&
           by_share[largest[at]] < least_beside(cluster_recurs) * whole;
  };
  std::map<int, std::size_t> latest;
  for (std::size_t at = 0; at < labels.size(); ++at) {
    if (!is_one_off(at)) latest.try_emplace(specimens[at].lane, labels[at]);
  }
  for (std::size_t at = 0; at < labels.size(); ++at) {
    const auto of_lane = latest.find(specimens[at].lane);
    if (of_lane == latest.end()) continue;
    if (!is_one_off(at)) of_lane->second = labels[at];
    labels[at] = of_lane->second;
  }
}

}  // namespace

std::vector<std::size_t> find_clusters(const std::vector<Specimen>& specimens) {
  Labels labels = Clustering(specimens).run();
  if (!specimens.empty()) absorb_one_offs(specimens, labels);
  return labels;
}

}  // namespace rafter::analysis
