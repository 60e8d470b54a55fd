// A file that is either written whole or left as it was.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace rafter {

class OutputFile {
 public:
  enum class Earlier { discard, keep_as_old };

  // Throws Error if `path` cannot be written, so make it before the work that fills it. It leaves
  // nothing open and nothing on disk.
  explicit OutputFile(const std::string& path, Earlier earlier = Earlier::discard);

  // Writes under a temporary name, then renames. A device or a pipe is written in place, and a
  // symbolic link is followed. Throws Error.
  void write(std::string_view bytes) const;

  const std::string& name() const { return name_; }  // as the user gave it

 private:
  [[noreturn]] void fail(int error, std::string_view suffix = "") const;
  void check_replaceable(std::string_view suffix) const;

  std::string name_;
  std::filesystem::path target_;
  Earlier earlier_;
  bool in_place_ = false;
};

// Throws Error if standard output does not take all of `bytes`.
void write_standard_output(std::string_view bytes);

}  // namespace rafter
