#include "base/install.h"

namespace rafter {

std::filesystem::path injected_file(std::string_view name) {
  const auto program = std::filesystem::read_symlink("/proc/self/exe");
  return program.parent_path().parent_path() / "lib" / "rafter" / name;
}

}  // namespace rafter
