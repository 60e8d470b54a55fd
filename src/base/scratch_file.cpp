#include "base/scratch_file.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdlib>
#include <cstring>

#include "base/error.h"

namespace rafter {

Descriptor scratch_file() {
  const char* folder = std::getenv("TMPDIR");
  std::string path = fmt::format("{}/rafter-XXXXXX", folder != nullptr ? folder : "/tmp");
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) {
    throw Error(ExitStatus::own_failure,
                fmt::format("cannot make '{}': {}", path, std::strerror(errno)),
                "set TMPDIR to a writable folder");
  }
  unlink(path.c_str());
  return file;
}

}  // namespace rafter
