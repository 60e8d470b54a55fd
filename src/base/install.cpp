#include "base/install.h"

namespace rafter {

namespace {

std::filesystem::path prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

}  // namespace

std::filesystem::path injected_file(std::string_view name) {
  return prefix() / "lib/rafter" / name;
}

std::filesystem::path own_program() { return prefix() / "bin/rafter"; }

std::filesystem::path data_file(std::string_view name) { return prefix() / "share/rafter" / name; }

}  // namespace rafter
