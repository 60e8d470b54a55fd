#include "symbols/catalog.h"

#include <fmt/format.h>
#include <sys/stat.h>

namespace rafter::symbols {

Catalog::Catalog() {
  modules_.emplace_back("[generated]", nullptr);
  modules_.emplace_back("[unsampled]", nullptr);
}

ModuleId Catalog::module_at(std::string_view path) {
  const bool is_vdso = path == "[vdso]";
  if (!is_vdso && (!path.starts_with('/') || path.starts_with("//") ||
                   path.starts_with("/memfd:") || path.starts_with("/dev/zero"))) {
    return generated_code.module;
  }
  constexpr std::string_view deleted = " (deleted)";
  if (path.ends_with(deleted)) path.remove_suffix(deleted.size());
  const std::string name(path);
  struct stat status{};
  if (stat(name.c_str(), &status) != 0 && by_path_.contains(name)) return by_path_[name];

  const auto [known, is_new] = by_file_.try_emplace(fmt::format(
      "{} {} {} {}", name, status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
  if (is_new) {
    auto file = is_vdso ? ElfFile::open_vdso() : ElfFile::open(name);
    const std::string build = file ? file->build_id() : "";
    const auto [same, is_first] = by_build_.try_emplace(
        build.empty() ? known->first : fmt::format("{} {}", build, status.st_size),
        ModuleId(modules_.size()));
    if (is_first) modules_.emplace_back(name, std::move(file));
    known->second = same->second;
  }
  return by_path_[name] = known->second;
}

}  // namespace rafter::symbols
