// Advice for GPU kernels, and on the copies to and from their device.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/gpu.h"
#include "analysis/advice/subject.h"
#include "analysis/rates.h"
#include "base/text.h"
#include "base/units.h"

namespace rafter::analysis {
namespace {

constexpr double least_excess = 1.8;
constexpr double least_saved_share = 0.05;

// "sum" of "sum += a[i] * b;"
std::string assigned_in(std::string_view line) {
  const std::size_t end = std::min(line.find('='), line.find('['));
  const std::vector<std::string_view> words = words_of(line.substr(0, end), " \t+-*/");
  if (!has(line, "=") || words.empty() || has(line.substr(0, end), "(")) return "";
  return fmt::format(" Most go into `{}`.", words.back());
}

class Adviser {
 public:
  Adviser(const Profile& profile, const Judged& row, Found& found)
      : profile_(profile),
        row_(row),
        kernel_(*row.kernel),
        work_(row.work),
        seconds_(*work_.seconds),
        roofs_(profile.devices[kernel_.device]),
        found_(found) {}

  void advise() {
    for (const ObjectUse& use : kernel_.uses) {
      all_sectors_ += use.device.sectors.value_or(0);
      all_bytes_ += use.loaded_bytes + use.stored_bytes;
    }
    for (const ObjectUse& use : kernel_.uses) {
      on_excess(use);
      on_placement(use);
    }
    on_precision();
    on_divergence();
    on_occupancy();
  }

 private:
  std::optional<double> counter(const std::string& name) const {
    const auto found = kernel_.evidence.counters.find(name);
    return found == kernel_.evidence.counters.end() ? std::nullopt : std::optional(found->second);
  }

  // What no change to the instructions can take away.
  double dram_seconds() const {
    const auto roof = roofs_.bandwidth(Level::dram, 1);
    return roof && work_.bytes.contains(Level::dram) ? work_.bytes.at(Level::dram) / roof->value
                                                     : 0;
  }

  Advice& add(std::string id, std::string evidence, std::string change, double saved) {
    return found_.emplace_back(Advice{std::move(id),
                                      std::move(evidence),
                                      std::move(change),
                                      std::clamp(saved, 0.0, seconds_),
                                      {&kernel_},
                                      {},
                                      kernel_.file,
                                      kernel_.line,
                                      {&kernel_}});
  }

  void add(const ObjectUse& use, const char* id, const std::string& evidence, const char* change,
           double saved) {
    Advice& advice =
        add(id, fmt::format(fmt::runtime(evidence), quoted(profile_.objects[use.object])), change,
            saved);
    advice.object = use.object;
    if (use.device.line)
      std::tie(advice.file, advice.line) = std::pair(use.device.file, use.device.line);
  }

  // Of the time; without samples, by its bytes.
  double share_of(const ObjectUse& use) const {
    return use.device.stall_share.value_or((use.loaded_bytes + use.stored_bytes) / all_bytes_);
  }

  void on_excess(const ObjectUse& use) {
    const DeviceUse& device = use.device;
    const double spare = std::max(seconds_ - dram_seconds(), 0.25 * seconds_);
    if (device.ideal_sectors > 0 && device.sectors >= least_excess * *device.ideal_sectors) {
      const double excess = (*device.sectors - *device.ideal_sectors) / all_sectors_;
      // Where the fetched sectors are not used by others either, they also come from DRAM.
      const bool reaches_dram = work_.bytes.contains(Level::dram) &&
                                work_.bytes.at(Level::dram) > least_excess * all_bytes_;
      double waiting = 0;
      for (const ObjectUse& each : kernel_.uses)
        waiting += each.device.sectors ? share_of(each) : 0;
      add(use, "uncoalesced",
          fmt::format("Accesses to {{}} take {} times the sectors that they need.",
                      rounded(*device.sectors / *device.ideal_sectors)),
          "Let neighbouring threads touch neighbouring elements: swap the indices, or keep each "
          "field in an array of its own.",
          excess * std::min(1.0, 2 * waiting) * (reaches_dram ? seconds_ : spare));
    }
    if (device.ideal_wavefronts > 0 &&
        device.wavefronts >= least_excess * *device.ideal_wavefronts) {
      // A multiprocessor serves one wavefront a cycle.
      const double excess = *device.wavefronts - *device.ideal_wavefronts;
      const auto units = profile_.devices[kernel_.device].units;
      const double share =
          work_.cycles > 0 && units ? excess / *units / *work_.cycles : share_of(use);
      add(use, "bank-conflicts",
          fmt::format(
              "Accesses to {{}} take {} times the passes through shared memory that they need.",
              rounded(*device.wavefronts / *device.ideal_wavefronts)),
          "Pad each row by one element, or swizzle the index.", std::min(share * seconds_, spare));
    }
  }

  void on_placement(const ObjectUse& use) {
    const DeviceUse& device = use.device;
    const double bytes = use.loaded_bytes + use.stored_bytes;
    if (bytes < 0.1 * all_bytes_) return;
    const double at_stake = seconds_ * std::max(share_of(use), 0.5 * bytes / all_bytes_);
    if (use.stored_bytes == 0 && device.uniform_bytes > 0.8 * bytes) {
      add(use, "uniform-reads", "Every thread scans the same elements of {}.",
          "Load it into shared memory once for each block, or keep it in __constant__ memory.",
          std::min(0.7 * at_stake, seconds_ - dram_seconds()));
    }
    if (device.accumulated_bytes > 0.5 * use.stored_bytes) {
      add(use, "global-accumulation", "A loop adds into {} in global memory on every trip.",
          "Add into a local variable, and store it once; or mark the pointers __restrict__.",
          at_stake);
    }
    if (profile_.objects[use.object].kind == ObjectKind::local) {
      const bool spills = profile_.objects[use.object].name.starts_with('[');
      add(use, "register-spills",
          spills ? "Registers do not suffice, and {} go to local memory."
                 : "{} lies in local memory, not in registers.",
          spills ? "Allow more registers (__launch_bounds__, -maxrregcount), or keep fewer values "
                   "live."
                 : "Index it only with constants, by unrolling; or move it to shared memory.",
          at_stake);
    }
  }

  void at_line(Advice& advice, std::optional<double> SourceLine::* figure) const {
    if (kernel_.source.empty()) return;
    const SourceLine& line = *std::ranges::max_element(kernel_.source, {}, figure);
    if (!(line.*figure)) return;
    std::tie(advice.file, advice.line) = std::pair(line.file, line.line);
    if (figure == &SourceLine::fp64_instructions)
      advice.evidence += assigned_in(line.text.value_or(""));
  }

  void on_precision() {
    const auto slow = roofs_.vector_peak(Precision::fp64, 1);
    const auto fast = roofs_.vector_peak(Precision::fp32, 1);
    if (!slow || !fast || fast->value < 8 * slow->value || !work_.flops ||
        !work_.flops->contains(Precision::fp64))
      return;
    const double busy = std::max(
        work_.flops->at(Precision::fp64) / slow->value,
        seconds_ *
            counter("sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_active").value_or(0) /
            100);
    if (busy < 0.4 * seconds_ || busy < dram_seconds()) return;
    at_line(add("fp64-on-slow-units",
                fmt::format("FP64 instructions keep their units busy for {} of the time, and this "
                            "GPU is {} times as fast in FP32.",
                            format_percent(std::min(1.0, busy / seconds_)),
                            rounded(fast->value / slow->value)),
                "Use float where that is accurate enough, and end its constants in f.",
                std::min(busy, seconds_ - dram_seconds())),
            &SourceLine::fp64_instructions);
  }

  void on_divergence() {
    if (!work_.lane_instructions || !(work_.instructions > 0)) return;
    const double lanes = *work_.lane_instructions / *work_.instructions;
    if (lanes > 0.7 * warp_size) return;
    at_line(
        add("divergence",
            fmt::format("Only {} of a warp's 32 threads are active, on average.", rounded(lanes)),
            "Give a warp threads that take the same branches and trips, and make blocks a multiple "
            "of 32.",
            std::min(seconds_ * (1 - lanes / warp_size), seconds_ - dram_seconds())),
        &SourceLine::idle_lanes);
  }

  // Code near a roof has warps enough, however few.
  void on_occupancy() {
    const auto achieved = counter("sm__warps_active.avg.pct_of_peak_sustained_active");
    if (!achieved || *achieved > 25 || !(row_.verdict.mix_headroom > 2.5) ||
        counter("smsp__issue_active.avg.pct_of_peak_sustained_active") > 50)
      return;
    std::pair<double, std::string> limit{1e9, "Use larger blocks, or more of them."};
    for (const auto& [name, change] :
         {std::pair("registers", "Use fewer registers: __launch_bounds__, or -maxrregcount."),
          {"shared_mem", "Use less shared memory for each block."},
          {"blocks", "Use larger blocks."}}) {
      if (const auto blocks = counter(fmt::format("launch__occupancy_limit_{}", name)))
        limit = std::min(limit, {*blocks, change});
    }
    if (counter("launch__waves_per_multiprocessor").value_or(1) < 0.75)
      limit.second = "Launch more blocks: there are too few to fill the device.";
    add("low-occupancy",
        fmt::format("Only {} of the warps that could be resident are, too few to hide latency.",
                    format_percent(*achieved / 100)),
        limit.second, seconds_ * (1 - std::max(*achieved / 50, 1.5 / *row_.verdict.mix_headroom)));
  }

  const Profile& profile_;
  const Judged& row_;
  const Kernel& kernel_;
  const Work& work_;
  const double seconds_;
  const Roofs roofs_;
  Found& found_;
  double all_sectors_ = 0;
  double all_bytes_ = 0;
};

// The variable with most to gain speaks for the others.
void keep_one_of_each(Found own, double seconds, Found& found) {
  std::ranges::stable_sort(own, std::greater(), &Advice::saved_seconds);
  Found kept;
  for (Advice& advice : own) {
    const auto same = std::ranges::find(kept, advice.id, &Advice::id);
    if (same == kept.end()) {
      kept.push_back(std::move(advice));
    } else {
      same->saved_seconds = std::min(same->saved_seconds + advice.saved_seconds, 0.95 * seconds);
      if (advice.saved_seconds > 0.2 * same->saved_seconds) same->evidence += " " + advice.evidence;
    }
  }
  std::ranges::copy_if(kept, std::back_inserter(found), [&](const Advice& advice) {
    return advice.saved_seconds >= least_saved_share * seconds;
  });
}

}  // namespace

bool is_transfer(const Kernel& kernel) {
  return kernel.name.starts_with("[copy ") && has(kernel.name, "host");
}

std::vector<Advice> advise_on_gpus(const Profile& profile, const Findings& findings) {
  Found found;
  double computing = 0;
  double copying = 0;
  const Kernel* longest_copy = nullptr;
  for (const Judged& row : findings.rows) {
    if (row.kernel->kind < KernelKind::gpu || !(row.work.seconds > 0) || !row.joinable ||
        row.kernel->device >= std::ssize(profile.devices))
      continue;
    (is_transfer(*row.kernel) ? copying : computing) += *row.work.seconds;
    if (is_transfer(*row.kernel) && longest_copy == nullptr) longest_copy = row.kernel;
    if (row.kernel->op) continue;
    Found own;
    Adviser(profile, row, own).advise();
    keep_one_of_each(std::move(own), *row.work.seconds, found);
  }
  if (copying > computing && computing > 0 && longest_copy->calls > 2) {
    found.push_back(
        {"transfer-bound",
         fmt::format("Copies between host and device take {} times as long as the kernels.",
                     rounded(copying / computing)),
         "Keep the data on the device between kernels; pin the host's memory, and overlap the "
         "copies that remain.",
         copying / 2,
         {longest_copy},
         {},
         longest_copy->file,
         longest_copy->line,
         {longest_copy}});
  }
  std::erase_if(found, [&](const Advice& advice) {
    return advice.saved_seconds < 0.01 * (copying + computing);
  });
  return found;
}

}  // namespace rafter::analysis
