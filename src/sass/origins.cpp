#include "sass/origins.h"

#include <algorithm>

#include "base/text.h"

namespace rafter::sass {
namespace {

using Kind = Operand::Kind;

constexpr std::size_t deepest = 400;
constexpr std::size_t most_steps = 20'000;  // for one address
constexpr std::size_t most_roots = 4;
enum Rank { no_pointer, in_a_cycle, loaded, in_a_record, pointer };

bool is_number_type(const std::string& type) {
  return std::ranges::all_of(words_of(type), [](std::string_view word) {
    return std::ranges::count(
               std::initializer_list<std::string_view>{"unsigned", "signed", "char", "short", "int",
                                                       "long", "float", "double", "bool"},
               word) != 0;
  });
}

}  // namespace

std::vector<std::string> parameters_in(std::string_view signature) {
  std::vector<std::string> pieces(1);
  int depth = 0;
  for (std::size_t at = std::min(signature.rfind(')'), signature.size()) - 1; at < signature.size();
       --at) {
    const char letter = signature[at];
    depth += (letter == ')' || letter == '>' ? 1 : 0) - (letter == '(' || letter == '<' ? 1 : 0);
    if (depth < 0) break;
    letter == ',' && depth == 0 ? static_cast<void>(pieces.emplace(pieces.begin()))
                                : static_cast<void>(pieces.front().insert(0, 1, letter));
  }
  return pieces;
}

Tracer::Tracer(const std::vector<Instruction>& code, Flow& flow, const KernelImage& image)
    : code_(code), flow_(flow), image_(image) {
  if (has(image.name, "(")) types_ = parameters_in(image.name);
}

Tracer::Term Tracer::of_constant(const Operand& operand, int word) const {
  const std::int64_t offset = operand.value + 4L * word;
  if (!operand.registers.empty() || offset % 8 != 0) return {};
  if (operand.bank == 4) return {{{{Root::Kind::global, offset}}}, pointer};
  for (std::size_t index = 0; operand.bank == 0 && index < image_.parameters.size(); ++index) {
    const auto [start, size] = image_.parameters[index];
    if (offset < start || offset + 8 > start + size) continue;
    const std::string type = types_.size() == image_.parameters.size() ? types_[index] : "unknown";
    return is_number_type(type) ? Term()
                                : Term{{{{Root::Kind::parameter, offset}}},
                                       type.ends_with('*') ? pointer : in_a_record};
  }
  return {};
}

Tracer::Term Tracer::of_operand(int reader, const Operand& operand, int word) {
  if (operand.is_negated || operand.is_predicate) return {};
  if (operand.kind == Kind::constant) return of_constant(operand, word);
  std::vector<Term> terms{{{{}, word == 0 ? operand.value : 0}}};
  for (const Register value : operand.registers) terms.push_back(of_register(reader, value + word));
  return sum(terms);
}

Tracer::Term Tracer::sum(const std::vector<Term>& terms) {
  Term result;
  for (const Term& term : terms) {
    result.origin.constant = static_cast<std::int32_t>(
        result.origin.constant + static_cast<std::int32_t>(term.origin.constant));
    if (term.rank == result.rank && term.origin.roots != result.origin.roots)
      result.origin.roots.clear();
    if (term.rank <= result.rank) continue;
    result.rank = term.rank;
    result.origin.roots = term.origin.roots;
  }
  return result;
}

// A pointer that a loop moves on is what it was before the loop.
Tracer::Term Tracer::of_register(int reader, Register value) {
  if (value == stack_pointer) return {{{{Root::Kind::stack}}}, pointer};
  std::optional<Term> result;
  bool is_cyclic = false;
  for (const int writer : flow_.writers(reader, value)) {
    const std::vector<Register>& written = code_[writer].written;
    const Term term =
        of_result(writer, static_cast<int>(std::ranges::find(written, value) - written.begin()));
    is_cyclic = is_cyclic || term.rank == in_a_cycle;
    if (term.rank == in_a_cycle) continue;
    if (!result) result = term;
    result->rank = std::max(result->rank, term.rank);
    result->origin.constant = std::min(result->origin.constant, term.origin.constant);
    result->origin.roots.insert(term.origin.roots.begin(), term.origin.roots.end());
  }
  if (result && result->origin.roots.size() > most_roots) result->origin.roots.clear();
  return result.value_or(Term{{}, is_cyclic ? in_a_cycle : no_pointer});
}

Tracer::Term Tracer::of_load(int load, int word) {
  const Instruction& instruction = code_[load];
  if (!instruction.read.empty() && instruction.read.back() >= first_stack_word) {
    return of_register(
        load, instruction.read.back() - static_cast<int>(instruction.written.size()) + 1 + word);
  }
  if (instruction.bytes < 8 || word % 2 != 0 || instruction.address() == nullptr) return {};
  Term from = of_operand(load, *instruction.address());
  if (from.rank == in_a_cycle) return from;
  Root root{Root::Kind::loaded, from.origin.constant + 4L * word};
  if (from.origin.roots.size() == 1) root.source = {*from.origin.roots.begin()};
  return {{{root}}, loaded};
}

Tracer::Term Tracer::of_result(int writer, int word) {
  if (const auto known = results_.find({writer, word}); known != results_.end())
    return known->second;
  if (open_.size() > deepest || ++steps_ > most_steps || !open_.emplace(writer, word).second) {
    ++cycles_;
    return {{}, in_a_cycle};
  }
  const std::size_t cycles_before = cycles_;
  const Instruction& instruction = code_[writer];
  std::vector<Operand> sources = instruction.sources;
  std::erase_if(sources, [](const Operand& operand) { return operand.is_predicate; });
  sources.resize(std::max<std::size_t>(sources.size(), 3));
  const auto source = [&](int index) { return of_operand(writer, sources[index], word); };
  const std::string name = instruction.opcode.substr(instruction.opcode.starts_with('U') ? 1 : 0);
  const bool is_low_half = !instruction.has("X") && !instruction.has("HI");
  Term term;
  if (name == "MOV" || name == "LDC" || name == "LDCU" || name == "R2UR") {
    term = source(0);
  } else if (instruction.loads || (instruction.stores && instruction.space == Space::local)) {
    term = instruction.loads ? of_load(writer, word) : source(1);
  } else if (name == "S2UR" || name == "S2R") {
    if (instruction.special == "SR_SWINHI" || instruction.special == "SR_SWINLO")
      term = {{{{Root::Kind::shared}}}, pointer};
  } else if (name == "SEL") {
    term = source(0);
    const Term other = source(1);
    term.rank = std::max(term.rank, other.rank);
    term.origin.roots.insert(other.origin.roots.begin(), other.origin.roots.end());
  } else if (is_low_half && word == 0 && name == "IMAD") {
    term = sources[1].kind == Kind::number && sources[1].value == 1 && !instruction.has("WIDE")
               ? sum({source(0), source(2)})
               : source(2);
  } else if (is_low_half && word == 0 && name == "LEA") {
    term = source(1);
  } else if (is_low_half && word == 0 && (name == "IADD3" || name == "IADD" || name == "VIADD")) {
    term = sum({source(0), source(1), source(2)});
  }
  open_.erase({writer, word});
  // What was cut short by a cycle holds only for the search that met it.
  if (cycles_ == cycles_before || (open_.empty() && steps_ <= most_steps) || term.rank == pointer)
    results_[{writer, word}] = term;
  return term;
}

Origin Tracer::of_address(int access) {
  steps_ = 0;
  const Operand* address = code_[access].address();
  return address == nullptr ? Origin() : of_operand(access, *address).origin;
}

bool Tracer::is_uniform(int access) {
  if (varies_.empty()) {
    varies_.resize(code_.size());
    std::vector<std::vector<int>> readers(code_.size());
    std::vector<int> pending;
    for (int index = 0; index < std::ssize(code_); ++index) {
      const Instruction& instruction = code_[index];
      for (const int writer : flow_.inputs(index)) readers[writer].push_back(index);
      const bool is_private =
          instruction.loads && (instruction.stores || instruction.space != Space::global);
      if (is_private || !instruction.special.empty()) pending.push_back(index);
    }
    while (!pending.empty()) {
      const int index = pending.back();
      pending.pop_back();
      if (!varies_[index])
        pending.insert(pending.end(), readers[index].begin(), readers[index].end());
      varies_[index] = true;
    }
  }
  const Operand* address = code_[access].address();
  return address != nullptr && std::ranges::all_of(address->registers, [&](Register value) {
           return std::ranges::none_of(flow_.writers(access, value),
                                       [&](int writer) { return varies_[writer]; });
         });
}

}  // namespace rafter::sass
