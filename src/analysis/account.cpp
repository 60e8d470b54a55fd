#include "analysis/account.h"

#include <algorithm>
#include <cmath>

#include "analysis/bounds.h"
#include "analysis/rates.h"

namespace rafter::analysis {
namespace {

constexpr double least_followed_share = 0.6;
// Lifting a limit moves a little time from one row to the next.
constexpr double least_counted_saving = 0.005;

// Leaves the system's part as it is.
void divide(double seconds, const std::map<Cause, double>& weights, Account& account) {
  double all = 0;
  for (const auto& [cause, weight] : weights) all += weight;
  std::erase_if(account.parts, [](const auto& part) { return part.first != Cause::system; });
  if (all <= 0) account.parts[Cause::instructions] = seconds;
  for (const auto& [cause, weight] : weights) account.parts[cause] = seconds * weight / all;
}

}  // namespace

double Account::modelled_seconds() const {
  double sum = 0;
  for (const auto& [cause, seconds] : parts) sum += seconds;
  return sum;
}

std::vector<std::pair<Cause, double>> Account::shares() const {
  std::vector<std::pair<Cause, double>> all(parts.begin(), parts.end());
  if (unexplained > 0) all.emplace_back(Cause::unexplained, *unexplained);
  const double whole = modelled_seconds() + unexplained.value_or(0);
  for (auto& [cause, seconds] : all) seconds /= whole;
  std::ranges::stable_sort(all, std::greater(), &std::pair<Cause, double>::second);
  return all;
}

std::optional<Modelled> whole_model(const Work& work) {
  if (!work.modelled || !work.instructions || work.modelled->without(Lifted::nothing) <= 0 ||
      work.modelled->instructions < least_followed_share * *work.instructions)
    return std::nullopt;
  Modelled whole;
  whole.add(*work.modelled, *work.instructions / work.modelled->instructions);
  return whole;
}

std::optional<Account> account_of(const Work& work) {
  const std::optional<Modelled> model = whole_model(work);
  if (!model) {
    if (work.method.flops != Method::counted || !is_timed(work) ||
        !(work.system_seconds > *work.seconds / 2))
      return std::nullopt;
    return Account{{{Cause::system, *work.system_seconds}},
                   std::max(0.0, *work.seconds - *work.system_seconds)};
  }
  const double as_it_is = model->without(Lifted::nothing);
  std::map<Cause, double> savings;
  for (std::size_t run = 0; run < modelled_causes; ++run) {
    const double saved = as_it_is - model->thread_seconds[run];
    if (saved > least_counted_saving * as_it_is) savings[static_cast<Cause>(run)] = saved;
  }
  Account account{.mispredictions = std::round(model->mispredictions),
                  .tlb_misses = std::round(model->tlb_misses)};
  divide(as_it_is / concurrency(work), savings, account);
  if (work.system_seconds > 0) account.parts[Cause::system] = *work.system_seconds;
  if (is_timed(work))
    account.unexplained = std::max(0.0, *work.seconds - account.modelled_seconds());
  return account;
}

void divide_as(const std::vector<const Account*>& parts, Account& whole) {
  std::map<Cause, double> sums;
  for (const Account* part : parts) {
    for (const auto& [cause, seconds] : part->parts) sums[cause] += seconds;
  }
  sums.erase(Cause::system);
  const auto system = whole.parts.find(Cause::system);
  if (!sums.empty())
    divide(whole.modelled_seconds() - (system != whole.parts.end() ? system->second : 0), sums,
           whole);
}

}  // namespace rafter::analysis
