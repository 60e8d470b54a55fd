// The Trace Event Format's JSON, in which a slice nests in one that spans it on the same thread.
#include <fmt/format.h>

#include "analysis/rates.h"
#include "analysis/timeline.h"
#include "report/export/export.h"
#include "report/names.h"
#include "report/values.h"

namespace rafter::report {
namespace {

// Whole microseconds, so that neighbours meet exactly. Threads are numbered from 1, as 0 is idle.
Json event_of(const char* kind, const std::string& name, const Window& window, Json arguments) {
  return {{"ph", kind},
          {"name", name},
          {"pid", 1},
          {"tid", window.thread + 1},
          {"ts", value(std::round(1e6 * window.start))},
          {"args", std::move(arguments)}};
}

Json slice_of(const char* category, const std::string& name, const Window& first, double end,
              Json arguments) {
  Json event = event_of("X", name, first, std::move(arguments));
  event["cat"] = category;
  event["dur"] = value(std::round(1e6 * end) - std::round(1e6 * first.start));
  return event;
}

Json figures_of_window(const analysis::Judged& judged) {
  const Work& work = judged.work;
  Json figures{{"working_seconds", value(work.thread_seconds)},
               {"instructions", value(work.instructions)},
               {"flops", value(total_flops(work))},
               {"bound", value(judged.verdict.bound_name())}};
  for (const auto& [level, bytes] : work.bytes) figures[name_of(level)] = value(bytes);
  return figures;
}

}  // namespace

std::string trace(const Profile& profile) {
  require_data(profile, View::timeline);
  const analysis::Findings findings = analysis::examine(profile);
  const std::vector<analysis::Moment> moments = analysis::timeline_of(profile, findings).moments;
  Json events = Json::array();
  events.push_back(event_of("M", "process_name", {}, {{"name", title_of(profile, 80)}}));
  for (auto moment = moments.begin(), visit_end = moment; moment != moments.end(); ++moment) {
    const Window& window = *moment->window;
    const std::string thread = fmt::format("Thread {}", window.thread);
    if (moment == moments.begin() || moment[-1].window->thread != window.thread)
      events.push_back(event_of("M", "thread_name", window, {{"name", thread}}));
    if (moment == visit_end) {
      visit_end = std::find_if(moment, moments.end(), [&](const analysis::Moment& later) {
        return later.phase != moment->phase || later.window->thread != window.thread;
      });
      events.push_back(slice_of("phase", fmt::format("Phase {}", moment->phase), window,
                                visit_end[-1].window->end, Json::object()));
    }
    const Kernel* kernel = moment->judged.kernel;
    events.push_back(slice_of("window", kernel != nullptr ? label(*kernel, 80) : "[no main kernel]",
                              window, window.end, figures_of_window(moment->judged)));
    const auto flops = total_flops(window.work);
    if (flops && window.end > window.start)
      events.push_back(
          event_of("C", thread, window, {{"GFLOP/s", *flops / 1e9 / (window.end - window.start)}}));
  }
  return Json{{"traceEvents", std::move(events)}}.dump(-1, ' ', false,
                                                       Json::error_handler_t::replace) +
         "\n";
}

}  // namespace rafter::report
