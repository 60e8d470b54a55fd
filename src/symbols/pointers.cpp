#include "symbols/pointers.h"

#include <dwarf.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace rafter::symbols {
namespace {

constexpr int most_indirections = 3;
constexpr std::uint64_t most_elements = 256;

// Without typedefs and qualifiers. Nothing for `void`.
std::optional<Dwarf_Die> plain_type_of(Dwarf_Die entry) {
  Dwarf_Attribute value;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &value), &type) == nullptr ||
      dwarf_peel_type(&type, &type) != 0)
    return std::nullopt;
  return type;
}

bool is_pointer_type(Dwarf_Die type) {
  return dwarf_tag(&type) == DW_TAG_pointer_type || dwarf_tag(&type) == DW_TAG_reference_type;
}

bool holds_only_numbers(std::optional<Dwarf_Die> type) {
  while (type && dwarf_tag(&*type) == DW_TAG_array_type) type = plain_type_of(*type);
  return !type || dwarf_tag(&*type) == DW_TAG_base_type;
}

// A pointer to where something ends names nothing that follows.
bool names_an_end(const std::string& name) {
  return std::ranges::any_of(words_of(name, "_"), [](std::string_view word) {
    return word == "end" || word == "finish" || word == "last";
  });
}

std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child))
    children.push_back(child);
  return children;
}

}  // namespace

struct PointerSearch::Running {
  struct Location {
    std::uint64_t number = 0;
    bool is_value = false;  // or else the address of it
  };

  std::uint64_t linked = 0;  // the address of its instruction
  std::uint64_t bias = 0;
  Registers registers;
  std::optional<std::uint64_t> canonical;  // as the call frame information has it
  std::optional<std::uint64_t> base;

  // Knows the plain forms: a register, or a distance from one, from the frame or from the module.
  std::optional<Location> locate(Dwarf_Die entry, int attribute) const {
    Dwarf_Attribute value;
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    if (dwarf_getlocation_addr(dwarf_attr(&entry, attribute, &value), linked, &steps, &count, 1) !=
            1 ||
        count == 0 || count > 2 || (count == 2 && steps[1].atom != DW_OP_stack_value))
      return std::nullopt;
    const Dwarf_Op& step = steps[0];
    const auto from = [&](std::optional<std::uint64_t> start, std::uint64_t distance,
                          bool is_value) {
      return start ? std::optional(Location{*start + distance, is_value}) : std::nullopt;
    };
    const auto in = [&](std::size_t number) {
      return number < registers.size() ? registers[number] : std::nullopt;
    };
    if (step.atom >= DW_OP_reg0 && step.atom <= DW_OP_reg31)
      return from(in(step.atom - DW_OP_reg0), 0, true);
    if (step.atom >= DW_OP_breg0 && step.atom <= DW_OP_breg31)
      return from(in(step.atom - DW_OP_breg0), step.number, count == 2);
    if (step.atom == DW_OP_call_frame_cfa) return from(canonical, 0, true);
    if (step.atom == DW_OP_fbreg) return from(base, step.number, count == 2);
    Dwarf_Attribute indexed;
    Dwarf_Addr address = step.number;
    if (step.atom != DW_OP_addr &&
        (step.atom != DW_OP_addrx || dwarf_getlocation_attr(&value, &step, &indexed) != 0 ||
         dwarf_formaddr(&indexed, &address) != 0))
      return std::nullopt;
    return from(bias, address, count == 2);
  }
};

void PointerSearch::search_frame(Module& module, std::uint64_t offset, std::uint64_t address,
                                 const Registers& registers) {
  const std::vector<Dwarf_Die> entries = module.entries_at(offset);
  const UnwindRules* rules = module.unwind_rules(offset);
  if (entries.size() < 2 || rules == nullptr) return;
  const std::uint64_t linked = *module.file()->address_of(offset);
  Running frame{linked, address - linked, registers, rules->frame_at(registers, read_)};
  if (const auto base = frame.locate(entries[1], DW_AT_frame_base)) frame.base = base->number;
  for (const Dwarf_Die& scope :
       std::span(entries).subspan(units_.insert(entries[0].addr).second ? 0 : 1))
    search_scope(scope, frame);
}

void PointerSearch::search_scope(Dwarf_Die scope, const Running& frame) {
  for (Dwarf_Die child : children_of(scope)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) search_variable(child, frame);
    if (tag == DW_TAG_lexical_block && dwarf_haspc(&child, frame.linked) == 1)
      search_scope(child, frame);
  }
}

void PointerSearch::search_variable(Dwarf_Die variable, const Running& frame) {
  const auto location = frame.locate(variable, DW_AT_location);
  const auto type = location ? plain_type_of(variable) : std::nullopt;
  const char* name = type ? dwarf_diename(&variable) : nullptr;
  if (name == nullptr || names_an_end(name)) return;
  // A parameter is whatever the present call was given.
  if (dwarf_tag(&variable) == DW_TAG_formal_parameter && is_pointer_type(*type) &&
      holds_only_numbers(plain_type_of(*type)))
    return;
  std::map<std::string, int> counts;
  for (const NamedPointer& pointer : !location->is_value ? in_object(*type, location->number, 0)
                                     : is_pointer_type(*type) ? behind(*type, location->number, 0)
                                                              : Pointers())
    found.push_back({name + pointer.name, counts[pointer.name]++, pointer.value});
}

PointerSearch::Pointers PointerSearch::in_object(Dwarf_Die type, std::uint64_t address, int depth) {
  const int tag = dwarf_tag(&type);
  if (holds_only_numbers(type) || --steps_left_ < 0) return {};
  if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
    return in_members(type, address, depth);
  if (is_pointer_type(type)) {
    const auto value = seen_.insert(address).second ? read_(address) : std::nullopt;
    return value ? behind(type, *value, depth) : Pointers();
  }
  Dwarf_Word bytes = 0;
  if (tag != DW_TAG_array_type || dwarf_aggregate_size(&type, &bytes) != 0) return {};
  return in_elements(*plain_type_of(type), address, bytes, depth);
}

// The only member that leads anywhere adds nothing to the name, as in a view or a span.
PointerSearch::Pointers PointerSearch::in_members(Dwarf_Die type, std::uint64_t address,
                                                  int depth) {
  std::vector<std::pair<std::string, Pointers>> members;
  for (Dwarf_Die member : children_of(type)) {
    Dwarf_Attribute value;
    Dwarf_Word distance = 0;
    if (dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &value), &distance) != 0)
      continue;
    const char* name = dwarf_diename(&member);
    const auto inner = plain_type_of(member);
    if (!inner || (name != nullptr && names_an_end(name))) continue;
    if (Pointers pointers = in_object(*inner, address + distance, depth); !pointers.empty())
      members.emplace_back(name != nullptr ? std::string(".") + name : "", std::move(pointers));
  }
  Pointers all;
  for (const auto& [name, pointers] : members) {
    for (const NamedPointer& pointer : pointers)
      all.push_back({(members.size() > 1 ? name : "") + pointer.name, 0, pointer.value});
  }
  return all;
}

// An array goes on for as long as each element has as many pointers as the first.
PointerSearch::Pointers PointerSearch::in_elements(Dwarf_Die type, std::uint64_t address,
                                                   std::uint64_t most, int depth) {
  Pointers all = in_object(type, address, depth);
  const std::size_t each = all.size();
  Dwarf_Word size = 0;
  if (each == 0 || dwarf_aggregate_size(&type, &size) != 0 || size == 0) return all;
  for (std::uint64_t index = 1; index < std::min(most / size, most_elements); ++index) {
    const Pointers more = in_object(type, address + index * size, depth);
    if (more.size() != each) break;
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

PointerSearch::Pointers PointerSearch::behind(Dwarf_Die pointer, std::uint64_t value, int depth) {
  const auto target = plain_type_of(pointer);
  if (is_wanted_(value)) return {{"", 0, value}};
  if (value == 0 || depth == most_indirections || holds_only_numbers(target)) return {};
  return in_elements(*target, value, UINT64_MAX, depth + 1);
}

}  // namespace rafter::symbols
