// What the verbs that read and write files share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/output_file.h"
#include "report/report.h"

namespace rafter::cli {

// Masks the secrets of its command, in its warnings too.
void conceal(Profile& profile);

// Concealed, as its file may not be.
Profile load(const std::string& path);

bool has_failed(const Run& run);
// Before a failed run is written, which must not push the last good profile out of FILE.old: a
// failed one in FILE becomes FILE.failed.
void spare_good_profile(const std::string& name);

// With the conclusions that its SQL views show, and sparing a good profile.
void save(const Profile& profile, const OutputFile& output);

// On standard error, of a profile that was just written to the name after -o.
void summarise(const Profile& profile, const std::optional<std::string>& output);

void refuse_if_input(const std::string& output, const std::vector<std::string>& inputs);

// Where a report goes, and in which format: the one given, or else that of the name's ending.
class Destination {
 public:
  // `endings` are the formats that a name may end in, beside pictures. No input is overwritten.
  Destination(const std::optional<std::string>& output, const std::optional<std::string>& format,
              const std::vector<std::string>& endings, const std::vector<std::string>& inputs);

  const std::string& format() const { return format_; }
  std::optional<report::PictureFormat> picture() const;
  bool has_colour() const;
  void write(const std::string& bytes) const;

 private:
  std::string format_;
  std::optional<OutputFile> file_;
};

// Those that Rafter ships, if the profile has any use for them.
analysis::ResourceGroups resource_groups(const Profile& profile);

}  // namespace rafter::cli
