// The profile of one recording, which checkpoints may write many times before its end.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/output_file.h"
#include "model/profile.h"

namespace rafter::cli {

// Only a file that another has written becomes FILE.old.
class RunFile {
 public:
  // Throws Error if it cannot be written.
  explicit RunFile(const std::string& name);

  const std::string& name() const { return first_.name(); }
  // A pipe or a device can take only one profile.
  bool can_be_replaced() const;

  void keep_checkpoint(std::string_view bytes);
  // A run may be hard to repeat. Where the file cannot be written after all, this saves the profile
  // under TMPDIR if it can, prints its summary, and throws Error.
  void keep(const Profile& profile);
  // Unless the user has moved or replaced the file, or it cannot be written.
  void amend(const Profile& profile);

 private:
  bool is_own() const;
  const OutputFile& next_output(bool has_failed) const;
  void note_written();

  OutputFile first_;
  OutputFile again_;
  std::optional<std::filesystem::file_time_type> written_at_;
};

}  // namespace rafter::cli
