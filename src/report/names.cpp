#include "report/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/privacy.h"
#include "base/terminal.h"
#include "base/text.h"

namespace rafter::report {
namespace {

bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

// A C++ method keeps its class. A Fortran name has no parameters, and its module tells little.
std::string without_scopes(std::string name, std::string_view whole, std::size_t width) {
  const bool keeps_last = whole.find_first_of("(<") != std::string_view::npos;
  while (text_width(name) > width &&
         name.find("::") < (keeps_last ? name.rfind("::") : name.size())) {
    name.erase(0, name.find("::") + 2);
  }
  return fitted(name, width);
}

// In little room, without the namespace, and with each type said once.
std::string operator_label(const Kernel& row, std::size_t width) {
  std::string text = row.name.substr(width < 50 && row.name.starts_with("aten::") ? 6 : 0);
  std::string_view type;
  for (std::string_view word : words_of(row.op->shapes)) {
    if (word.ends_with(',')) word.remove_suffix(1);
    const std::size_t open = word.find('[');
    const bool is_same =
        open != word.npos && std::exchange(type, word.substr(0, open)) == word.substr(0, open);
    text.append(" ").append(word.substr(is_same ? open : 0));
  }
  return fitted(text, width);
}

std::string place_label(const Kernel& kernel, std::size_t width) {
  if (kernel.kind == KernelKind::region) return fitted(kernel.name, width);
  if (kernel.caller && width >= 16) {
    const std::string line = fmt::format(":{} > ", kernel.line.value_or(0));
    const std::size_t room = width - line.size();
    const std::string own = Name(*kernel.caller).short_form();
    const std::string called = without_scopes(kernel.instance.value_or(kernel.short_name()), "",
                                              room - std::min(text_width(own), room / 2));
    return without_scopes(own, "", room - text_width(called)) + line + called;
  }
  std::string_view whole = kernel.name;
  // Advisor's "loop in FUNCTION at FILE:LINE".
  if (whole.starts_with("loop in ") && kernel.line)
    whole = whole.substr(8, whole.rfind(" at ") - 8);
  std::string name = kernel.instance.value_or(Name(whole).short_form());
  std::string line = kernel.line ? fmt::format(":{}", *kernel.line) : "";
  // Without lines, a loop is known by its offset in the module.
  const std::size_t offset = std::min(name.rfind("+0x"), name.size());
  if (!kernel.line) {
    line = kernel.assembly.empty() ? name.substr(offset)
                                   : fmt::format("{}{:#x}", offset < name.size() ? "+" : "@",
                                                 kernel.assembly.front().offset);
    name.resize(offset);
  }
  if (line.size() + 2 > width) return fitted(name + line, width);
  return without_scopes(name, whole, width - line.size()) + line;
}

}  // namespace

std::string short_name(std::string_view name, std::size_t width) {
  return without_scopes(Name(name).short_form(), name, width);
}

std::string label(const Kernel& kernel, std::size_t width) {
  if (kernel.op) return operator_label(kernel, width);
  std::vector<std::string> values;
  for (const auto& [name, value] : kernel.parameters) {
    if (name != "id" && name != "part") values.push_back(name == "run" ? "#" + value : value);
  }
  if (values.empty()) return place_label(kernel, width);
  const std::string suffix = fitted(fmt::format(" {}", fmt::join(values, " ")), width / 2);
  return place_label(kernel, width - text_width(suffix)) + suffix;
}

std::string place_of(const std::string& file, std::optional<int> line) {
  return fitted(file.substr(file.rfind('/') + 1), 40) + (line ? fmt::format(":{}", *line) : "");
}

std::string title_of(const Profile& profile, std::size_t width) {
  std::vector<std::string> words = profile.run.command;
  if (words.empty()) words = {profile.imports.empty() ? "Roofline" : profile.imports.front()};
  // An imported command is one word, spaces and all.
  const bool is_line = !profile.imports.empty() && !profile.run.command.empty();
  words[0].erase(0, words[0].rfind('/', is_line ? words[0].find(' ') : std::string::npos) + 1);
  const Run& run = profile.run;
  const std::string window =
      run.window_start && run.window_end
          ? fmt::format(", a window from {:.2f} s to {:.2f} s", *run.window_start, *run.window_end)
          : "";
  return fitted(fmt::format("{}", fmt::join(words, " ")), window.empty() ? width : width / 2) +
         window;
}

std::size_t text_width(std::string_view text) {
  return std::ranges::count_if(text, starts_character);
}

std::string fitted(std::string_view text, std::size_t width) {
  using nlohmann::json;
  std::string valid = json::parse(
      json(printable(with_tilde(text))).dump(-1, ' ', false, json::error_handler_t::replace));
  if (text_width(valid) <= width) return valid;
  std::size_t end = 0;
  for (std::size_t kept = 0; !starts_character(valid[end]) || ++kept < width;) ++end;
  return valid.substr(0, end) + "…";
}

}  // namespace rafter::report
