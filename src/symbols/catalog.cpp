#include "symbols/catalog.h"

#include <algorithm>
#include <filesystem>

namespace rafter::symbols {

ModuleId Catalog::module_at(std::string_view path) {
  if (!path.starts_with('/') && path != "[vdso]") path = "[generated]";
  auto found = std::ranges::find(paths_, path);
  if (found == paths_.end()) found = paths_.emplace(found, path);
  return ModuleId(found - paths_.begin());
}

CodeAddress Catalog::address(ModuleId module, std::uint64_t file_offset) const {
  return {module, module_name(module) == "[generated]" ? 0 : file_offset};
}

std::string Catalog::module_name(ModuleId module) const {
  return std::filesystem::path(paths_[static_cast<std::size_t>(module)]).filename();
}

bool Catalog::is_spin_wait(CodeAddress /*address*/) { return false; }
std::vector<Frame> Catalog::frames_at(CodeAddress address) { return {{function_name(address)}}; }
std::string Catalog::function_name(CodeAddress address) { return module_name(address.module); }
const UnwindRules* Catalog::unwind_rules(CodeAddress /*address*/) { return nullptr; }
std::vector<CodeRange> Catalog::ranges_of(std::string_view /*name*/) { return {}; }

}  // namespace rafter::symbols
