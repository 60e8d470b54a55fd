#include "cli/run_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include "analysis/advice/conclusions.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/terminal.h"
#include "cli/files.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

// Returns its name.
std::optional<std::string> saved_elsewhere(const Profile& profile) {
  std::error_code unusable;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(unusable);
  std::string name = (unusable ? "/tmp" : folder) / "rescued-XXXXXX.rafter";
  if (!Descriptor(mkstemps(name.data(), sizeof ".rafter" - 1))) return std::nullopt;
  try {
    save(profile, OutputFile(name));
    return name;
  } catch (const Error&) {
    unlink(name.c_str());
    return std::nullopt;
  }
}

}  // namespace

RunFile::RunFile(const std::string& name)
    : first_(name, OutputFile::Earlier::keep_as_old), again_(name) {}

bool RunFile::can_be_replaced() const {
  std::error_code absent;
  return !std::filesystem::is_other(name(), absent) && !name().starts_with("/dev/std") &&
         !name().starts_with("/dev/fd/");
}

bool RunFile::is_own() const {
  std::error_code absent;
  return written_at_ == std::filesystem::last_write_time(name(), absent) && !absent;
}

void RunFile::note_written() {
  std::error_code absent;
  written_at_ = std::filesystem::last_write_time(name(), absent);
}

const OutputFile& RunFile::next_output(bool has_failed) const {
  if (is_own()) return again_;
  if (has_failed) spare_good_profile(name());
  return first_;
}

void RunFile::keep_checkpoint(std::string_view bytes) {
  next_output(true).write(bytes);
  note_written();
}

void RunFile::keep(const Profile& profile) {
  try {
    store::write_profile(profile, next_output(has_failed(profile.run)),
                         analysis::conclusions_of(profile));
    note_written();
  } catch (const Error& error) {
    const std::optional<std::string> rescued = saved_elsewhere(profile);
    std::fputc('\n', stderr);
    std::fputs(report::summary(profile, {.colour = wants_colour(STDERR_FILENO)}).c_str(), stderr);
    if (rescued)
      throw Error(error.status(), error.what(), fmt::format("the profile is in '{}'", *rescued));
    throw Error(error.status(), fmt::format("the recording is incomplete: {}", error.what()),
                error.hint());
  }
}

void RunFile::amend(const Profile& profile) {
  try {
    if (can_be_replaced() && is_own())
      store::write_profile(profile, again_, analysis::conclusions_of(profile));
  } catch (const Error& error) {
    say(fmt::format("the profile lacks the program's exit status: {}", error.what()));
  }
}

}  // namespace rafter::cli
