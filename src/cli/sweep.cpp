#include "analysis/scaling/sweep.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <memory>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/install.h"
#include "base/privacy.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/tool.h"
#include "cli/files.h"
#include "cli/machine_cache.h"
#include "cli/sweep_points.h"
#include "cli/verbs.h"
#include "launch/command.h"
#include "launch/placement.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

namespace fs = std::filesystem;
using analysis::Parameters;

struct SweepArguments {
  std::vector<std::string> parameters;
  std::vector<std::string> environment;
  std::vector<std::string> command;
  std::optional<std::string> output;
  std::optional<std::string> caches;
  std::optional<std::string> region;
  std::optional<double> repeats;
  bool once = false;
  bool twice = false;
};

volatile std::sig_atomic_t interruption = 0;

std::vector<Parameters> checked_points(const SweepArguments& given) {
  if (given.command.empty() || given.parameters.empty())
    throw Error(ExitStatus::bad_input, "a sweep needs a --param and a program",
                "write 'rafter sweep --param n=1K..64M -- ./app {n}'");
  if (const double repeats = given.repeats.value_or(1);
      !(repeats >= 1 && repeats <= 100) || repeats != static_cast<int>(repeats))
    throw Error(ExitStatus::bad_input, "--repeat is a whole number from 1 to 100",
                "leave it out for 3");
  if (given.once && given.twice)
    throw Error(ExitStatus::bad_input, "--twice does not take --once", "leave one out");
  for (const std::string& entry : given.environment) {
    if (!has(entry, "=") || entry.starts_with('=') || entry.starts_with('-'))
      throw Error(ExitStatus::bad_input, fmt::format("--env {} sets nothing", in_quotes(entry)),
                  "write NAME=VALUE");
  }
  std::vector<Parameters> points = points_of(given.parameters);
  const std::string all =
      fmt::format("{} {}", fmt::join(given.command, " "), fmt::join(given.environment, " "));
  for (const auto& [name, value] : points.front()) {
    if (!has(all, "{" + name + "}"))
      throw Error(ExitStatus::bad_input,
                  fmt::format("nothing uses the parameter {}", in_quotes(name)),
                  fmt::format("put {{{}}} in the command, or in an --env", name));
  }
  if (!has(given.command.front(), "{")) launch::find_command(given.command);
  return points;
}

// The points as the profile names them: the values of a parameter that fills in a secret are only
// numbered. Adds all secrets to `secrets`.
std::vector<Parameters> concealed(std::vector<Parameters> points, const SweepArguments& given,
                                  std::vector<std::string>& secrets) {
  std::vector<std::string> words = given.command;
  words.insert(words.end(), given.environment.begin(), given.environment.end());
  const std::vector<std::string> patterns = mask_secrets(words);
  std::map<std::string, std::size_t> numbers;
  for (Parameters& point : points) {
    for (const std::string& pattern : patterns) secrets.push_back(filled_in(pattern, point));
    for (auto& [name, value] : point) {
      const std::string place = "{" + name + "}";
      if (std::ranges::any_of(patterns, [&](const std::string& each) { return has(each, place); }))
        value =
            fmt::format("{}{}", mask, numbers.try_emplace(value, numbers.size() + 1).first->second);
    }
  }
  return points;
}

// Each recording is a file in a folder beside the output, until the whole is written. Its name
// comes from its command and the program's age, so that a sweep resumes only its own.
class Sweep {
 public:
  explicit Sweep(const SweepArguments& given)
      : given_(given), folder_(given.output.value_or(store::default_path) + ".partial") {
    std::error_code error;
    fs::create_directory(folder_, error);
    if (error)
      throw Error(ExitStatus::bad_input,
                  fmt::format("cannot make the folder '{}': {}", folder_.string(), error.message()),
                  "choose another name with -o");
  }

  // Why it failed, or nothing.
  std::optional<std::string> record(const Parameters& point, int repeat) const {
    const fs::path path = path_of(point, repeat);
    if (fs::exists(path)) return std::nullopt;
    std::vector<std::string> words = given_.environment;
    for (std::string& entry : words) entry = filled_in(entry, point);
    words.insert(words.end(), {own_program(), "record", "--quiet", "-o",
                               launch::as_pattern(fs::absolute(folder_ / "next"))});
    if (given_.twice) words.emplace_back(repeat == 0 ? "--twice" : "--pass=time");
    std::ranges::move(options_of(point), std::back_inserter(words));
    const Descriptor log(
        open((folder_ / "log").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    const int status = run_tool(words, log.get()).value_or(W_EXITCODE(127, 0));
    if (status != 0)
      return WIFSIGNALED(status)
                 ? fmt::format("signal {} ended it", WTERMSIG(status))
                 : fmt::format("its status was {}{}", WEXITSTATUS(status), last_words());
    if (interruption == 0) fs::rename(folder_ / "next", path);
    return std::nullopt;
  }

  std::vector<Profile> runs_of(const Parameters& point, int repeats) const {
    std::vector<Profile> runs;
    for (int repeat = 0; repeat < repeats && fs::exists(path_of(point, repeat)); ++repeat)
      runs.push_back(store::read_profile(path_of(point, repeat)));
    return runs;
  }

  void remove() const {
    std::error_code ignored;
    for (const auto& file : fs::directory_iterator(folder_, ignored)) {
      const std::string name = file.path().filename();
      if (name.starts_with("point-") || name.starts_with("next") || name == "log")
        fs::remove(file, ignored);
    }
    fs::remove(folder_, ignored);
  }

 private:
  std::vector<std::string> options_of(const Parameters& point) const {
    std::vector<std::string> words;
    if (given_.caches) words.insert(words.end(), {"--cache", *given_.caches});
    if (given_.region) words.insert(words.end(), {"--region", *given_.region});
    words.emplace_back("--");
    for (const std::string& word : given_.command) words.push_back(filled_in(word, point));
    return words;
  }

  fs::path path_of(const Parameters& point, int repeat) const {
    std::string key =
        fmt::format("{} {}\n{}\n{}", analysis::text_of(point), given_.twice,
                    fmt::join(given_.environment, "\n"), fmt::join(options_of(point), "\n"));
    for (const std::string& word : given_.command) {
      std::error_code is_no_file;
      const std::string path = filled_in(word, point);
      if (access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path, is_no_file))
        key += std::to_string(fs::last_write_time(path, is_no_file).time_since_epoch().count());
    }
    return folder_ / fmt::format("point-{:016x}-{}", std::hash<std::string>()(key), repeat);
  }

  // The program's, or Rafter's if it could not start it.
  std::string last_words() const {
    std::ifstream log(folder_ / "log");
    std::string last;
    for (std::string line; std::getline(log, line);) {
      if (!line.empty()) last = line;
    }
    return last.empty() ? "" : ", after " + in_quotes(last);
  }

  const SweepArguments& given_;
  fs::path folder_;
};

int run(const SweepArguments& given) {
  const std::vector<Parameters> points = checked_points(given);
  std::vector<std::string> secrets;
  const std::vector<Parameters> shown = concealed(points, given, secrets);
  const OutputFile output(given.output.value_or(store::default_path),
                          OutputFile::Earlier::keep_as_old);
  own_machine();
  const Sweep sweep(given);
  const int repeats = static_cast<int>(given.repeats.value_or(3));
  for (const int signal : {SIGINT, SIGTERM}) {
    if (std::signal(signal, [](int number) { interruption = number; }) == SIG_IGN)
      std::signal(signal, SIG_IGN);
  }
  Profile profile{.run = {.command = given.command, .exit_status = 0}};
  std::vector<bool> has_failed(points.size());
  for (int repeat = 0; repeat < repeats && interruption == 0; ++repeat) {
    for (std::size_t index = 0; index < points.size() && interruption == 0; ++index) {
      if (has_failed[index]) continue;
      const std::string name = analysis::text_of(shown[index]);
      const std::string progress = fmt::format("round {} of {}, point {} of {}: {}", repeat + 1,
                                               repeats, index + 1, points.size(), printable(name));
      isatty(STDERR_FILENO) != 0 ? show_progress("rafter: " + progress) : say(progress);
      const auto failure = sweep.record(points[index], repeat);
      has_failed[index] = failure.has_value();
      if (failure)
        profile.warnings.push_back(
            {"point-failed", fmt::format("{} is left out: {}.", name, without(secrets, *failure))});
    }
  }
  show_progress("");
  if (interruption != 0) {
    say("the sweep was interrupted; the same command resumes it");
    std::signal(interruption, SIG_DFL);
    std::raise(interruption);
  }
  for (std::size_t index = 0; index < points.size(); ++index) {
    if (!has_failed[index])
      analysis::add_point(sweep.runs_of(points[index], repeats), shown[index], profile);
  }
  conceal(profile);
  if (!profile.kernels.empty()) save(profile, output);
  sweep.remove();
  if (profile.kernels.empty())
    throw Error(ExitStatus::own_failure,
                "every point failed: " + profile.warnings.front().text.substr(
                                             0, profile.warnings.front().text.size() - 1),
                "try one with 'rafter record'");
  std::fputc('\n', stderr);
  summarise(profile, given.output);
  return 0;
}

}  // namespace

Verb sweep_verb() {
  const auto given = std::make_shared<SweepArguments>();
  return {
      .name = "sweep",
      .summary = "Record a program over sizes, threads or other parameters",
      .example =
          "rafter sweep --param n=1K..64M --param threads=1,2 --env OMP_NUM_THREADS={threads} -- "
          "./app {n}",
      .options = {{"--param",
                   "NAME=A,B,C or NAME=LOW..HIGH*FACTOR; {NAME} in the command is replaced",
                   &given->parameters},
                  {"--env", "NAME=VALUE for the program; {NAME} is replaced there too",
                   &given->environment},
                  {"--repeat", "How many times to time each point (default: 3)", &given->repeats},
                  {"-o,--output", "The profile to write (default: profile.rafter)", &given->output},
                  {"--twice", "As in 'record'; further rounds run only natively", &given->twice},
                  {"--once", "One run for each point and round, as by default", &given->once},
                  {"--region", "As in 'record'", &given->region},
                  {"--cache", "As in 'record'", &given->caches}},
      .command = &given->command,
      .run = [given] { return run(*given); }};
}

}  // namespace rafter::cli
