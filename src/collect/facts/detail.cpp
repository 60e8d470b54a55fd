#include "collect/facts/detail.h"

#include <algorithm>

namespace rafter::collect {
namespace {

constexpr std::size_t most_with_loops = 400;
constexpr double least_hot_share = 0.002;
constexpr double most_cold_share = 0.01;
// So many functions keep their rows, however little they do.
constexpr std::size_t sure_rows_of_program = 2000;
constexpr std::size_t sure_rows_of_system = 1000;

constexpr std::array figures{
    &Weight::instructions,    &Weight::l1_bytes,       &Weight::l2_bytes,
    &Weight::l3_bytes,        &Weight::dram_bytes,     &Weight::samples,
    &Weight::seconds,         &Weight::thread_seconds, &Weight::waiting_seconds,
    &Weight::blocked_seconds, &Weight::page_faults,    &Weight::paced_seconds};

Weight& operator+=(Weight& sum, const Weight& part) {
  for (const auto figure : figures) sum.*figure += part.*figure;
  return sum;
}

double share_of(const Weight& part, const Weight& all, double Weight::* figure) {
  return all.*figure > 0 ? part.*figure / all.*figure : 0;
}

double largest_share(const Weight& part, const Weight& all) {
  double most = 0;
  for (const auto figure : figures) most = std::max(most, share_of(part, all, figure));
  return most;
}

// Their indices, each with its key, the most first.
auto descending(const std::vector<Weight>& weights, const auto& key_of) {
  std::vector<std::pair<std::size_t, double>> order;
  order.reserve(weights.size());
  for (const Weight& weight : weights) order.emplace_back(order.size(), key_of(weight));
  std::ranges::stable_sort(order, std::greater(), &std::pair<std::size_t, double>::second);
  return order;
}

// By counts alone, so that it is the same in every run.
std::vector<bool> sure_of_a_row(const std::vector<Weight>& weights) {
  std::vector<bool> is_sure(weights.size());
  std::size_t of_program = 0;
  std::size_t of_system = 0;
  for (const auto& [index, instructions] :
       descending(weights, [](const Weight& weight) { return weight.instructions; })) {
    const Weight& weight = weights[index];
    const bool has_room = weight.is_of_system ? of_system++ < sure_rows_of_system
                                              : of_program++ < sure_rows_of_program;
    is_sure[index] = has_room || weight.has_flops || weight.has_unknown || weight.calls_system;
  }
  return is_sure;
}

}  // namespace

void Weight::add(const AddressTime& time) {
  *this += {.samples = time.samples,
            .seconds = time.seconds,
            .thread_seconds = time.thread_seconds,
            .waiting_seconds = time.waiting_seconds,
            .blocked_seconds = time.blocked_seconds,
            .page_faults = time.page_faults};
}

void Weight::add(const InstructionCounts& counts) {
  has_flops = has_flops || counts.flops != 0;
  has_unknown = has_unknown || counts.unknown;
  instructions += static_cast<double>(counts.executions);
  l1_bytes += static_cast<double>(counts.loaded_bytes + counts.stored_bytes);
  l2_bytes += counts.moved_bytes[0];
  l3_bytes += counts.moved_bytes[1];
  dram_bytes += counts.moved_bytes[2];
}

Weight sum_of(const std::vector<Weight>& weights) {
  Weight all;
  for (const Weight& weight : weights) all += weight;
  return all;
}

std::vector<Ranked> rank(const std::vector<Weight>& weights) {
  const Weight all = sum_of(weights);
  const auto heat_of = [&](const Weight& weight) {
    return std::max(share_of(weight, all, &Weight::seconds),
                    share_of(weight, all, &Weight::thread_seconds)) +
           share_of(weight, all, &Weight::instructions);
  };
  std::vector<Ranked> ranking;
  for (std::size_t with_loops = 0; const auto& [index, heat] : descending(weights, heat_of)) {
    const Weight& weight = weights[index];
    const bool is_hot =
        heat >= least_hot_share && (weight.samples >= 5 || weight.instructions >= 5e6);
    ranking.push_back({index, (is_hot || !weight.is_of_system) && with_loops++ < most_with_loops});
  }
  return ranking;
}

std::vector<Detail> choose_details(const std::vector<Weight>& weights) {
  std::vector<Detail> details(weights.size(), Detail::function);
  for (const auto& [index, has_loops] : rank(weights)) {
    if (has_loops) details[index] = Detail::loops;
  }
  const std::vector<bool> is_sure = sure_of_a_row(weights);
  const Weight all = sum_of(weights);
  Weight cold;
  for (const auto& [index, lightness] :
       descending(weights, [&](const Weight& weight) { return -largest_share(weight, all); })) {
    Weight more = cold;
    more += weights[index];
    if (details[index] == Detail::loops || is_sure[index] ||
        largest_share(more, all) >= most_cold_share)
      continue;
    cold = more;
    details[index] = Detail::module;
  }
  return details;
}

}  // namespace rafter::collect
