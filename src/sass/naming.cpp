#include "sass/naming.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace rafter::sass {
namespace {

using NameSet = std::set<std::string>;

bool is_in_name(char letter) { return is_letter(letter) || is_digit(letter) || letter == '_'; }

// What stands before each '[': "a", "p.x" for "p->x". `declared` are those that follow a type.
NameSet indexed_in(std::string_view line, NameSet* declared = nullptr) {
  NameSet names;
  line = line.substr(0, line.find("//"));
  for (std::size_t end = 0; (end = line.find('[', end + 1)) != std::string_view::npos;) {
    std::string name;
    std::size_t at = end;
    for (; at > 0 &&
           (is_in_name(line[at - 1]) || line[at - 1] == '.' || line.substr(0, at).ends_with("->"));
         at -= line[at - 1] == '>' ? 2 : 1) {
      name.insert(0, 1, line[at - 1] == '>' ? '.' : line[at - 1]);
    }
    if (name.empty() || name[0] == '.') continue;
    names.insert(name);
    const std::string_view before = trimmed(line.substr(0, at));
    if (declared != nullptr && !before.empty() &&
        (has(line, "__shared__") ||
         (is_in_name(before.back()) && !before.ends_with("return") && !before.ends_with("else"))))
      declared->insert(name);
  }
  return names;
}

// The left side of an assignment is stored to, and is also loaded if the assignment is compound.
std::string_view side_of(std::string_view line, bool stores) {
  for (std::size_t at = line.size();
       at > 1 && (at = line.rfind('=', at - 1)) != std::string_view::npos && at > 0;) {
    if (has("=!<>", line.substr(at - 1, 1)) || line.substr(at).starts_with("==") ||
        indexed_in(line.substr(0, at)).empty())
      continue;
    return stores                                   ? line.substr(0, at)
           : has("+-*/|&^", line.substr(at - 1, 1)) ? line
                                                    : line.substr(at);
  }
  return line;
}

class Namer {
 public:
  Namer(const std::vector<Instruction>& code, Tracer& tracer, const KernelImage& image,
        const Sources& sources)
      : code_(code), image_(image), sources_(sources) {
    read_declarations();
    for (int index = 0; index < std::ssize(code); ++index) {
      if (code[index].address() == nullptr) continue;
      const Origin& origin = origins_[index] = tracer.of_address(index);
      if (origin.roots.size() == 1) accesses_[*origin.roots.begin()].push_back(index);
      const NameSet names = among(shared_, index);
      if (code[index].space != Space::shared || names.size() != 1) continue;
      std::int64_t& start =
          shared_starts_.try_emplace(*names.begin(), origin.constant).first->second;
      start = std::min(start, origin.constant);
    }
  }

  std::map<int, Variable> variables() const {
    std::map<int, Variable> all;
    std::map<std::set<Root>, Variable> known;
    for (const auto& [index, origin] : origins_) {
      const auto is = [&, &roots = origin.roots, at = index](Space space, Root::Kind kind) {
        return code_[at].space == space || roots.contains({kind});
      };
      if (is(Space::shared, Root::Kind::shared)) {
        all[index] = {shared_name(index), ObjectKind::shared};
      } else if (is(Space::local, Root::Kind::stack)) {
        all[index] = {local_name(index), ObjectKind::local};
      } else {
        if (!known.contains(origin.roots)) known[origin.roots] = in_global_memory(origin.roots);
        all[index] = known[origin.roots];
      }
    }
    return all;
  }

 private:
  void read_declarations() {
    for (const auto& [file, lines] : sources_) {
      for (const std::string& line : lines)
        indexed_in(line, has(line, "__shared__")                                ? &shared_
                         : has(line, "__device__") || has(line, "__constant__") ? nullptr
                                                                                : &arrays_);
    }
    symbols::Frame head = image_.frames_at(0).front();
    std::string text;
    for (const int last = head.line + 40; head.line < last && !has(text, "{"); ++head.line) {
      const std::string_view line = line_of(sources_, head);
      text += std::string(line.substr(0, line.find("//"))) + " ";
    }
    const std::vector<std::string> pieces = parameters_in(text.substr(0, text.find('{')));
    for (std::size_t index = 0; index < image_.parameters.size(); ++index) {
      const std::string piece = pieces.size() == image_.parameters.size()
                                    ? pieces[index].substr(0, pieces[index].find_first_of("[="))
                                    : "";
      const std::vector<std::string_view> words = words_of(piece, " \t\r\n*&");
      parameters_.push_back(words.size() > 1 && std::ranges::all_of(words.back(), is_in_name)
                                ? std::string(words.back())
                                : fmt::format("parameter {}", index + 1));
    }
  }

  // Those that its own line indexes, or else the lines that it is inlined at.
  NameSet named_near(int index) const {
    const std::vector<symbols::Frame> frames = image_.frames_at(index * instruction_bytes);
    NameSet names;
    for (auto frame = frames.rbegin(); frame != frames.rend() && names.empty(); ++frame) {
      names = indexed_in(
          side_of(line_of(sources_, *frame), code_[index].stores && !code_[index].loads));
    }
    return names;
  }

  NameSet among(const NameSet& declared, int index) const {
    NameSet names = named_near(index);
    std::erase_if(names, [&](const std::string& name) { return !declared.contains(name); });
    return names;
  }

  // Where a line has several, it is the last one that starts at or before the address's constant.
  std::string shared_name(int index) const {
    const NameSet names = among(shared_, index);
    if (names.size() == 1) return *names.begin();
    if (shared_.size() == 1) return *shared_.begin();
    std::pair<std::int64_t, std::string> best{INT64_MIN, "[shared]"};
    for (const auto& [name, start] : shared_starts_) {
      if (names.contains(name) && start <= origins_.at(index).constant)
        best = std::max(best, {start, name});
    }
    return std::ranges::all_of(
               names, [&](const std::string& name) { return shared_starts_.contains(name); })
               ? best.second
               : "[shared]";
  }

  std::string local_name(int index) const {
    const NameSet names = among(arrays_, index);
    if (names.size() == 1) return *names.begin();
    return names.empty() && code_[index].address()->registers == std::vector{stack_pointer}
               ? spills_name
               : "[local]";
  }

  // The member of `owner` that is on all the lines that use the root.
  std::optional<std::string> member_of(const std::string& owner, const Root& root) const {
    std::optional<NameSet> common;
    for (const int index : accesses_.contains(root) ? accesses_.at(root) : std::vector<int>()) {
      NameSet names = named_near(index);
      std::erase_if(names, [&](const std::string& name) {
        return !name.starts_with(owner + ".") || (common && !common->contains(name));
      });
      if (!names.empty()) common = names;
    }
    return common && common->size() == 1 ? std::optional(*common->begin()) : std::nullopt;
  }

  std::string name_of(const Root& root) const {
    if (root.kind == Root::Kind::global && image_.globals.contains(root.offset))
      return image_.globals.at(root.offset);
    if (root.kind == Root::Kind::loaded && !root.source.empty() &&
        root.source[0].kind != Root::Kind::stack) {
      const std::string owner = name_of(root.source[0]);
      return owner == unknown_name
                 ? owner
                 : member_of(owner, root)
                       .value_or(root.offset == 0 ? "*" + owner
                                                  : fmt::format("*({}+{})", owner, root.offset));
    }
    for (std::size_t index = 0; root.kind == Root::Kind::parameter && index < parameters_.size();
         ++index) {
      const auto [start, size] = image_.parameters[index];
      if (root.offset < start || root.offset >= start + size) continue;
      if (size == 8) return parameters_[index];
      return member_of(parameters_[index], root)
          .value_or(fmt::format("{}+{}", parameters_[index], root.offset - start));
    }
    return unknown_name;
  }

  Variable in_global_memory(const std::set<Root>& roots) const {
    NameSet names;
    for (const Root& root : roots) names.insert(name_of(root));
    if (names.empty() || names.contains(unknown_name)) return {unknown_name};
    Variable variable{fmt::format("{}", fmt::join(names, " or "))};
    if (roots.size() == 1 && roots.begin()->kind == Root::Kind::parameter)
      variable.parameter_offset = roots.begin()->offset - image_.parameters.front().offset;
    return variable;
  }

  const std::vector<Instruction>& code_;
  const KernelImage& image_;
  const Sources& sources_;
  std::vector<std::string> parameters_;
  NameSet shared_;
  NameSet arrays_;
  std::map<int, Origin> origins_;
  std::map<Root, std::vector<int>> accesses_;
  std::map<std::string, std::int64_t> shared_starts_;
};

}  // namespace

std::string_view line_of(const Sources& sources, const symbols::Frame& frame) {
  const auto file = sources.find(frame.file);
  return file == sources.end() || frame.line < 1 || frame.line > std::ssize(file->second)
             ? std::string_view()
             : file->second[frame.line - 1];
}

std::map<int, Variable> name_accesses(const std::vector<Instruction>& code, Tracer& tracer,
                                      const KernelImage& image, const Sources& sources) {
  return Namer(code, tracer, image, sources).variables();
}

}  // namespace rafter::sass
