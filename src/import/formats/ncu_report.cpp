// Nsight Compute's own report, which only an installed `ncu` can read.
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cstring>
#include <filesystem>

#include "base/scratch_file.h"
#include "base/text.h"
#include "import/formats/formats.h"

namespace rafter::import {
namespace {

// Returns its status, or nothing if there is no such program.
std::optional<int> export_raw_page(const std::string& report, int output) {
  std::vector<std::string> words{"env",   "LC_ALL=C", "ncu", "--import",      report,
                                 "--csv", "--page",   "raw", "--print-units", "base"};
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, "env", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (error != 0 || waitpid(child, &status, 0) < 0) return std::nullopt;
  if (WIFEXITED(status) && WEXITSTATUS(status) == 127) return std::nullopt;
  return status;
}

Readings read(Input& input) {
  Input text(input.name(), scratch_file(), Mark::point);
  const std::optional<int> status = export_raw_page(
      fmt::format("/proc/{}/fd/{}", getpid(), input.descriptor()), text.descriptor());
  if (!status) {
    input.fail("reading a report of Nsight Compute needs its 'ncu', which is not on PATH",
               "install it (it needs no GPU), or import the output of 'ncu --import REPORT --csv "
               "--page raw --print-units base'");
  }
  if (*status != 0) {
    input.fail(
        fmt::format("ncu cannot read it: {}", text.next() ? in_quotes(text.line()) : "it crashed"),
        "check that the report is whole, and that ncu is as new as the one that wrote it");
  }
  return ncu_format.read(text);
}

}  // namespace

const Format ncu_report_format{"ncu", nullptr, read, std::string_view("NVR\0", 4)};

}  // namespace rafter::import
