#include "attribute/python/array_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "attribute/python/sources.h"
#include "base/text.h"
#include "model/blas.h"

namespace rafter::attribute {
namespace {

using wire::PythonOutline;

constexpr double largest_arena = 1 << 20;  // of those that the interpreter cuts its objects from

// The first of `letters` that is in no brackets.
std::size_t find_outside_brackets(std::string_view code, std::string_view letters) {
  int depth = 0;
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (depth == 0 && has(letters, code.substr(at, 1))) return at;
    if (has("([{", code.substr(at, 1))) ++depth;
    if (has(")]}", code.substr(at, 1))) --depth;
  }
  return std::string_view::npos;
}

// What a statement does with its value.
struct Assignment {
  std::string_view variable;  // empty unless it is one name, perhaps with attributes
  std::string_view value;
  bool returns = false;

  explicit Assignment(const PythonOutline::Statement& statement) {
    std::string_view code = statement.code;
    if (std::ranges::any_of(std::array{"for", "while", "if", "elif", "else", "with", "try", "def"},
                            [&](const char* word) { return statement.begins_with(word); }))
      code.remove_prefix(std::min(find_outside_brackets(code, ":"), code.size() - 1) + 1);
    code = trimmed(code);
    if (find_outside_brackets(code, ";") < code.size() - 1) return;
    returns = code.starts_with("return ") || code.starts_with("return(");
    const std::size_t sign = find_outside_brackets(code, "=");
    if (returns) value = code.substr(code.find_first_of(" ("));
    if (returns || sign == std::string_view::npos || code.substr(sign).starts_with("==")) return;
    const std::string_view target = trimmed(code.substr(0, std::min(sign, code.find(':'))));
    if (std::ranges::all_of(
            target, [](char letter) { return PythonOutline::is_word(letter) || letter == '.'; }))
      variable = target;
    value = code.substr(sign + 1);
  }

  // So that it makes no array but its result.
  bool is_one_operation() const {
    int operations = 0;
    for (std::size_t at = 1; at < value.size(); ++at) {
      const bool calls = value[at] == '(' && PythonOutline::is_word(value[at - 1]);
      const bool operates = has("+-*/@%&|^<>~", value.substr(at, 1)) && value[at - 1] != value[at];
      if (calls || operates) ++operations;
    }
    return operations <= 1;
  }
};

class ArrayNamer {
 public:
  explicit ArrayNamer(const collect::Observations& seen) : seen_(seen) {
    if (!seen.python) return;
    const std::vector<collect::PythonPlace>& places = seen.python->places;
    for (const collect::PythonPlace& place : places) {
      if (place.kind == wire::PlaceKind::line) owners_[{place.file, place.line}] = place.owner;
    }
    for (const auto& [id, facts] : seen.python->by_owner) {
      const int line = places[id].kind == wire::PlaceKind::operation ? places[id].parent : id;
      for (const auto& [address, by_object] : facts.touches) {
        for (const auto& [object, touches] : by_object) users_[object][line] += touches.count;
      }
    }
  }

  std::optional<DataObject> name(int index) {
    const collect::FoundObject& object = seen_.objects->objects[index];
    if (const char* pool = pool_of(object)) return DataObject{pool, ObjectKind::heap};
    std::optional<DataObject> named;
    int wrappers = 0;
    for (const symbols::CodeAddress address : object.path) {
      if (address.module != collect::CallPaths::named_module) continue;
      const symbols::Frame& frame = seen_.registry.paths.named_frames()[address.offset];
      if (!is_users_python(frame.file)) {
        ++wrappers;
        continue;
      }
      const PythonSources::Statement* statement = sources_.statement_at(frame.file, frame.line);
      const int line = statement != nullptr ? statement->first : frame.line;
      const DataObject here{
          .name = fmt::format("{}:{}", frame.file.substr(frame.file.rfind('/') + 1), line),
          .kind = ObjectKind::heap,
          .file = frame.file,
          .line = line};
      if (!named) named = here;
      if (statement == nullptr) break;
      const Assignment assignment(*statement);
      // NumPy wraps many of its functions in one of Python.
      const bool is_only_array = wrappers <= 1 && assignment.is_one_operation();
      const bool is_result = is_only_array || outlives(index, here, assignment.value);
      if (is_result && assignment.returns) continue;
      if (is_result && !assignment.variable.empty()) (named = here)->name = assignment.variable;
      break;
    }
    return named;
  }

 private:
  // Memory that serves every line, whichever happened to ask for it first. Null for any other.
  const char* pool_of(const collect::FoundObject& object) const {
    const auto is_named = [](symbols::CodeAddress frame) {
      return frame.module == collect::CallPaths::named_module;
    };
    const std::vector<symbols::CodeAddress>& path = object.path;
    if (path.size() < 3 || is_named(path[0]) || is_named(path[1]) || !is_named(path[2]))
      return nullptr;
    symbols::Module& allocator = seen_.registry.catalog[path[0].module];
    const symbols::Module& caller = seen_.registry.catalog[path[1].module];
    if (is_blas(caller.name())) return "[BLAS buffers]";
    const bool maps = has(allocator.name_of(allocator.function_at(path[0].offset)), "mmap");
    const bool is_arena = object.allocated_bytes <= largest_arena * object.allocations;
    return maps && is_arena && collect::is_interpreter(caller) ? "[Python objects]" : nullptr;
  }

  // Whether other lines use it, besides those of the functions that it is handed to.
  bool outlives(int object, const DataObject& made, std::string_view value) {
    constexpr double least_use = 0.01;
    if (!seen_.python) return true;
    const auto own = owners_.find({*made.file, *made.line});
    double all = 0;
    double elsewhere = 0;
    for (const auto& [place, touches] : users_[object]) {
      const std::string& function = seen_.python->places[place].name;
      all += touches;
      if (place != 0 && (own == owners_.end() || place != own->second) &&
          !has(value, function.substr(function.rfind('.') + 1) + "("))
        elsewhere += touches;
    }
    return elsewhere > least_use * all;
  }

  const collect::Observations& seen_;
  PythonSources sources_;
  std::map<std::pair<std::string, int>, int> owners_;
  std::map<int, std::map<int, double>> users_;  // the touches of each object, by line
};

}  // namespace

void name_python_arrays(collect::Observations& seen) {
  ArrayNamer namer(seen);
  for (int index = 0; index < std::ssize(seen.objects->objects); ++index)
    seen.objects->objects[index].in_python = namer.name(index);
}

}  // namespace rafter::attribute
