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
  modules_.emplace_back("[generated]", jit_);
}

std::optional<ModuleId> Catalog::kept_module(const std::string& name,
                                             std::optional<std::uint64_t> modified_ns) {
  const auto copy = kept_copies ? kept_copies(name, modified_ns) : std::nullopt;
  if (!copy) return std::nullopt;
  const auto known = by_file_.lower_bound({name, copy->modified_ns, 0});
  if (known != by_file_.lower_bound({name, copy->modified_ns + 1, 0})) return known->second;
  modules_.emplace_back(name, ElfFile::of_bytes({copy->bytes.begin(), copy->bytes.end()}));
  return by_file_[{name, copy->modified_ns, 0}] = ModuleId(modules_.size() - 1);
}

ModuleId Catalog::module_at(std::string_view path) {
  const std::string name = name_in(path);
  if (path != vdso && !is_file(path))
    return kept_module(name, std::nullopt).value_or(generated_code.module);
  jit_.note_mapping(name);
  struct stat status{};
  if (stat(name.c_str(), &status) != 0) {
    if (const auto kept = kept_module(name, std::nullopt)) return *kept;
    if (by_path_.contains(name)) return by_path_[name];
  }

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
  const std::string name = name_in(path);
  if (!is_file(path)) return kept_module(name, modified_ns).value_or(now);
  const auto first = by_file_.lower_bound({name, modified_ns, 0});
  const auto last = by_file_.lower_bound({name, modified_ns + 1, 0});
  if (first != last) return std::next(first) == last ? first->second : now;
  if (const auto kept = kept_module(name, modified_ns)) return *kept;
  // The samples of a file that was gone from the start are there.
  if ((*this)[now].file() == nullptr) return now;
  modules_.emplace_back(name, nullptr);
  return by_file_[{name, modified_ns, 0}] = ModuleId(modules_.size() - 1);
}

}  // namespace rafter::symbols
