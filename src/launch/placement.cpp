#include "launch/placement.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <cstdio>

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

}  // namespace

std::optional<Placement> placement_in(const Environment& environment) {
  const int role = wire::role_of("", environment);
  const auto rank = role >= 0 ? role : wire::number_in(environment, "SLURM_PROCID");
  if (!rank) return std::nullopt;
  const auto local = first_of(environment, {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"});
  Placement placement{*rank,
                      first_of(environment, {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                             "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}),
                      std::max(local.value_or(tasks_on_node(environment).value_or(1)), 1),
                      text_in(environment, "PMIX_NAMESPACE")};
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
  return placement_in(environment);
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
