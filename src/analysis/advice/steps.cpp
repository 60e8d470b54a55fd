#include "analysis/advice/steps.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/gpu_steps.h"
#include "base/text.h"
#include "base/units.h"

namespace rafter::analysis {
namespace {

constexpr double least_of_a_step = 0.05;
// Fewer launches are no loop that could be captured or overlapped.
constexpr double fewest_launches = 20;

class StepAdviser {
 public:
  StepAdviser(const GpuTime& gpu, const Kernel& longest, std::vector<Advice>& found)
      : gpu_(gpu), spent_(gpu.usual.spent), longest_(longest), found_(found) {}

  void on_launches() {
    if (gpu_.usual.launches < fewest_launches) return;
    add("launch-bound", spent_[Spent::launch],
        fmt::format("The GPU waits for the host's launches for {} of {}: they are {} apart, and "
                    "each keeps it busy for {}.",
                    share(spent_[Spent::launch]), period(),
                    format_seconds((spent_.busy() + spent_[Spent::launch]) / gpu_.usual.launches),
                    format_seconds(spent_.busy() / gpu_.usual.launches)),
        "Capture the step in a CUDA graph, or use torch.compile with mode=\"reduce-overhead\". A "
        "profiler slows launches too, most with Python's stacks, so the gain may be smaller.");
  }

  void on_host() {
    for (const Spent cause : {Spent::host, Spent::sync}) {
      const auto place = std::ranges::find(gpu_.places, cause, &IdlePlace::cause);
      // What happens once or twice, and not in most steps, is no part of the loop.
      if (place == gpu_.places.end() ||
          (place->gaps < 3 && (!gpu_.steps || 2 * place->gaps <= gpu_.steps->count)))
        continue;
      const std::string where = place->name.empty() ? "" : fmt::format(", in `{}`", place->name);
      Advice* advice =
          cause == Spent::host
              ? add("host-bound", place->seconds,
                    fmt::format("The GPU is idle for {} of {} while the host does other work{}.",
                                share(place->seconds), period(), where),
                    "Do that work ahead, in another thread or process, or take it out of the loop. "
                    "If it only prepares launches, capture them in a CUDA graph.")
              : add("waits-for-result", place->seconds,
                    fmt::format("The GPU is idle for {} of {} because the host waits for it{}.",
                                share(place->seconds), period(), where),
                    "Keep results on the GPU and read them less often; copy from pinned memory, "
                    "without blocking.");
      if (advice != nullptr)
        std::tie(advice->file, advice->line) = std::tie(place->file, place->line);
    }
  }

  // Only as much can be hidden as there is computing that does not hide some already.
  void on_communication() {
    const double exposed = spent_[Spent::communicating];
    const double hidden = gpu_.usual.communication_seconds - exposed;
    add("exposed-communication", std::min(exposed, spent_[Spent::computing] - hidden),
        fmt::format("For {} of {} the GPU only communicates.", share(exposed), period()),
        "Start each collective as soon as its input is ready, and compute something else until its "
        "result is needed; or send fewer bytes.");
  }

  void on_straggler(const Waits& waits) {
    add("straggler", std::min(waits.caused_seconds, spent_.all()),
        fmt::format("Rank {} comes last to {} of {} collectives, and the others wait for it.",
                    gpu_.rank.value_or(gpu_.number), waits.calls_last, waits.calls),
        "Give it less work, or look at its input, its host and its clocks.");
  }

 private:
  std::string share(double seconds) const { return format_percent(seconds / spent_.all()); }
  const char* period() const { return gpu_.steps ? "a step" : "its time"; }

  Advice* add(const char* id, double saved, std::string evidence, const char* change) {
    if (!(saved >= least_of_a_step * spent_.all()) || saved <= 0) return nullptr;
    return &found_.emplace_back(Advice{.id = id,
                                       .evidence = std::move(evidence),
                                       .change = change,
                                       .saved_seconds = saved,
                                       .kernels = {&longest_},
                                       .rows = {&longest_},
                                       .is_of_step = true});
  }

  const GpuTime& gpu_;
  const Spending& spent_;
  const Kernel& longest_;
  std::vector<Advice>& found_;
};

}  // namespace

// Ranks go in step, so a change saves only what it saves the rank that gains least.
void advise_on_steps(const Profile& profile, const Findings& findings, std::vector<Advice>& found) {
  const std::vector<std::optional<Waits>> waits = waits_of(profile);
  std::vector<Advice> of_each;
  std::vector<Advice> stragglers;
  double least_caused = INFINITY;
  for (const auto& each : waits)
    least_caused = std::min(least_caused, each ? each->caused_seconds : INFINITY);
  for (std::size_t index = 0; index < profile.gpus.size(); ++index) {
    const GpuTime& gpu = profile.gpus[index];
    const auto row = std::ranges::find(findings.rows, gpu.device,
                                       [](const Judged& each) { return each.kernel->device; });
    if (row == findings.rows.end()) continue;
    StepAdviser adviser(gpu, *row->kernel, of_each);
    adviser.on_launches();
    adviser.on_host();
    adviser.on_communication();
    if (!waits[index]) continue;
    Waits excess = *waits[index];
    excess.caused_seconds -= least_caused;
    StepAdviser(gpu, *row->kernel, stragglers).on_straggler(excess);
  }
  const auto ranks =
      std::ranges::count_if(profile.gpus, [](auto& gpu) { return gpu.rank.has_value(); });
  if (ranks > 1) {
    std::ranges::stable_sort(of_each, {}, &Advice::saved_seconds);
  } else {
    std::ranges::stable_sort(of_each, std::greater(), &Advice::saved_seconds);
  }
  for (const Advice& advice : of_each) {
    if (std::ranges::count(of_each, advice.id, &Advice::id) >= ranks &&
        std::ranges::count(found, advice.id, &Advice::id) == 0)
      found.push_back(advice);
  }
  if (!stragglers.empty())
    found.push_back(std::ranges::max(stragglers, {}, &Advice::saved_seconds));
}

}  // namespace rafter::analysis
