#include "collect/gpu/work_pass.h"

#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "base/install.h"
#include "base/scratch_folder.h"
#include "base/terminal.h"
#include "base/text.h"
#include "import/formats/ncu_report.h"
#include "launch/streams.h"

namespace rafter::collect {
namespace {

constexpr std::size_t most_kernels = 40;
constexpr const char* most_launches = "320";
constexpr double least_share = 0.001;
constexpr double replays_of_a_launch = 50;  // at most; the program may sleep through them all

// Nsight Compute numbers the launches of each kernel and shape apart, and takes one list of numbers
// for all. The second is the warm one, unless there is none.
std::string launches_to_measure(const GpuActivity& activity) {
  std::multimap<double, std::pair<std::string, double>, std::greater<>> groups;
  double all = 0;
  for (const auto& [uuid, device] : activity.devices) {
    for (const auto& [name, kernel] : device.kernels) {
      for (const auto& [shape, group] : kernel.groups) {
        if (group.is_of_copies) continue;
        groups.emplace(*group.launches.seconds, std::pair(name, group.launches.count));
        all += *group.launches.seconds;
      }
    }
  }
  std::set<std::string> names;
  std::set<int> ordinals;
  for (const auto& [seconds, group] : groups) {
    if (seconds < least_share * all || names.size() == most_kernels) break;
    std::string pattern = group.first;
    std::ranges::replace_if(
        pattern,
        [](char letter) { return !is_letter(letter) && !is_digit(letter) && letter != '_'; }, '.');
    names.insert(pattern);
    ordinals.insert(group.second > 1 ? 2 : 1);
  }
  return names.empty()
             ? ""
             : fmt::format("::regex:^({})$:{}", fmt::join(names, "|"), fmt::join(ordinals, "|"));
}

bool communicates(const GpuActivity& activity) {
  return std::ranges::any_of(activity.devices, [](const auto& device) {
    return std::ranges::any_of(device.second.kernels, [](const auto& kernel) {
      return steps::kind_of_kernel(kernel.first) == steps::ActivityKind::communication ||
             has(kernel.first, "nvshmem");
    });
  });
}

Warning refusal_in(const std::string& output) {
  if (has(output, "ERR_NVGPUCTRPERM")) {
    return {"gpu-not-counted",
            "The GPU's FLOPs and bytes are unknown: its driver keeps the counters for "
            "administrators. The host's owner can allow them, by loading the driver with "
            "NVreg_RestrictProfilingToAdminUsers=0."};
  }
  const std::size_t error = output.find("==ERROR==");
  const std::string reason = error == std::string::npos
                                 ? "it measured no launch"
                                 : output.substr(error + 10, output.find('\n', error) - error - 10);
  return {"gpu-not-counted",
          fmt::format("The GPU's FLOPs and bytes are unknown. Nsight Compute says: {}", reason)};
}

// `choice` says which launches. `said` gives what Nsight Compute printed, once it has ended.
WorkPass measure(const launch::Start& start, const std::string& ncu,
                 const std::vector<std::string>& choice, const std::function<std::string()>& said) {
  const ScratchFolder folder;
  const std::string report = folder.path() / "work.ncu-rep";
  launch::Command command{ncu, {"ncu"}, start.command.environment};
  for (const auto& [option, value] : std::initializer_list<std::pair<const char*, std::string>>{
           {"--target-processes", "all"},
           {"--clock-control", "none"},
           {"--cache-control", "none"},
           {"--section-folder", data_file("ncu")},
           {"--section", "RafterRoofline"},
           {"--section", "RafterCauses"},
           {"--apply-rules", "no"},
           {"--import-source", "yes"},
           {"--kernel-name-base", "mangled"}})
    command.arguments.insert(command.arguments.end(), {option, value});
  command.arguments.insert(command.arguments.end(), choice.begin(), choice.end());
  command.arguments.insert(command.arguments.end(), {"--export", report, start.command.path});
  command.arguments.insert(command.arguments.end(), start.command.arguments.begin() + 1,
                           start.command.arguments.end());
  WorkPass pass{launch::Process(command, start.streams, start.signals).run()};
  const std::string tail = said();
  if (Descriptor file(open(report.c_str(), O_RDONLY | O_CLOEXEC)); file) {
    import::Input measured("Nsight Compute's report", std::move(file));
    pass.measured = import::read_measured_launches(measured);
  } else {
    pass.measured.warnings = {refusal_in(tail)};
  }
  return pass;
}

}  // namespace

WorkPass run_work_pass_alone(const launch::Start& start) {
  const std::optional<std::string> ncu = import::find_ncu();
  if (!ncu) {
    throw Error(ExitStatus::bad_input, "--pass gpu needs Nsight Compute",
                "put its 'ncu' on PATH; installing it needs no root");
  }
  const ScratchFolder folder;
  const std::string log = folder.path() / "log";
  return measure(start, *ncu,
                 {"--filter-mode", "per-launch-config", "--launch-count", "2", "--kernel-name",
                  "regex:^(?!.*(nccl|nvshmem))", "--log-file", log},
                 [&] {
                   std::ostringstream text;
                   text << std::ifstream(log).rdbuf();
                   return text.str();
                 });
}

WorkPass run_work_pass(launch::Start start, const GpuActivity& activity) {
  if (communicates(activity)) {
    const Warning would_hang{
        "gpu-not-counted",
        "The GPU's counters were not read. Nsight Compute runs one kernel at a "
        "time, and this program's wait for each other. Record it on one GPU."};
    return {.measured = {.warnings = {would_hang}}};
  }
  const std::string chosen = launches_to_measure(activity);
  const std::optional<std::string> ncu = import::find_ncu();
  if (!ncu) {
    const Warning missing{"gpu-not-counted",
                          "The GPU's FLOPs and bytes are unknown: they need Nsight Compute. Put "
                          "its 'ncu' on PATH; installing it needs no root."};
    return {.measured = {.warnings = {missing}}};
  }
  if (chosen.empty()) return {};
  show_progress("rafter: gpu pass, with the program's output hidden");
  launch::HiddenOutput output;
  start.streams.output = output.descriptor();
  *start.streams.patience *= replays_of_a_launch;
  WorkPass pass = measure(start, *ncu, {"--kernel-id", chosen, "--launch-count", most_launches},
                          [&] { return output.finish(); });
  show_progress("");
  return pass;
}

}  // namespace rafter::collect
