#include "sass/instruction.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/text.h"

namespace rafter::sass {
namespace {

using Kind = Operand::Kind;
using Names = std::initializer_list<std::string_view>;

bool is_among(std::string_view name, Names names) { return std::ranges::count(names, name) != 0; }

std::optional<std::int64_t> number_in(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  std::uint64_t value = 0;
  if (!text.starts_with("0x") ||
      std::from_chars(text.begin() + 2, text.end(), value, 16).ec != std::errc())
    return std::nullopt;
  return static_cast<std::int64_t>(is_negative ? -value : value);
}

// Adds "R2.64", "UR4", "P0", "RZ" or "0x10". False if it is none of those.
bool add_term(std::string_view text, Operand& operand) {
  if (const auto number = number_in(text)) {
    operand.value = static_cast<std::int64_t>(static_cast<std::uint64_t>(operand.value) + *number);
    return true;
  }
  for (const auto& [prefix, first] : {std::pair<std::string_view, Register>("R", 0),
                                      {"UR", first_uniform},
                                      {"P", first_predicate},
                                      {"UP", first_predicate + 256}}) {
    if (!text.starts_with(prefix)) continue;
    const std::string_view name =
        text.substr(prefix.size(), text.find_first_of(".| ") - prefix.size());
    std::uint8_t index = 0;
    const bool is_numbered =
        all_digits(name) && std::from_chars(name.begin(), name.end(), index).ec == std::errc();
    if (!is_numbered && name != "Z" && name != "T") continue;
    if (is_numbered) operand.registers.push_back(first + index);
    operand.is_predicate = first >= first_predicate;
    return true;
  }
  return false;
}

Operand operand_of(std::string_view text) {
  Operand operand;
  if (const std::size_t open = text.rfind('['); open != std::string_view::npos) {
    const std::size_t bank = text.find("c[0x");
    operand.kind = bank <= 2 && !text.starts_with("desc") ? Kind::constant : Kind::address;
    if (operand.kind == Kind::constant)
      operand.bank = static_cast<int>(number_in(text.substr(bank + 2)).value_or(0));
    for (const std::string_view term : words_of(text.substr(open + 1), "+] "))
      add_term(term, operand);
  } else if (const std::vector<std::string_view> words = words_of(text);
             !words.empty() && number_in(words.back()) && !text.starts_with('R')) {
    operand.kind = Kind::number;
    operand.value = *number_in(words.back());
  } else if (add_term(text.substr(std::min(text.find_first_not_of("-!~|"), text.size())),
                      operand)) {
    operand.kind = Kind::in_register;
  }
  operand.is_negated =
      operand.kind != Kind::number && (text.starts_with('-') || text.starts_with('~'));
  return operand;
}

void set_access(Instruction& instruction) {
  const std::string& name = instruction.opcode;
  const bool is_atomic = is_among(name, {"ATOM", "ATOMG", "ATOMS"});
  instruction.loads = is_atomic || is_among(name, {"LDG", "LDS", "LDL", "LD", "LDGSTS", "LDSM"});
  instruction.stores =
      is_atomic || is_among(name, {"STG", "STS", "STL", "ST", "RED", "REDG", "STSM"});
  if (instruction.loads || instruction.stores) {
    instruction.space = is_among(name, {"LDS", "STS", "ATOMS", "LDSM", "STSM"}) ? Space::shared
                        : is_among(name, {"LDL", "STL"})                        ? Space::local
                        : is_among(name, {"LD", "ST", "ATOM"})                  ? Space::generic
                                                                                : Space::global;
  }
  for (const auto& [modifier, bytes] : {std::pair("U8", 1),
                                        {"S8", 1},
                                        {"U16", 2},
                                        {"S16", 2},
                                        {"64", 8},
                                        {"F64", 8},
                                        {"U64", 8},
                                        {"S64", 8},
                                        {"128", 16},
                                        {"256", 32}}) {
    if (instruction.has(modifier)) instruction.bytes = bytes;
  }
  if (name.ends_with("SM") && instruction.space == Space::shared)
    instruction.bytes = instruction.has("4") ? 16 : instruction.has("2") ? 8 : 4;
}

// Results come first: a register, with predicates before it or carries after it.
std::size_t count_results(const Instruction& instruction, const std::vector<Operand>& operands) {
  const std::string& name = instruction.opcode;
  if (is_among(name, {"BRA", "BRX", "JMP", "CALL", "RET", "EXIT", "BAR", "WARPSYNC", "NANOSLEEP",
                      "BREAK", "BSSY", "BSYNC", "DEPBAR"}))
    return 0;
  const bool only_predicates = has(name, "SETP") || has(name, "PLOP") || name == "FCHK";
  std::size_t count = 0;
  for (bool has_register = false;
       count < operands.size() && operands[count].kind == Kind::in_register; ++count) {
    if (count > 0 && count + 1 == operands.size()) break;
    if (operands[count].is_predicate ? only_predicates && count == 2
                                     : only_predicates || std::exchange(has_register, true))
      break;
  }
  return count;
}

int words_of_result(const Instruction& instruction) {
  const std::string& name = instruction.opcode;
  if (is_among(name, {"DADD", "DMUL", "DFMA"}) || instruction.has("WIDE") ||
      (name == "CS2R" && !instruction.has("32")))
    return 2;
  if (name.ends_with("MMA")) return 4;
  if (is_among(name, {"F2F", "F2I"}))
    return instruction.modifiers.substr(2, 2) == "64" &&
                   (name == "F2F" || !instruction.modifiers.starts_with(".F"))
               ? 2
               : 1;
  if (name == "I2F") return instruction.has("F64") ? 2 : 1;
  return has(name, "SHF") ? 1 : std::max(instruction.bytes / 4, 1);
}

void add_words(const Operand& operand, int words, std::vector<Register>& registers) {
  for (const Register first : operand.registers) {
    for (int word = 0; word < (operand.is_predicate ? 1 : words); ++word)
      registers.push_back(first + word);
  }
}

void add_stack_words(Instruction& instruction) {
  const Operand* address = instruction.address();
  if (instruction.space != Space::local || address == nullptr ||
      address->registers != std::vector{stack_pointer} || address->value < 0 ||
      address->value > 1 << 20)
    return;
  add_words({.registers = {first_stack_word + static_cast<Register>(address->value / 4)}},
            std::max(instruction.bytes / 4, 1),
            instruction.stores ? instruction.written : instruction.read);
}

}  // namespace

bool Instruction::has(std::string_view modifier) const {
  return rafter::has(modifiers, "." + std::string(modifier) + ".");
}

const Operand* Instruction::address() const {
  const auto last = std::find_if(sources.rbegin(), sources.rend(), [](const Operand& operand) {
    return operand.kind == Kind::address;
  });
  return space == Space::none || last == sources.rend() ? nullptr : &*last;
}

std::optional<std::uint64_t> Instruction::target() const {
  if ((opcode != "BRA" && opcode != "CALL") || sources.empty() ||
      sources.back().kind != Kind::number)
    return std::nullopt;
  return sources.back().value;
}

Instruction parse(std::string_view text) {
  Instruction instruction;
  const auto take_word = [&] {
    text = trimmed(text);
    const std::string_view word = text.substr(0, text.find_first_of(" ;"));
    text.remove_prefix(word.size());
    return word;
  };
  std::string_view word = take_word();
  if (word.starts_with('@')) {
    instruction.is_guarded = word != "@PT";
    add_words(operand_of(word.substr(1)), 1, instruction.read);
    word = take_word();
  }
  instruction.opcode = word.substr(0, word.find('.'));
  instruction.modifiers = std::string(word.substr(instruction.opcode.size())) + ".";
  set_access(instruction);
  std::vector<Operand> operands;
  for (const std::string_view piece : words_of(text.substr(0, text.find(';')), ",")) {
    if (trimmed(piece).starts_with("SR_")) instruction.special = trimmed(piece);
    operands.push_back(operand_of(trimmed(piece)));
  }
  const std::size_t results = count_results(instruction, operands);
  const bool is_double = is_among(instruction.opcode, {"DADD", "DMUL", "DFMA", "DSETP"});
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Operand& operand = operands[index];
    if (index < results) {
      add_words(operand, words_of_result(instruction), instruction.written);
      continue;
    }
    const bool is_stored = instruction.stores && operand.kind == Kind::in_register;
    add_words(operand,
              is_stored   ? std::max(instruction.bytes / 4, 1)
              : is_double ? 2
                          : 1,
              instruction.read);
    // A branch's predicate guards it as one before it does.
    if (instruction.opcode == "BRA" && (operand.is_predicate || instruction.has("DIV")))
      instruction.is_guarded = true;
    instruction.sources.push_back(operand);
  }
  add_stack_words(instruction);
  return instruction;
}

}  // namespace rafter::sass
