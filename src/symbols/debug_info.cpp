#include "symbols/debug_info.h"

#include <dwarf.h>

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "mangling/demangle.h"
#include "symbols/code_address.h"

namespace rafter::symbols {
namespace {

std::string text_of(Dwarf_Die die, int attribute) {
  Dwarf_Attribute value;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, attribute, &value));
  return text != nullptr ? text : "";
}

int number_of(Dwarf_Die die, int attribute) {
  Dwarf_Attribute value;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(&die, attribute, &value), &number);
  return static_cast<int>(number);
}

std::vector<Range> ranges_of(Dwarf_Die die) {
  std::vector<Range> ranges;
  Dwarf_Addr base = 0;
  Range range;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &range.begin, &range.end)) > 0;) {
    // The linker moves code that it discards to address 0 or 1.
    if (range.begin > 1 && range.begin < range.end) ranges.push_back(range);
  }
  return ranges;
}

// Follows the references from a copy of a function to where it is declared.
Dwarf_Die declaration_of(Dwarf_Die die) {
  for (const int attribute : {DW_AT_abstract_origin, DW_AT_abstract_origin, DW_AT_specification}) {
    Dwarf_Attribute value;
    Dwarf_Die origin;
    if (dwarf_formref_die(dwarf_attr(&die, attribute, &value), &origin) != nullptr) die = origin;
  }
  return die;
}

bool is_openmp_body(std::string_view name) {
  return name.find("omp_outlined") != std::string_view::npos || name.starts_with(".omp_task");
}

// Rust's older mangling leaves a generic function's types out: it has "Grid<T>::relax".
std::string with_rust_types(std::string name, Dwarf_Die function) {
  const auto is_of_word = [&](std::size_t at) {
    return at < name.size() && (is_letter(name[at]) || is_digit(name[at]) || name[at] == '_');
  };
  std::string own;
  Dwarf_Die child;
  for (int end = dwarf_child(&function, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    Dwarf_Attribute value;
    Dwarf_Die type;
    const std::string parameter = text_of(child, DW_AT_name);
    if (dwarf_tag(&child) != DW_TAG_template_type_parameter || parameter.empty() ||
        dwarf_formref_die(dwarf_attr(&child, DW_AT_type, &value), &type) == nullptr)
      continue;
    std::size_t at = name.find(parameter);
    while (at != std::string::npos && (is_of_word(at + parameter.size()) ||
                                       (at > 0 && (is_of_word(at - 1) || name[at - 1] == ':'))))
      at = name.find(parameter, at + 1);
    if (at != std::string::npos) {
      name.replace(at, parameter.size(), text_of(type, DW_AT_name));
    } else {
      own += (own.empty() ? "<" : ", ") + text_of(type, DW_AT_name);
    }
  }
  return own.empty() ? name : name + own + ">";
}

}  // namespace

class DebugInfo::Unit {
 public:
  // They differ where the unit's contents are in a .dwo file.
  Unit(Dwarf_Die skeleton, Dwarf_Die contents) : skeleton_(skeleton), contents_(contents) {}

  std::string producer() const { return text_of(contents_, DW_AT_producer); }

  bool lacks_contents() const {
    Dwarf_Die die = contents_;
    return dwarf_hasattr(&die, DW_AT_dwo_name) != 0 && contents_.addr == skeleton_.addr;
  }

  std::vector<Dwarf_Die> entries_at(std::uint64_t address) {
    std::vector<Dwarf_Die> entries{contents_};
    for (const Scope* scope : scopes_at(address)) entries.push_back(scope->die);
    return entries;
  }

  std::vector<Frame> frames_at(std::uint64_t address) {
    std::vector<Frame> frames;
    for (Scope* each : scopes_at(address)) {
      Scope& scope = *each;
      if (!scope.frame) describe(scope, frames.empty());
      if (!frames.empty() && is_openmp_body(scope.frame->name)) continue;
      if (!frames.empty()) {
        frames.back().file = scope.frame->file;
        frames.back().line = scope.frame->line;
        frames.back().column = scope.frame->column;
      }
      frames.push_back(*scope.frame);
    }
    if (frames.empty()) frames.emplace_back();
    Frame& leaf = frames.back();
    Dwarf_Line* line = dwarf_getsrc_die(&skeleton_, address);
    leaf.line = leaf.column = 0;
    dwarf_lineno(line, &leaf.line);
    dwarf_linecol(line, &leaf.column);
    leaf.file = leaf.line > 0 ? full_path(dwarf_linesrc(line, nullptr, nullptr)) : "";
    return frames;
  }

 private:
  struct Scope;
  using Scopes = std::map<std::uint64_t, std::pair<std::uint64_t, Scope*>>;  // begin, end
  struct Scope {
    Dwarf_Die die;
    Scopes inlined;
    std::optional<Frame> frame;  // its place is where it is called from
  };

  static constexpr int deepest_nesting = 500;

  std::vector<Scope*> scopes_at(std::uint64_t address) {
    if (!std::exchange(is_read_, true)) read(contents_, std::nullopt, top_, 0);
    std::vector<Scope*> scopes;
    for (Scopes* level = &top_;; level = &scopes.back()->inlined) {
      const auto next = level->upper_bound(address);
      if (next == level->begin() || std::prev(next)->second.first <= address) return scopes;
      scopes.push_back(std::prev(next)->second.second);
    }
  }

  void read(Dwarf_Die parent, const std::optional<Dwarf_Die>& owner, Scopes& level, int depth) {
    Dwarf_Die die;
    if (depth > deepest_nesting || dwarf_child(&parent, &die) != 0) return;
    do {
      switch (const int tag = dwarf_tag(&die)) {
        case DW_TAG_subprogram:
        case DW_TAG_inlined_subroutine: {
          if (tag == DW_TAG_subprogram) note_function(die, owner);
          Scope* scope = add_scope(die, tag == DW_TAG_subprogram ? top_ : level);
          read(die, die, scope != nullptr ? scope->inlined : level, depth + 1);
          break;
        }
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
          if (owner) owners_.emplace(die.addr, *owner);
          read(die, die, level, depth + 1);
          break;
        case DW_TAG_lexical_block:
          read(die, owner, level, depth + 1);
          break;
        default:
          break;
      }
    } while (dwarf_siblingof(&die, &die) == 0);
  }

  void note_function(Dwarf_Die die, const std::optional<Dwarf_Die>& owner) {
    if (owner &&
        (dwarf_hasattr(&die, DW_AT_linkage_name) == 0 || dwarf_hasattr(&die, DW_AT_decl_line) == 0))
      owners_.emplace(die.addr, *owner);
    if (dwarf_hasattr(&die, DW_AT_declaration) == 0) definitions_.push_back(die);
  }

  Scope* add_scope(Dwarf_Die die, Scopes& level) {
    const std::vector<Range> ranges = ranges_of(die);
    if (ranges.empty()) return nullptr;
    Scope* scope = scopes_.emplace_back(new Scope{die}).get();
    for (const Range& range : ranges) level.try_emplace(range.begin, range.end, scope);
    return scope;
  }

  void describe(Scope& scope, bool outermost) {
    Frame& frame = scope.frame.emplace();
    Dwarf_Die die = scope.die;
    const bool anonymous = is_openmp_body(text_of(die, DW_AT_name));
    if (outermost && anonymous) die = function_around(die);
    if (!outermost || anonymous || is_fortran() || dwarf_srclang(&contents_) == DW_LANG_Rust)
      frame.name = name_of(die, 0);
    // GCC gives a lambda's place only to its type.
    const auto owner = owners_.find(declaration_of(die).addr);
    const bool is_placed = number_of(die, DW_AT_decl_line) != 0 || owner == owners_.end();
    frame.declared_file = file_of(is_placed ? die : owner->second, DW_AT_decl_file);
    frame.declared_line = number_of(is_placed ? die : owner->second, DW_AT_decl_line);
    if (outermost) return;
    frame.copy = dwarf_dieoffset(&die);
    frame.file = file_of(die, DW_AT_call_file);
    frame.line = number_of(die, DW_AT_call_line);
    frame.column = number_of(die, DW_AT_call_column);
  }

  // Clang does not say which function an OpenMP body comes from: it is the last one before it.
  Dwarf_Die function_around(Dwarf_Die body) {
    const int line = number_of(body, DW_AT_decl_line);
    const int file = number_of(body, DW_AT_decl_file);
    Dwarf_Die nearest = body;
    int nearest_line = 0;
    for (const Dwarf_Die& die : definitions_) {
      const int begins = number_of(die, DW_AT_decl_line);
      if (begins <= line && begins > nearest_line && number_of(die, DW_AT_decl_file) == file &&
          !is_openmp_body(text_of(die, DW_AT_name))) {
        nearest = die;
        nearest_line = begins;
      }
    }
    return nearest;
  }

  bool is_fortran() {
    const int language = dwarf_srclang(&contents_);
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
  }

  std::string name_of(Dwarf_Die die, int depth) {
    const std::string symbol = text_of(die, DW_AT_linkage_name);
    const bool is_function =
        dwarf_tag(&die) == DW_TAG_subprogram || dwarf_tag(&die) == DW_TAG_inlined_subroutine;
    if (is_function &&
        (symbol.starts_with("_Z") || symbol.starts_with("_R") || has(symbol, "_MOD_"))) {
      const std::string name = mangling::demangle(mangling::split_symbol(symbol).function);
      return symbol.starts_with("_Z") && mangling::is_of_rust(symbol)
                 ? with_rust_types(name, declaration_of(die))
                 : name;
    }
    std::string name = text_of(die, DW_AT_name);
    const auto owner = owners_.find(declaration_of(die).addr);
    const bool has_owner = owner != owners_.end() && depth < deepest_nesting;
    std::string outer = has_owner ? name_of(owner->second, depth + 1) : "";
    if (const mangling::SplitSymbol split = mangling::split_symbol(name);
        split.piece == mangling::Piece::fragment) {
      if (has_owner) return outer;
      if (!split.function.empty()) name = mangling::demangle(split.function);
    }
    if (name.empty() && dwarf_tag(&die) == DW_TAG_namespace) return outer;
    if (!is_function && (name.empty() || name.starts_with("<lambda"))) name = "{lambda}";
    const bool scoped = !outer.empty() && !(is_fortran() && outer.find("::") == std::string::npos);
    return scoped ? outer + "::" + name : name;
  }

  std::string file_of(Dwarf_Die die, int attribute) {
    Dwarf_Attribute value;
    Dwarf_Word index = 0;
    Dwarf_Die unit;
    Dwarf_Files* files = nullptr;
    if (dwarf_formudata(dwarf_attr_integrate(&die, attribute, &value), &index) != 0 ||
        dwarf_cu_die(value.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ==
            nullptr ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
      return "";
    }
    return full_path(dwarf_filesrc(files, index, nullptr, nullptr));
  }

  const std::string& full_path(const char* name) {
    const auto [entry, added] = paths_.try_emplace(name);
    if (added && name != nullptr) {
      const std::filesystem::path folder = text_of(skeleton_, DW_AT_comp_dir);
      entry->second = ((folder.is_absolute() ? folder : "") / name).lexically_normal();
    }
    return entry->second;
  }

  Dwarf_Die skeleton_;
  Dwarf_Die contents_;
  bool is_read_ = false;
  Scopes top_;
  std::vector<std::unique_ptr<Scope>> scopes_;
  std::vector<Dwarf_Die> definitions_;
  std::unordered_map<const void*, Dwarf_Die> owners_;  // the scope that each is declared in
  std::unordered_map<const char*, std::string> paths_;
};

DebugInfo::DebugInfo(const ElfFile& file)
    : descriptor_(file.reopen()),
      dwarf_(descriptor_ ? dwarf_begin(descriptor_.get(), DWARF_C_READ)
                         : dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr)) {
  Dwarf_CU* unit = nullptr;
  std::uint8_t type = 0;
  Dwarf_Die die;
  Dwarf_Die split;
  while (dwarf_get_units(dwarf_, unit, &unit, nullptr, &type, &die, &split) == 0) {
    const bool is_split = type == DW_UT_skeleton && split.cu != nullptr;
    units_.push_back(std::make_unique<Unit>(die, is_split ? split : die));
    for (const Range& range : ranges_of(die)) {
      spans_.try_emplace(range.begin, Span{range.end, units_.back().get()});
    }
  }
}

DebugInfo::~DebugInfo() { dwarf_end(dwarf_); }

DebugInfo::Unit* DebugInfo::unit_at(std::uint64_t address) const {
  const auto next = spans_.upper_bound(address);
  return next == spans_.begin() || std::prev(next)->second.end <= address
             ? nullptr
             : std::prev(next)->second.unit;
}

std::vector<Frame> DebugInfo::frames_at(std::uint64_t address) {
  Unit* unit = unit_at(address);
  return unit != nullptr ? unit->frames_at(address) : std::vector<Frame>();
}

std::vector<Dwarf_Die> DebugInfo::entries_at(std::uint64_t address) {
  Unit* unit = unit_at(address);
  return unit != nullptr ? unit->entries_at(address) : std::vector<Dwarf_Die>();
}

bool DebugInfo::lacks_split_units() const {
  return std::ranges::any_of(units_, &Unit::lacks_contents);
}

std::string DebugInfo::producer_at(std::uint64_t address) {
  const Unit* unit = unit_at(address);
  return unit != nullptr ? unit->producer() : "";
}

}  // namespace rafter::symbols
