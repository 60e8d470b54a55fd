// The Trace Event Format's JSON, in which a slice nests in one that spans it on the same thread.
#include <fmt/format.h>

#include <span>

#include "analysis/rates.h"
#include "analysis/timeline.h"
#include "report/export/export.h"
#include "report/names.h"
#include "report/values.h"

namespace rafter::report {
namespace {

using Moments = std::span<const analysis::Moment>;

// Regions overlap phases, so each thread has a track for either. A track is never 0, which is idle.
int phase_track(const Window& window) { return 2 * window.thread + 1; }
int region_track(const Window& window) { return 2 * window.thread + 2; }

// Whole microseconds, so that neighbours meet exactly.
double microseconds(double seconds) { return std::round(1e6 * seconds); }

// The regions in which a window ran most of its instructions, the outermost first.
std::vector<const Kernel*> regions_around(const Window& window, const Profile& profile) {
  std::map<int, double> sums;
  for (const auto& [id, instructions] : window.instructions) {
    if (profile.kernels[id - 1].kind != KernelKind::region) continue;
    for (std::optional<int> at = id; at; at = profile.kernels[*at - 1].parent)
      sums[*at] += instructions;
  }
  std::vector<const Kernel*> regions;
  for (const auto& [id, instructions] : sums) {
    if (2 * instructions > window.work.instructions) regions.push_back(&profile.kernels[id - 1]);
  }
  return regions;
}

class TraceWriter {
 public:
  explicit TraceWriter(const Profile& profile) : profile_(profile) {
    add("M", "process_name", 1, 0)["args"]["name"] = title_of(profile, 80);
  }

  void add_thread(Moments moments) {
    const Window& first = *moments.front().window;
    const std::string thread = fmt::format("Thread {}", first.thread);
    add("M", "thread_name", phase_track(first), 0)["args"]["name"] = thread;
    for (auto moment = moments.begin(), visit_end = moment; moment != moments.end(); ++moment) {
      if (moment == visit_end) {
        while (visit_end != moments.end() && visit_end->phase == moment->phase) ++visit_end;
        add_slice("phase", fmt::format("Phase {}", moment->phase), phase_track(first),
                  moment->window->start, visit_end[-1].window->end);
      }
      add_window(*moment, thread);
    }
    if (add_regions(moments))
      add("M", "thread_name", region_track(first), 0)["args"]["name"] = thread + ": regions";
  }

  // Their tracks follow those of the threads.
  void add_streams() {
    std::map<std::tuple<int, int, int>,
             std::multimap<double, std::pair<const StreamSlice*, const Kernel*>>>
        streams;
    for (const Kernel& kernel : profile_.kernels) {
      for (const StreamSlice& slice : kernel.slices)
        streams[{kernel.device, slice.process, slice.stream}].insert(
            {slice.start, {&slice, &kernel}});
    }
    int track = profile_.timeline.empty() ? 0 : region_track(profile_.timeline.back());
    for (const auto& [key, slices] : streams) {
      const auto [device, process, stream] = key;
      add("M", "thread_name", ++track, 0)["args"]["name"] = fmt::format(
          "{}: stream {} of process {}",
          device < std::ssize(profile_.devices) ? fitted(profile_.devices[device].name, 60) : "GPU",
          stream, process);
      for (const auto& [start, entry] : slices) {
        const auto [slice, kernel] = entry;
        const std::string name = (slice->launches > 1 ? "mostly " : "") + label(*kernel, 80);
        Json& figures = add_slice("gpu", name, track, start, slice->end)["args"];
        figures["launches"] = value(slice->launches);
        figures["busy_seconds"] = slice->busy_seconds;
      }
    }
  }

  Json events = Json::array();

 private:
  Json& add(const char* kind, const std::string& name, int track, double start) {
    return events.emplace_back(Json{{"ph", kind},
                                    {"name", name},
                                    {"pid", 1},
                                    {"tid", track},
                                    {"ts", value(microseconds(start))}});
  }

  Json& add_slice(const char* category, const std::string& name, int track, double start,
                  double end) {
    Json& event = add("X", name, track, start);
    event["cat"] = category;
    event["dur"] = value(microseconds(end) - microseconds(start));
    return event;
  }

  void add_window(const analysis::Moment& moment, const std::string& thread) {
    const Window& window = *moment.window;
    const Work& work = window.work;
    const Kernel* kernel = moment.judged.kernel;
    const auto flops = total_flops(work);
    Json& figures = add_slice("window", kernel != nullptr ? label(*kernel, 80) : "[no main kernel]",
                              phase_track(window), window.start, window.end)["args"];
    figures["working_seconds"] = value(work.thread_seconds);
    figures["instructions"] = value(work.instructions);
    figures["flops"] = value(flops);
    figures["bound"] = value(moment.judged.verdict.bound_name());
    for (const auto& [level, bytes] : work.bytes) figures[name_of(level)] = value(bytes);
    if (flops && window.end > window.start)
      add("C", thread, phase_track(window), window.start)["args"]["GFLOP/s"] =
          *flops / 1e9 / (window.end - window.start);
  }

  // Tells whether there are any. Each slice grows for as long as the next window is in it too.
  bool add_regions(Moments moments) {
    const std::size_t before = events.size();
    std::vector<std::pair<const Kernel*, std::size_t>> open;  // with their places in `events`
    for (const analysis::Moment& moment : moments) {
      const Window& window = *moment.window;
      const std::vector<const Kernel*> regions = regions_around(window, profile_);
      std::size_t depth = 0;
      for (; depth < std::min(open.size(), regions.size()) && open[depth].first == regions[depth];
           ++depth) {
        Json& event = events[open[depth].second];
        event["dur"] = value(microseconds(window.end) - event["ts"].get<double>());
      }
      for (open.resize(depth); depth < regions.size(); ++depth) {
        open.emplace_back(regions[depth], events.size());
        add_slice("region", label(*regions[depth], 80), region_track(window), window.start,
                  window.end);
      }
    }
    return events.size() > before;
  }

  const Profile& profile_;
};

}  // namespace

std::string trace(const Profile& profile) {
  if (std::ranges::all_of(profile.kernels, [](const Kernel& each) { return each.slices.empty(); }))
    require_data(profile, View::timeline);
  const analysis::Findings findings = analysis::examine(profile);
  const std::vector<analysis::Moment> moments = analysis::timeline_of(profile, findings).moments;
  TraceWriter writer(profile);
  for (auto first = moments.begin(), last = first; first != moments.end(); first = last) {
    while (last != moments.end() && last->window->thread == first->window->thread) ++last;
    writer.add_thread({first, last});
  }
  writer.add_streams();
  Json root;
  root["traceEvents"] = std::move(writer.events);
  return root.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace rafter::report
