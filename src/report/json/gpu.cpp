#include "report/json/gpu.h"

#include "analysis/gpu_steps.h"
#include "analysis/operators.h"

namespace rafter::report {
namespace {

Json with_spending(Json object, const std::optional<Spending>& spent, double times = 1) {
  object["busy_seconds"] = spent ? Json(spent->busy() / times) : Json();
  object["idle_seconds"] = spent ? Json(spent->idle() / times) : Json();
  object["busy"] = object["idle"] = nullptr;
  for (const Spent on : all_spent) {
    if (spent) object[on < Spent::launch ? "busy" : "idle"][name_of(on)] = (*spent)[on] / times;
  }
  return object;
}

Json with_period(Json object, const Period& period, const Device& device, double times) {
  const analysis::PeakShares shares = analysis::peak_shares(period, device);
  object = with_spending(std::move(object), period.spent, times);
  object.update({{"seconds", period.spent.all() / times},
                 {"launch_count", period.launches / times},
                 {"communication_seconds", period.communication_seconds / times},
                 {"flops_per_second", value(shares.flop_rate)},
                 {"peak_flops_share", value(shares.compute)},
                 {"peak_bandwidth_share", value(shares.bandwidth)},
                 {"modelled_share", value(shares.modelled_share)}});
  return object;
}

Json gpu_object(const GpuTime& gpu, const Device& device,
                const std::optional<analysis::Waits>& waits) {
  Json object =
      with_period({{"device", gpu.device}, {"number", gpu.number}, {"rank", value(gpu.rank)}},
                  gpu.whole, device, 1);
  object["step"] = object["collectives"] = nullptr;
  if (const auto& steps = gpu.steps) {
    object["step"] = with_period({{"count", steps->count},
                                  {"found_by", value(steps->sign)},
                                  {"warm_up_seconds", steps->warm_up_seconds},
                                  {"min_seconds", steps->least_seconds},
                                  {"max_seconds", steps->most_seconds}},
                                 gpu.usual, device, steps->count);
  }
  if (waits) {
    object["collectives"] = {{"calls", waits->calls},
                             {"calls_last", waits->calls_last},
                             {"waited_seconds", waits->waited_seconds},
                             {"caused_seconds", waits->caused_seconds}};
  }
  object["idle_places"] = list(gpu.places, [](const IdlePlace& place) -> Json {
    return {{"cause", value(place.cause)}, {"name", place.name.empty() ? Json() : Json(place.name)},
            {"file", value(place.file)},   {"line", value(place.line)},
            {"gaps", value(place.gaps)},   {"seconds", place.seconds}};
  });
  return object;
}

void add_operator(const Kernel& row, Json& object) {
  const Operator& facts = *row.op;
  object.update({{"shapes", facts.shapes.empty() ? Json() : Json(facts.shapes)},
                 {"class", value(facts.kind)},
                 {"lacks", value(facts.lack)},
                 {"launched", Json::array()}});
  for (const auto& [id, launched] : facts.launched)
    object["launched"].push_back(
        {{"kernel", id}, {"count", value(launched.launches)}, {"seconds", launched.seconds}});
  if (!is_communication(facts.kind)) return;
  const auto bus = analysis::bus_bandwidth(row);
  object.update({{"group_size", value(facts.group_size)},
                 {"message_bytes", value(facts.message_bytes)},
                 {"bus_bandwidth", bus ? Json(bus->mean) : Json()},
                 {"best_bus_bandwidth", bus ? Json(bus->best) : Json()}});
}

}  // namespace

void add_gpus(const Profile& profile, Json& root) {
  for (int device = 0; device < std::ssize(profile.devices); ++device) {
    if (profile.devices[device].kind != DeviceKind::gpu) continue;
    Json& object = root["devices"][device];
    const std::optional<Spending> spent = analysis::spending_of(profile, device);
    object = with_spending(std::move(object), spent);
    object["unknown_work"] = spent ? Json::object() : Json();
    for (const analysis::UnknownWork& part : analysis::unknown_work(profile, device))
      object["unknown_work"][part.lack ? name_of(*part.lack) : "operator"] = part.share;
  }
  for (const Kernel& row : profile.kernels) {
    if (row.op) add_operator(row, root["kernels"][row.id - 1]);
  }
  const auto waits = analysis::waits_of(profile);
  root["gpus"] = Json::array();
  for (std::size_t index = 0; const GpuTime& gpu : profile.gpus)
    root["gpus"].push_back(gpu_object(gpu, profile.devices[gpu.device], waits[index++]));
}

}  // namespace rafter::report
