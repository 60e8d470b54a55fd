// Advice that holds for several operators at once is given once, with the sum of their savings.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/steps.h"
#include "analysis/operators.h"
#include "analysis/rates.h"
#include "base/text.h"
#include "base/units.h"

namespace rafter::analysis {
namespace {

// A library's product is taken to reach this much of a roof, and to last no less than a launch.
constexpr double attainable_share = 0.6;
constexpr double shortest_call = 5e-6;
constexpr double least_of_the_gpu = 0.01;

struct Gain {
  const Judged* row;
  double seconds;
};

// The figures of one call of an operator that has FLOPs and bytes, on a device that has a DRAM
// roof.
class Product {
 public:
  Product(const Judged& row, const Roofs& roofs)
      : roofs_(roofs),
        facts_(*row.kernel->op),
        precision_(*main_precision(row.work)),
        seconds_(summed_seconds(row.work) / *row.kernel->calls),
        flops_(row.work.flops->at(precision_) / *row.kernel->calls),
        bytes_(row.work.bytes.at(Level::dram) / *row.kernel->calls),
        bandwidth_(roofs.bandwidth(Level::dram, 1)->value) {}

  // Each is the share of its time that it would save.
  double if_aligned() const {
    const bool is_narrow = precision_ != Precision::fp32 && precision_ != Precision::fp64;
    const double gain = facts_.odd_width && is_narrow ? gain_at(precision_, 1) : 0;
    return gain > 0.3 ? gain : 0;
  }
  double if_narrower() const {
    if (precision_ != Precision::fp32) return 0;
    return roofs_.of_class({Operation::tile, Precision::tf32, 0}, 1)
               ? gain_at(Precision::tf32, 1)
               : gain_at(Precision::bf16, 0.5);
  }
  // Twice the batch does the same work with half the reads of the weights.
  double if_doubled() const {
    const double rows = facts_.batch.value_or(INFINITY);
    const bool is_of_weights = flops_ / bytes_ * element_bytes() / 2 > 0.75 * rows;
    return is_of_weights && 2 * rows <= saturating_batch() ? 0.75 / 2 : 0;
  }

  // Each weight then has enough FLOPs to fill the time that it takes to fetch.
  double saturating_batch() const {
    const auto peak = roofs_.peak(precision_, 1);
    return peak ? peak->value / bandwidth_ * element_bytes() / 2 : 0;
  }

 private:
  double element_bytes() const {
    return precision_ == Precision::fp64                                    ? 8
           : precision_ == Precision::fp32 || precision_ == Precision::tf32 ? 4
           : precision_ == Precision::fp16 || precision_ == Precision::bf16 ? 2
                                                                            : 1;
  }

  double gain_at(Precision precision, double byte_share) const {
    const auto peak = roofs_.of_class({Operation::tile, precision, 0}, 1);
    if (!peak) return 0;
    const double least = std::max(flops_ / peak->value, byte_share * bytes_ / bandwidth_);
    return std::max(0.0, 1 - (shortest_call + least / attainable_share) / seconds_);
  }

  const Roofs& roofs_;
  const Operator& facts_;
  Precision precision_;
  double seconds_;
  double flops_;
  double bytes_;
  double bandwidth_;
};

class OperatorAdviser {
 public:
  OperatorAdviser(const Profile& profile, const Findings& findings, int device)
      : roofs_(profile.devices[device]) {
    for (const Judged& row : findings.kernels) {
      if (row.kernel->device != device || !(row.work.seconds > 0)) continue;
      if (row.kernel->kind == KernelKind::gpu) whole_ += *row.work.seconds;
      if (row.kernel->op && row.joinable && row.kernel->calls > 0) weigh(row);
    }
  }

  void advise(std::vector<Advice>& found) {
    add(
        found, "fuse-elementwise", chains_,
        [&](const Judged&) {
          return fmt::format("Element-wise operators store values that the next one loads: {}.",
                             names_in(chains_));
        },
        "Fuse each chain, with torch.compile or in one kernel of your own.");
    add(
        found, "misaligned-shape", odd_,
        [](const Judged& row) {
          return fmt::format(
              "A matrix has rows of {:.0f} elements. The tensor cores' fast kernels "
              "need rows that are a multiple of 16 bytes.",
              *row.kernel->op->odd_width);
        },
        "Pad that extent to a multiple of 64.");
    add(
        found, "fp32-products", wide_,
        [&](const Judged&) {
          return fmt::format("These run in FP32, at a fraction of the tensor cores' rate: {}.",
                             names_in(wide_));
        },
        "Where that is accurate enough, allow TF32 (torch.set_float32_matmul_precision(\"high\"), "
        "or "
        "cuBLAS's math mode), or use 16-bit types (torch.autocast).");
    add(
        found, "small-batch", narrow_,
        [&](const Judged& row) {
          return fmt::format(
              "Each weight that is fetched serves a batch of {:.0f}, and it takes "
              "{:.0f} to saturate this GPU.",
              *row.kernel->op->batch, Product(row, roofs_).saturating_batch());
        },
        "Raise the batch; the saving is for twice its size, and the same work in all.");
  }

 private:
  void weigh(const Judged& row) {
    const auto note = [&](std::vector<Gain>& gains, double share) {
      if (share > 0) gains.push_back({&row, share * *row.work.seconds});
    };
    note(chains_, row.kernel->op->fusable_seconds / summed_seconds(row.work));
    if (!is_of_matrices(row.kernel->op->kind) || !main_precision(row.work) ||
        !(row.work.bytes.contains(Level::dram) && roofs_.bandwidth(Level::dram, 1)))
      return;
    const Product product(row, roofs_);
    note(odd_, product.if_aligned());
    note(wide_, product.if_narrower());
    note(narrow_, product.if_doubled());
  }

  static std::string names_in(const std::vector<Gain>& gains) {
    std::vector<std::string> names;
    for (const Gain& gain : gains) {
      if (std::ranges::count(names, gain.row->kernel->name) == 0)
        names.push_back(gain.row->kernel->name);
    }
    return listed(names);
  }

  void add(std::vector<Advice>& found, const char* id, std::vector<Gain>& gains,
           const auto& evidence, const char* change) const {
    std::ranges::stable_sort(gains, std::greater(), &Gain::seconds);
    Advice advice{.id = id, .change = change};
    for (const Gain& gain : gains) {
      advice.saved_seconds += gain.seconds;
      advice.kernels.push_back(gain.row->kernel);
    }
    if (gains.empty() || advice.saved_seconds < least_of_the_gpu * whole_) return;
    advice.evidence = evidence(*gains.front().row);
    advice.rows = advice.kernels;
    std::tie(advice.file, advice.line) = std::tie(advice.rows[0]->file, advice.rows[0]->line);
    found.push_back(std::move(advice));
  }

  Roofs roofs_;
  double whole_ = 0;
  std::vector<Gain> chains_;
  std::vector<Gain> odd_;
  std::vector<Gain> wide_;
  std::vector<Gain> narrow_;
};

}  // namespace

void advise_on_operators(const Profile& profile, const Findings& findings,
                         std::vector<Advice>& found) {
  for (int device = 0; device < std::ssize(profile.devices); ++device) {
    if (profile.devices[device].kind == DeviceKind::gpu)
      OperatorAdviser(profile, findings, device).advise(found);
  }
}

}  // namespace rafter::analysis
