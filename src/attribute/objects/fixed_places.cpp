#include "attribute/objects/fixed_places.h"

#include <algorithm>

#include "cachesim/set.h"
#include "isa/instruction.h"
#include "symbols/variables.h"

namespace rafter::attribute {
namespace {

// An instruction that nearly always runs on the same thread.
struct Writer {
  std::uint64_t target;
  const collect::InstructionCounts* counts;
  collect::Touches* touches;
};

std::optional<std::uint64_t> target_of(const symbols::Module& module, std::uint64_t offset) {
  if (module.file() == nullptr) return std::nullopt;
  const isa::Instruction instruction = isa::decode(module.bytes(), offset);
  for (const isa::Operand& operand : instruction.operands) {
    if (operand.kind == isa::Operand::Kind::absolute) return operand.displacement;
    if (operand.kind == isa::Operand::Kind::relative)
      return module.file()->address_of(offset).value_or(0) + instruction.length +
             operand.displacement;
  }
  return std::nullopt;
}

void mark_contended(const std::vector<Writer>& of_line) {
  for (const Writer& writer : of_line) {
    const auto is_rival = [&](const Writer& other) {
      return other.counts->busiest_thread != writer.counts->busiest_thread &&
             other.target != writer.target &&
             10 * other.counts->executions > writer.counts->executions;
    };
    writer.touches->writes = 1;
    if (std::ranges::any_of(of_line, is_rival)) writer.touches->contended = 1;
  }
}

}  // namespace

void add_fixed_places(const collect::CountFacts& counts, symbols::Catalog& catalog,
                      collect::ObjectFacts& facts) {
  catalog.release_pages();
  std::map<symbols::ModuleId, symbols::Variables> variables;
  std::map<const symbols::Variables::Variable*, int> indices;
  std::map<std::pair<symbols::ModuleId, std::uint64_t>, std::vector<Writer>> by_line;
  for (const auto& [address, counted] : counts.by_address) {
    if (counted.place != collect::InstructionCounts::Place::fixed || counted.is_sum ||
        counted.executions < collect::fewest_hot_executions || facts.by_address.contains(address))
      continue;
    const symbols::Module& module = catalog[address.module];
    const auto target = target_of(module, address.offset);
    if (!target) continue;
    const auto* variable =
        variables.try_emplace(address.module, *module.file()).first->second.at(*target);
    if (variable == nullptr) continue;
    const auto [index, added] = indices.try_emplace(variable, facts.objects.size());
    if (added)
      facts.objects.push_back({ObjectKind::global,
                               {},
                               address.module,
                               variable->symbol,
                               0,
                               static_cast<double>(variable->size)});
    collect::Touches& touches =
        facts.by_address[address][index->second] = {.count = 1, .votes = 1, .lead = 1};
    if (counted.stored_bytes != 0 && 10 * counted.busiest_executions >= 9 * counted.executions) {
      by_line[{address.module, *target / cachesim::line_bytes}].push_back(
          {*target, &counted, &touches});
    }
  }
  for (const auto& [line, writers] : by_line) mark_contended(writers);
}

}  // namespace rafter::attribute
