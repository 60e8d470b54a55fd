#include "attribute/objects/naming.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "attribute/objects/source_names.h"
#include "base/text.h"
#include "mangling/demangle.h"
#include "model/authorship.h"
#include "model/name.h"

namespace rafter::attribute {
namespace {

constexpr std::size_t most_allocation_frames = 12;

// "Grid" of "Grid::resize(int)"; empty for a function that is in no class or namespace.
std::string scope_of(const std::string& function) {
  const std::string name = Name(function).short_form();
  const std::size_t end = name.rfind("::");
  return end == std::string::npos ? "" : name.substr(0, end);
}

// Without what compilers add to a static variable, a Fortran module's, or a common block.
std::string variable_name(const std::string& symbol) {
  std::string name = mangling::demangle(symbol.substr(0, symbol.find_first_of(".@")));
  if (name.ends_with('_') && !name.starts_with('_')) name.pop_back();
  const bool is_scoped_for_the_linker =
      has(symbol, "_MOD_") || symbol.starts_with("_ZZ") || has(name, "(anonymous");
  return is_scoped_for_the_linker && has(name, "::") ? name.substr(name.rfind("::") + 2) : name;
}

}  // namespace

Namer::Namer(symbols::Catalog& catalog, const collect::CallPaths& paths,
             const std::vector<collect::FoundObject>& all)
    : catalog_(catalog), paths_(paths) {
  for (const collect::FoundObject& object : all) {
    for (const symbols::CodeAddress address : object.path) {
      wire::ObjectId& first = first_made_.try_emplace(address, object.number).first->second;
      first = std::min(first, object.number);
    }
  }
}

bool Namer::is_library(symbols::CodeAddress address) {
  if (address.module == collect::CallPaths::named_module) return false;
  return catalog_[address.module].is_library() || address.module == symbols::jit_module;
}

// From the allocator outwards, those that the program's author wrote.
std::vector<Namer::Caller> Namer::callers_in_source(const collect::FoundObject& object) {
  std::vector<Caller> callers;
  for (const symbols::CodeAddress address : object.path) {
    if (callers.size() >= most_allocation_frames) break;
    if (is_library(address)) continue;
    std::vector<symbols::Frame> frames = address.module == collect::CallPaths::named_module
                                             ? std::vector{paths_.named_frames()[address.offset]}
                                             : catalog_[address.module].frames_at(address.offset);
    // Debug information leaves the scopes out of a local function's name.
    if (address.module != collect::CallPaths::named_module) {
      symbols::Module& module = catalog_[address.module];
      frames.front().name = module.name_of(module.function_at(address.offset));
    }
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      if (frame->line > 0 && !is_library_code(frame->name, frame->file))
        callers.push_back({*frame, address});
    }
  }
  return callers;
}

std::span<const std::string> Namer::lines_of(const Caller& caller) {
  namespace fs = std::filesystem;
  const std::string& file = caller.frame.file;
  std::error_code gone;
  if (caller.address.module != collect::CallPaths::named_module && !sources_.lines(file).empty() &&
      fs::last_write_time(file, gone) >
          fs::last_write_time(catalog_[caller.address.module].path(), gone) +
              std::chrono::seconds(1) &&
      !gone) {
    changed_.insert(file.substr(file.rfind('/') + 1));
    return {};
  }
  return sources_.lines(file);
}

// Fortran's debug information gives every array of one `allocate` the same place. They are
// allocated from left to right.
int Namer::ordinal_of(const Caller& caller) {
  constexpr std::uint64_t farthest = 1 << 16;
  if (caller.address.module == collect::CallPaths::named_module) return 0;
  const symbols::CodeAddress from{
      caller.address.module, caller.address.offset - std::min(caller.address.offset, farthest)};
  int ordinal = 0;
  for (auto other = first_made_.lower_bound(from);
       other != first_made_.end() && other->first.module == from.module &&
       other->first.offset < caller.address.offset + farthest;
       ++other) {
    if (other->second >= first_made_[caller.address]) continue;
    const symbols::Frame frame = catalog_[from.module].frames_at(other->first.offset).back();
    if (frame.line == caller.frame.line && frame.file == caller.frame.file) ++ordinal;
  }
  return ordinal;
}

// The last word stands until a caller has a better one for the same thing.
const std::vector<Namer::Word>& Namer::words_for(const collect::FoundObject& object) {
  const auto [known, added] = words_.try_emplace(object.path);
  std::vector<Word>& words = known->second;
  if (!added) return words;
  bool is_replaced = false;
  std::optional<int> parameter;
  for (const Caller& caller : callers_in_source(object)) {
    const symbols::Frame& frame = caller.frame;
    const std::string scope = scope_of(frame.name);
    if (!words.empty() && !words.back().owner.empty() && scope == words.back().owner) continue;
    SourcePlace place{lines_of(caller), frame.line, frame.column, frame.declared_line};
    SourceName found;
    if (parameter) {
      const std::string callee = Name(words.back().caller.frame.name).short_form();
      found = argument_at(place, callee.substr(callee.rfind(':') + 1), *parameter);
    } else {
      found = name_at(place);
      place.ordinal = found.name.empty() ? 0 : ordinal_of(caller);
      if (place.ordinal > 0) found = name_at(place);
    }
    if (found.name.empty()) {
      const bool returns = !parameter && !place.lines.empty() &&
                           has(sources_.line(frame.file, frame.line).value_or(""), "return");
      // A line that names nothing and is no wrapper's is still the best place.
      if (words.empty() || words.back().text.empty()) words.assign(1, {"", caller});
      if (!returns) break;
      is_replaced = is_replaced || words.back().text.empty();
      continue;
    }
    if (is_replaced) words.pop_back();
    const std::size_t dot = found.escapes ? std::string::npos : found.name.find('.');
    if (dot != std::string::npos) words.push_back({found.name.substr(dot + 1), caller});
    words.push_back({found.name.substr(0, dot), caller});
    parameter = found.escapes ? std::nullopt : found.parameter;
    is_replaced = found.escapes || found.is_in_returned || parameter;
    if (is_replaced) continue;
    if (found.is_local || scope.empty()) break;
    words.back().owner = scope;
  }
  return words;
}

void Namer::learn(const collect::FoundObject& object) {
  if (object.kind != ObjectKind::heap) return;
  for (const Word& word : words_for(object)) {
    if (!word.owner.empty()) members_[word.owner].insert(word.text);
  }
}

DataObject Namer::heap_object(const collect::FoundObject& object) {
  DataObject named{.kind = ObjectKind::heap};
  const std::vector<Word>& words = words_for(object);
  for (const Word& word : words) {
    // A class with one array is a container, and its variable says all.
    if (&word != &words.back() && !word.owner.empty() && members_[word.owner].size() == 1) continue;
    named.name = named.name.empty() ? word.text : fmt::format("{}.{}", word.text, named.name);
    if (named.file) continue;
    std::tie(named.file, named.line) = std::pair(word.caller.frame.file, word.caller.frame.line);
    if (word.caller.address.module != collect::CallPaths::named_module)
      named.module = catalog_[word.caller.address.module].name();
  }
  if (!object.mapped_file.empty()) {
    named.kind = ObjectKind::mapped;
    named.name = std::filesystem::path(object.mapped_file).filename();
  }
  if (named.name.empty() && named.file)
    named.name = fmt::format("{}:{}", named.file->substr(named.file->rfind('/') + 1), *named.line);
  if (!named.name.empty()) return named;
  const auto own = std::ranges::find_if(object.path, [&](symbols::CodeAddress address) {
    if (is_library(address) || address.module == collect::CallPaths::named_module) return false;
    symbols::Module& module = catalog_[address.module];
    const std::string& function = module.name_of(module.function_at(address.offset));
    return !has(Name(function).without_parameters(), "std::") &&
           !function.starts_with("operator new") && !has(function, "malloc");
  });
  if (object.path.empty()) return {"[heap]", ObjectKind::heap};
  const symbols::CodeAddress at =
      own != object.path.end()
          ? *own
          : object.path[object.path.size() > 1 &&
                                object.path[1].module != collect::CallPaths::named_module
                            ? 1
                            : 0];
  named.module = catalog_[at.module].name();
  named.name = fmt::format("{}+{:#x}", *named.module, at.offset);
  return named;
}

DataObject Namer::operator()(const collect::FoundObject& object) {
  if (object.in_python) return *object.in_python;
  if (object.kind == ObjectKind::heap) {
    DataObject named = heap_object(object);
    if (!object.pointer.empty() && object.pointer != named.name)
      named.name = fmt::format("{} in {}", object.pointer, named.name);
    return named;
  }
  if (object.kind != ObjectKind::global)
    return {object.kind == ObjectKind::stack ? "[stack]" : "[other]", object.kind};
  // It was mapped before Rafter attached.
  if (object.module == symbols::generated_code.module) return {object.symbol, ObjectKind::heap};
  const std::string& module = catalog_[object.module].name();
  return {object.symbol.starts_with('+') ? module + object.symbol : variable_name(object.symbol),
          object.kind, module};
}

}  // namespace rafter::attribute
