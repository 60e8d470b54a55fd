#include "runtime/translator/python/nodes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <tuple>

#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/lock.h"
#include "wire/python_outline.h"

namespace rafter::runtime::python {
namespace {

// A program that compiles without end must not fill the memory.
constexpr std::size_t most_code_objects = 20'000;
constexpr off_t largest_source = 4 << 20;

using Text = std::array<char, python_text_bytes>;
using Lines = std::map<int, Node>;  // of a function, which is itself at 0

std::map<std::string, wire::PythonOutline> outlines;
std::map<std::tuple<std::string, std::string, int>, Lines> functions;
std::map<CodeKey, Stretches> code_objects;

std::string source_in(const char* file) {
  struct stat status{};
  if (stat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > largest_source)
    return {};
  std::string text(status.st_size, ' ');
  const int descriptor = open(file, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  text.resize(std::max<ssize_t>(read(descriptor, text.data(), text.size()), 0));
  close(descriptor);
  return text;
}

// Libraries compile code of their own under names such as "<string>", as `python -c` does.
bool is_users(std::string_view file, bool is_main) {
  return !file.empty() && !wire::is_python_library(file) &&
         (is_main || !file.starts_with('<') || file.starts_with("<ipython-input-"));
}

bool is_comprehension(std::string_view name) {
  return name.ends_with("<genexpr>") || name.ends_with("comp>");
}

Node& statement_of(Lines& lines, const wire::PythonOutline& outline, int line) {
  Node& function = lines[0];
  const wire::PythonOutline::Statement* statement = outline.at(line);
  if (statement != nullptr) line = std::max(statement->first, function.line);
  const auto [entry, added] = lines.try_emplace(std::max(line, 0));
  Node& node = entry->second;
  if (!added) return node;
  node.line = line;
  node.is_apart = statement != nullptr && statement->is_loop();
  const bool is_in_loop = statement != nullptr && statement->loop >= std::max(function.line, 1);
  node.parent = is_in_loop ? &statement_of(lines, outline, statement->loop) : &function;
  return node;
}

wire::PlaceId find_or_add_place(wire::PlaceId parent, wire::PlaceKind kind, const Node& node) {
  wire::PythonPlaces& table = arena::head().python;
  const auto is_same = [](const auto& kept, const char* text) {
    return std::strncmp(kept.data(), text, kept.size() - 1) == 0;
  };
  std::atomic<wire::PlaceId>& head = table.all[parent].first_child;
  wire::PlaceId added = 0;
  for (wire::PlaceId first = head;;) {
    for (wire::PlaceId id = first; id != 0; id = table.all[id].next_sibling) {
      const wire::PythonPlace& other = table.all[id];
      if (other.kind == kind && other.line == node.line && is_same(other.name, node.name) &&
          is_same(other.file, node.file))
        return id;
    }
    if (added == 0 && table.added < table.all.size()) added = ++table.added;
    if (added == 0 || added >= table.all.size()) return 0;
    wire::PythonPlace& place = table.all[added];
    place.parent = parent;
    place.next_sibling = first;
    place.kind = kind;
    place.line = node.line;
    std::strncpy(place.name.data(), node.name, place.name.size() - 1);
    std::strncpy(place.file.data(), node.file, place.file.size() - 1);
    if (head.compare_exchange_strong(first, added)) return added;
  }
}

}  // namespace

Node* Node::owner() {
  Node* found = nullptr;
  for (Node* node = this; node != nullptr; node = node->parent) {
    if (node->merged_into != nullptr) {
      found = nullptr;
    } else if (found == nullptr && node->is_apart) {
      found = node;
    }
  }
  return found;
}

const Stretches* stretches_of(const CodeKey& key, const PythonLayout& layout,
                              std::uint64_t main_file) {
  Text file;
  put_python_text(file.data(), key.file_name, layout);
  if (!is_users(file.data(), key.file_name == main_file)) return nullptr;
  Text name;
  put_python_text(name.data(), key.name, layout);
  if (is_comprehension(name.data())) return nullptr;

  const RuntimeLock lock;
  if (const auto known = code_objects.find(key); known != code_objects.end()) return &known->second;
  if (code_objects.size() == most_code_objects) return nullptr;
  const auto [outline, is_unread] = outlines.try_emplace(file.data());
  if (is_unread) outline->second = wire::PythonOutline(source_in(file.data()));
  const auto first_line = static_cast<int>(key.first_line);
  auto& [identity, lines] = *functions.try_emplace({name.data(), file.data(), first_line}).first;
  Node& function = lines[0];
  function.name = std::get<0>(identity).c_str();
  function.file = std::get<1>(identity).c_str();
  function.line = first_line;
  function.is_apart = true;

  Stretches& stretches = code_objects[key] = {{0, &function}};
  for (PythonLines table(layout, key.line_table, first_line); table.next();) {
    Node* statement = &statement_of(lines, outline->second, table.line());
    if (stretches.back().statement != statement) stretches.push_back({0, statement});
    stretches.back().end = table.end();
  }
  return &stretches;
}

// A line that finds no room is counted with its parent.
wire::PlaceId place_of(Node& node) {
  if (node.place != 0) return node.place;
  if (node.parent == nullptr)
    return node.place = find_or_add_place(0, wire::PlaceKind::function, node);
  const wire::PlaceId parent = place_of(*node.parent);
  const wire::PlaceId own =
      parent != 0 ? find_or_add_place(parent, wire::PlaceKind::line, node) : 0;
  return node.place = own != 0 ? own : parent;
}

wire::PlaceId place_of(Node& node, const char* operation) {
  for (const Node* known = node.first_operation; known != nullptr; known = known->next_operation) {
    if (known->name == operation) return known->place;
  }
  const wire::PlaceId parent = place_of(node);
  if (parent == 0) return 0;
  const RuntimeLock lock;
  Node* added = new Node{.name = operation, .next_operation = node.first_operation};
  const wire::PlaceId own = find_or_add_place(parent, wire::PlaceKind::operation, *added);
  added->place = own != 0 ? own : parent;
  node.first_operation = added;
  return added->place;
}

void merge(Node& node, Node& into) {
  node.merged_into = &into;
  const wire::PlaceId place = place_of(node);
  if (place != 0 && (node.parent == nullptr || place != node.parent->place))
    arena::head().python.all[place].merged_into = place_of(into);
}

}  // namespace rafter::runtime::python
