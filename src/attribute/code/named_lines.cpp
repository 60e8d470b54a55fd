#include "attribute/code/named_lines.h"

#include <set>

#include "attribute/code/listing.h"
#include "model/nesting.h"

namespace rafter::attribute {
namespace {

void add_lines_from(const auto& text_at, Profile& profile) {
  std::set<std::pair<std::string, int>> held;
  for (const Kernel& kernel : profile.kernels) {
    for (const SourceLine& line : kernel.source) held.emplace(line.file, line.line);
  }
  const auto add = [&](int id, const auto& named) {
    if (!named.file || !named.line || !held.emplace(*named.file, *named.line).second) return;
    if (const auto text = text_at(*named.file, *named.line))
      profile.kernels[id - 1].source.push_back({*named.file, *named.line, text});
  };
  std::map<std::string, int> functions;
  for (const Kernel& kernel : profile.kernels) {
    add(kernel.id, kernel);
    const int function = outermost(profile.kernels, kernel).id;
    functions.try_emplace(kernel.name, function);
    for (const ObjectUse& use : kernel.uses) add(function, profile.objects[use.object]);
  }
  if (profile.kernels.empty()) return;
  for (const CallNode& node : profile.callers)
    add(functions.try_emplace(node.name, profile.kernels.front().id).first->second, node);
}

}  // namespace

void add_named_lines(Profile& profile) {
  SourceFiles files;
  add_lines_from([&](const std::string& file, int line) { return files.line(file, line); },
                 profile);
}

LineTexts texts_in(const Profile& profile) {
  LineTexts texts;
  for (const Kernel& kernel : profile.kernels) {
    for (const SourceLine& line : kernel.source) {
      if (line.text) texts[{line.file, line.line}] = *line.text;
    }
  }
  return texts;
}

void add_named_lines(Profile& profile, const LineTexts& texts) {
  const auto text_at = [&](const std::string& file, int line) {
    const auto found = texts.find({file, line});
    return found != texts.end() ? std::optional(found->second) : std::nullopt;
  };
  add_lines_from(text_at, profile);
}

}  // namespace rafter::attribute
