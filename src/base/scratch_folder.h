#pragma once

#include <filesystem>

namespace rafter {

// An empty folder under TMPDIR, removed with all in it at the end of its scope. Throws Error.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace rafter
