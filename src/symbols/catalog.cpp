#include "symbols/catalog.h"

#include <fmt/format.h>
#include <sys/stat.h>

namespace rafter::symbols {
namespace {

constexpr std::string_view vdso = "[vdso]";

bool is_file(std::string_view path) {
  return path.starts_with('/') && !path.starts_with("//") && !path.starts_with("/memfd:") &&
         !path.starts_with("/dev/zero");
}

std::string name_in(std::string_view path) {
  constexpr std::string_view deleted = " (deleted)";
  if (path.ends_with(deleted)) path.remove_suffix(deleted.size());
  return std::string(path);
}

}  // namespace

Catalog::Catalog() {
  modules_.emplace_back("[generated]", nullptr);
  modules_.emplace_back("[unsampled]", nullptr);
}

ModuleId Catalog::module_at(std::string_view path) {
  if (path != vdso && !is_file(path)) return generated_code.module;
  const std::string name = name_in(path);
  struct stat status{};
  if (stat(name.c_str(), &status) != 0 && by_path_.contains(name)) return by_path_[name];

  const std::uint64_t modified_ns =
      status.st_mtim.tv_sec * 1'000'000'000UL + status.st_mtim.tv_nsec;
  const auto [known, is_new] =
      by_file_.try_emplace({name, modified_ns, status.st_ino}, ModuleId(modules_.size()));
  if (is_new) {
    auto file = path == vdso ? ElfFile::open_vdso() : ElfFile::open(name);
    if (const std::string build = file ? file->build_id() : ""; !build.empty()) {
      known->second =
          by_build_.try_emplace(fmt::format("{} {}", build, status.st_size), known->second)
              .first->second;
    }
    if (known->second == ModuleId(modules_.size())) modules_.emplace_back(name, std::move(file));
  }
  return by_path_[name] = known->second;
}

ModuleId Catalog::module_at(std::string_view path, std::uint64_t modified_ns) {
  const ModuleId now = module_at(path);
  if (!is_file(path)) return now;
  const std::string name = name_in(path);
  const auto first = by_file_.lower_bound({name, modified_ns, 0});
  const auto last = by_file_.lower_bound({name, modified_ns + 1, 0});
  if (first != last) return std::next(first) == last ? first->second : now;
  modules_.emplace_back(name, nullptr);
  return by_file_[{name, modified_ns, 0}] = ModuleId(modules_.size() - 1);
}

}  // namespace rafter::symbols
