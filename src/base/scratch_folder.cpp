#include "base/scratch_folder.h"

#include <fmt/format.h>

#include <cstdlib>
#include <cstring>

#include "base/error.h"

namespace rafter {

ScratchFolder::ScratchFolder() {
  std::error_code unusable;
  const std::filesystem::path root = std::filesystem::temp_directory_path(unusable);
  std::string name = std::filesystem::absolute(unusable ? "/tmp" : root) / "rafter-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw Error(ExitStatus::own_failure,
                fmt::format("cannot make the folder '{}': {}", name, std::strerror(errno)),
                "set TMPDIR to a writable folder");
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace rafter
