#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "attribute/naming/rows.h"
#include "base/text.h"

namespace rafter::attribute {
namespace {

constexpr double least_busy_share = 1e-4;
constexpr std::size_t longest_arguments = 16;

// A name's template arguments or parameters, with their brackets.
struct Arguments {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::vector<std::string_view> words;  // without their scopes
};

std::vector<Arguments> argument_lists(std::string_view name) {
  std::vector<Arguments> lists;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (has("<({", name.substr(at, 1)) && depth++ == 0) lists.push_back({at, name.size()});
    if (!has(">)}", name.substr(at, 1)) || depth == 0) continue;
    if (--depth == 0) lists.back().end = at + 1;
  }
  std::erase_if(lists, [&](const Arguments& list) { return name[list.begin] == '{'; });
  for (Arguments& list : lists) {
    list.words = words_of(name.substr(list.begin, list.end - list.begin), " ,<>(){}");
    for (std::string_view& word : list.words) word.remove_prefix(word.rfind(':') + 1);
  }
  return lists;
}

// The words of one list that are not in the same places in all.
std::string telling_words(const std::vector<std::string_view>& own,
                          const std::vector<std::vector<Arguments>>& all, std::size_t index) {
  std::string text;
  for (std::size_t at = 0; at < own.size(); ++at) {
    const bool is_common = std::ranges::all_of(all, [&](const std::vector<Arguments>& other) {
      return index < other.size() && at < other[index].words.size() &&
             other[index].words[at] == own[at];
    });
    if (is_common) continue;
    if (!text.empty() && text.size() + own[at].size() >= longest_arguments) break;
    text += fmt::format("{}{}", text.empty() ? "" : ",", own[at]);
  }
  return text;
}

// Their short forms, with the first list that tells them all apart; or else numbered.
std::vector<std::string> told_apart(const std::vector<std::string>& names) {
  std::vector<std::vector<Arguments>> lists(names.size());
  std::ranges::transform(names, lists.begin(), argument_lists);
  std::vector<std::string> forms(names.size());
  for (std::size_t index = 0; index < std::ranges::max(lists, {}, std::ranges::size).size();
       ++index) {
    for (std::size_t each = 0; each < names.size(); ++each) {
      std::string marked = names[each];
      const Arguments* list = index < lists[each].size() ? &lists[each][index] : nullptr;
      if (list != nullptr) marked.insert(list->end, "\1");
      std::string& form = forms[each] = Name(marked).short_form();
      if (const std::size_t at = form.find('\1'); at != std::string::npos)
        form.replace(at, 1,
                     names[each][list->begin] + telling_words(list->words, lists, index) +
                         names[each][list->end - 1]);
    }
    if (std::set(forms.begin(), forms.end()).size() == forms.size()) return forms;
  }
  for (std::size_t each = 0; each < names.size(); ++each)
    forms[each] = fmt::format("{}#{}", Name(names[each]).short_form(), each + 1);
  return forms;
}

}  // namespace

void tell_instances_apart(Profile& profile) {
  const Work& total = profile.total;
  std::vector<bool> is_busy(profile.kernels.size() + 1);
  std::map<std::tuple<std::string, std::optional<std::string>, std::optional<int>>,
           std::map<std::string, std::vector<Kernel*>>>
      alike;
  for (auto kernel = profile.kernels.rbegin(); kernel != profile.kernels.rend(); ++kernel) {
    if (kernel->device != 0 || kernel->kind == KernelKind::region ||
        !(is_busy[kernel->id] ||
          kernel->self.seconds > least_busy_share * total.seconds.value_or(0) ||
          kernel->self.instructions > least_busy_share * total.instructions.value_or(0)))
      continue;
    is_busy[kernel->parent.value_or(0)] = true;
    alike[{kernel->short_name(), kernel->file, kernel->line}][kernel->name].push_back(&*kernel);
  }
  for (const auto& [place, by_name] : alike) {
    if (by_name.size() < 2) continue;
    std::vector<std::string> names;
    for (const auto& [name, kernels] : by_name) names.push_back(name);
    for (auto entry = by_name.begin(); const std::string& form : told_apart(names)) {
      for (Kernel* kernel : entry++->second) kernel->instance = form;
    }
  }
}

}  // namespace rafter::attribute
