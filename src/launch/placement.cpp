#include "launch/placement.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdio>

#include "base/descriptor.h"
#include "base/text.h"
#include "wire/ranks.h"

namespace rafter::launch {
namespace {

using Environment = std::vector<std::string>;

std::optional<std::string> text_in(const Environment& environment, const std::string& name) {
  for (const std::string& entry : environment) {
    if (entry.starts_with(name + "=")) return entry.substr(name.size() + 1);
  }
  return std::nullopt;
}

std::optional<int> first_of(const Environment& environment,
                            std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const auto number = wire::number_in(environment, name)) return number;
  }
  return std::nullopt;
}

// "4(x3),2" is three nodes of four tasks, and one of two.
std::optional<int> tasks_on_node(const Environment& environment) {
  const std::string list = text_in(environment, "SLURM_STEP_TASKS_PER_NODE").value_or("");
  int node = wire::number_in(environment, "SLURM_NODEID").value_or(0);
  for (const std::string_view part : words_of(list, ",")) {
    const std::vector<std::string_view> numbers = words_of(part, "(x)");
    std::array<int, 2> values{1, 1};
    for (std::size_t index = 0; index < std::min(numbers.size(), values.size()); ++index)
      std::from_chars(numbers[index].begin(), numbers[index].end(), values.at(index));
    if (node < values[1]) return values[0];
    node -= values[1];
  }
  return std::nullopt;
}

std::optional<int> neighbours_in(const Environment& environment) {
  if (const auto told = first_of(environment, {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                               "MV2_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE",
                                               "JSM_NAMESPACE_LOCAL_SIZE"})) {
    return told;
  }
  // Flux does not tell, but spreads its tasks evenly.
  const int tasks = wire::number_in(environment, "FLUX_JOB_SIZE").value_or(0);
  const int nodes = wire::number_in(environment, "FLUX_JOB_NNODES").value_or(0);
  return tasks > 0 && nodes > 0 ? std::optional((tasks - 1) / nodes + 1) : std::nullopt;
}

}  // namespace

std::optional<Placement> placement_in(const Environment& environment, bool has_terminal) {
  const int role = wire::role_of("", environment);
  const auto rank = role >= 0 ? role : wire::number_in(environment, "SLURM_PROCID");
  if (!rank) return std::nullopt;
  const auto local = neighbours_in(environment);
  // The steps that such a shell starts inherit the variable, but not the terminal.
  if (*rank == 0 && !local && has_terminal && text_in(environment, "SLURM_PTY_PORT"))
    return std::nullopt;
  Placement placement{*rank,
                      first_of(environment, {"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE",
                                             "PMI_SIZE", "FLUX_JOB_SIZE", "JSM_NAMESPACE_SIZE"}),
                      std::max(local.value_or(tasks_on_node(environment).value_or(1)), 1)};
  // Another launcher's job need not have as many ranks as its allocation has tasks.
  if (!placement.size && !local)
    placement.size = first_of(environment, {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"});
  for (const char* name : {"PMIX_NAMESPACE", "PALS_APID", "FLUX_JOB_ID"}) {
    if (!placement.job) placement.job = text_in(environment, name);
  }
  if (const auto job = text_in(environment, "SLURM_JOB_ID"); job && !local) {
    // The steps of a script and of an interactive shell have numbers beyond an int's.
    const auto step = wire::number_in(environment, "SLURM_STEP_ID");
    if (*rank == 0 && (step ? placement.size == 1 : role < 0)) return std::nullopt;
    if (step) placement.job = *job + "." + std::to_string(*step);
  }
  return placement;
}

std::optional<Placement> own_placement() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  const Descriptor terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  return placement_in(environment, static_cast<bool>(terminal));
}

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::string file_name_for(const std::string& pattern, int rank) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::string pair = pattern.substr(at, 2);
    const std::string meant = pair == "%r"   ? std::to_string(rank)
                              : pair == "%h" ? host_name()
                              : pair == "%%" ? "%"
                                             : "";
    name += meant.empty() ? pair.substr(0, 1) : meant;
    if (!meant.empty()) ++at;
  }
  return name;
}

std::string as_pattern(const std::string& name) {
  std::string pattern;
  for (const char letter : name) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern;
}

}  // namespace rafter::launch
