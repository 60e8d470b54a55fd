#include "cli/files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "analysis/advice/conclusions.h"
#include "base/error.h"
#include "base/install.h"
#include "base/privacy.h"
#include "base/terminal.h"
#include "base/text.h"
#include "query/recipe.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

const std::map<std::string, report::PictureFormat> pictures{{"svg", report::PictureFormat::svg},
                                                            {"png", report::PictureFormat::png},
                                                            {"pdf", report::PictureFormat::pdf}};

namespace fs = std::filesystem;

std::optional<Run> run_in(const fs::path& path) {
  try {
    if (store::is_profile(path)) return store::read_profile(path).run;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

bool has_failed(const Run& run) { return !run.complete || run.exit_status.value_or(0) != 0; }

void spare_good_profile(const std::string& name) {
  std::error_code ignored;
  const std::string path = fs::canonical(name, ignored);
  const std::optional<Run> latest = run_in(path);
  if (!latest || !has_failed(*latest)) return;
  if (const auto old = run_in(path + ".old"); old && !has_failed(*old))
    fs::rename(path, path + ".failed", ignored);
}

void conceal(Profile& profile) {
  const std::vector<std::string> secrets = mask_secrets(profile.run.command);
  for (Warning& warning : profile.warnings) warning.text = without(secrets, warning.text);
}

Profile load(const std::string& path) {
  Profile profile = store::read_profile(path);
  conceal(profile);
  return profile;
}

void save(const Profile& profile, const OutputFile& output) {
  if (has_failed(profile.run)) spare_good_profile(output.name());
  store::write_profile(profile, output, analysis::conclusions_of(profile));
}

void summarise(const Profile& profile, const std::optional<std::string>& output) {
  const std::string summary =
      report::summary(profile, {.colour = wants_colour(STDERR_FILENO),
                                .next = "rafter view" + (output ? " " + *output : ""),
                                .groups = resource_groups(profile)});
  std::fputs(summary.c_str(), stderr);
}

void refuse_if_input(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (std::error_code ignored; std::filesystem::equivalent(input, output, ignored)) {
      throw Error(ExitStatus::bad_input,
                  fmt::format("'{}' is the profile itself, which is being read", output),
                  "choose another name with -o");
    }
  }
}

Destination::Destination(const std::optional<std::string>& output,
                         const std::optional<std::string>& format,
                         const std::vector<std::string>& endings,
                         const std::vector<std::string>& inputs) {
  const std::string ending =
      key_of(std::filesystem::path(output.value_or("")).extension().string());
  if (pictures.contains(ending) && format) {
    throw Error(ExitStatus::bad_input,
                fmt::format("'{}' names a picture, which takes no --format", *output),
                "drop the option, or choose another ending");
  }
  if (!format && !pictures.contains(ending) && !ending.empty() && ending != "txt" &&
      std::ranges::count(endings, ending) == 0) {
    throw Error(ExitStatus::bad_input, fmt::format("cannot tell what to write to '{}'", *output),
                fmt::format("end the name in .svg, .png, .pdf, .txt or .{}, or give --format",
                            fmt::join(endings, ", .")));
  }
  format_ = format.value_or(ending.empty() || ending == "txt" ? "text" : ending);
  if (format_ == "md") format_ = "markdown";
  if (!output) return;
  refuse_if_input(*output, inputs);
  file_.emplace(*output);
}

std::optional<report::PictureFormat> Destination::picture() const {
  return pictures.contains(format_) ? std::optional(pictures.at(format_)) : std::nullopt;
}

bool Destination::has_colour() const { return !file_ && wants_colour(STDOUT_FILENO); }

void Destination::write(const std::string& bytes) const {
  file_ ? file_->write(bytes) : write_standard_output(bytes);
}

analysis::ResourceGroups resource_groups(const Profile& profile) {
  if (!analysis::has_parameters(profile)) return {};
  const query::Recipe recipe = query::read_recipe(data_file("resources.toml"));
  return {recipe.groups, recipe.shared};
}

}  // namespace rafter::cli
