#include <fmt/format.h>

#include "report/page/members.h"

namespace rafter::report {
namespace {

// In columns and in microseconds, because there may be very many.
void add_stretch(Json& lane, double start, double end, const Json& subject) {
  lane["start"].push_back(value(std::round(1e7 * start) / 10));
  lane["end"].push_back(value(std::round(1e7 * end) / 10));
  lane["subject"].push_back(subject);
}

}  // namespace

void add_streams(const Profile& profile, Json& root) {
  for (std::size_t index = 0; const GpuTime& gpu : profile.gpus) {
    Json& object = root["gpus"][index++];
    std::map<Spent, Json> gaps;
    for (const Gap& gap : gpu.gaps)
      add_stretch(gaps[gap.cause], gap.start, gap.end, gap.place.value_or(-1));
    object["gaps"] = Json::array();
    for (auto& [cause, lane] : gaps) {
      lane["name"] = name_of(cause);
      object["gaps"].push_back(std::move(lane));
    }
    std::map<int, Json> streams;
    for (const Kernel& kernel : profile.kernels) {
      for (const StreamSlice& slice : kernel.slices) {
        if (kernel.device == gpu.device && slice.process == gpu.process)
          add_stretch(streams[slice.stream], slice.start, slice.end, kernel.id);
      }
    }
    object["streams"] = Json::array();
    for (auto& [number, lane] : streams) {
      lane["name"] = fmt::format("Stream {}", number);
      object["streams"].push_back(std::move(lane));
    }
  }
}

}  // namespace rafter::report
