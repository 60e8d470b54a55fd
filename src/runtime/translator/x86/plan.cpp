#include "runtime/translator/x86/plan.h"

#include <algorithm>

#include "runtime/translator/code/hooks.h"
#include "runtime/translator/core/errands.h"
#include "runtime/translator/x86/assembler.h"

namespace rafter::runtime {
namespace {

using isa::Flow;
using wire::Refusal;

constexpr std::size_t most_branches = 8;

// A copy, so that what is decoded, emitted and compared is the same even while it is rewritten.
std::array<std::uint8_t, longest_trace_bytes> copy;
std::vector<Step> planned_steps;
Plan last_plan;
std::uint64_t translated_at;

Refusal refusal_of(const isa::x86::Decoded& instruction) {
  const bool names_gs = std::ranges::any_of(instruction.operands(), [&](const auto& operand) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      return operand.reg.value == ZYDIS_REGISTER_GS &&
             operand.actions == ZYDIS_OPERAND_ACTION_WRITE;
    }
    return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.segment == ZYDIS_REGISTER_GS &&
           isa::x86::moves_data(instruction, operand);
  });
  switch (instruction.mnemonic()) {
    case ZYDIS_MNEMONIC_RDGSBASE:
    case ZYDIS_MNEMONIC_WRGSBASE:
      return Refusal::uses_gs;
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_SYSENTER:
      return Refusal::far_transfer;
    default:
      if (instruction.info.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) return Refusal::far_transfer;
      return names_gs ? Refusal::uses_gs : Refusal::none;
  }
}

// Opcodes that no processor runs in 64-bit mode, as against those that are merely new.
bool is_invalid(std::span<const std::uint8_t> code) {
  constexpr std::string_view alone =
      "\x06\x07\x0e\x16\x17\x1e\x1f\x27\x2f\x37\x3f\x60\x61\x82\x9a\xce\xd4\xd6\xea\xf0\xfe\xff";
  constexpr std::string_view escaped = "\x04\x0a\x0c\x24\x25\x26\x27";
  const bool has_escape = code[0] == 0x0f && code.size() > 1;
  return (has_escape ? escaped : alone).find(static_cast<char>(code[has_escape ? 1 : 0])) !=
         std::string_view::npos;
}

// False, with the plan's obstacle set, if the instruction cannot be part of a block.
bool decode_step(std::span<const std::uint8_t> code, Step& step) {
  if (isa::x86::decode(code, step.instruction)) {
    const ZydisDecodedInstruction& info = step.instruction.info;
    last_plan.obstacle = Plan::Obstacle::refused;
    last_plan.refusal = refusal_of(step.instruction);
    step.bytes = code.first(info.length);
    step.flow = step.instruction.flow();
    step.use = isa::x86::register_use(step.instruction);
    step.cost = isa::x86::cost_of(step.instruction);
    if (info.meta.category == ZYDIS_CATEGORY_INTERRUPT) {
      step.flow = Flow::stop;
      step.use.read = ~isa::RegisterSet{0};
    }
    if ((info.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && info.raw.modrm.mod == 0 &&
        info.raw.modrm.rm == 5 && info.raw.disp.size == 32) {
      step.rip_displacement_at = info.raw.disp.offset;
    }
    return last_plan.refusal == Refusal::none;
  }
  const auto outline = isa::x86::outline_vector_instruction(code);
  if (!outline) {
    last_plan.refusal = Refusal::unknown_instruction;
    last_plan.obstacle = is_invalid(code)                             ? Plan::Obstacle::invalid
                         : code.size() < ZYDIS_MAX_INSTRUCTION_LENGTH ? Plan::Obstacle::unfetchable
                                                                      : Plan::Obstacle::refused;
    return false;
  }
  step.known = false;
  step.bytes = code.first(outline->length);
  step.rip_displacement_at = outline->rip_displacement_at;
  step.use.read = step.use.written = ~isa::RegisterSet{0};
  if (step.rip_displacement_at == 0) return true;
  // No register is known to be free to stand for %rip.
  constexpr std::uint64_t reach = 0x7800'0000;
  std::int32_t displacement = 0;
  std::memcpy(&displacement, &step.bytes[step.rip_displacement_at], sizeof displacement);
  last_plan.obstacle = Plan::Obstacle::refused;
  last_plan.refusal = Refusal::unknown_instruction;
  return step.next() + displacement - translated_at + reach < 2 * reach;
}

// Whether code that can change might have changed its own next instructions by now.
bool may_rewrite_itself(const Step& step, bool& knows_own_address) {
  if (!step.known) return true;
  for (const ZydisDecodedOperand& operand : step.instruction.operands()) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    const Memory memory = memory_of(step.instruction, operand, step.next());
    if (memory.relative && memory.displacement - step.address + 256 < 1024)
      knows_own_address = true;
  }
  return step.instruction.mnemonic() == ZYDIS_MNEMONIC_CPUID ||
         (knows_own_address && step.cost.store_bits != 0);
}

void decode_steps(std::uint64_t start) {
  const code_map::Code& code = *last_plan.code;
  const std::size_t fetchable = std::min(code.limit - start, copy.size());
  std::size_t fetched = 0;
  std::size_t branches = 0;
  bool knows_own_address = false;
  for (std::size_t at = 0; planned_steps.size() < most_steps && start + at < code.end;) {
    const std::size_t wanted = std::min(fetchable, at + ZYDIS_MAX_INSTRUCTION_LENGTH);
    std::memcpy(&copy[fetched], pointer_to<void>(start + fetched), wanted - fetched);
    fetched = wanted;
    Step& step = planned_steps.emplace_back();
    step.address = start + at;
    if (!decode_step({&copy[at], fetched - at}, step)) return planned_steps.pop_back();
    at += step.bytes.size();
    if (step.flow == Flow::next) {
      if (code.may_change && may_rewrite_itself(step, knows_own_address)) return;
      continue;
    }
    const bool goes_on =
        step.flow == Flow::branch || step.flow == Flow::call || step.flow == Flow::indirect_call;
    if (!goes_on || code.may_change || ++branches > most_branches) return;
    if (step.flow != Flow::branch && hooks::any_at(step.next())) return;
  }
}

// A loop of several blocks gets a trace of its own, so that it is not translated twice.
void cut_before_inner_loop() {
  std::size_t block = 0;
  for (std::size_t index = 0; index < planned_steps.size(); ++index) {
    const Step& step = planned_steps[index];
    if (step.flow == Flow::next) continue;
    if (step.flow == Flow::branch || step.flow == Flow::jump) {
      const auto head = std::ranges::find(planned_steps.begin() + 1, planned_steps.end(),
                                          step.target(), &Step::address);
      if (head < planned_steps.begin() + static_cast<std::ptrdiff_t>(block)) {
        planned_steps.erase(head, planned_steps.end());
        return;
      }
    }
    block = index + 1;
  }
}

LiveFlags live_before(const Step& step, LiveFlags live) {
  if (!step.known || step.flow != Flow::next) return {};
  switch (step.instruction.mnemonic()) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_COMISD:
    case ZYDIS_MNEMONIC_COMISS:
    case ZYDIS_MNEMONIC_UCOMISD:
    case ZYDIS_MNEMONIC_UCOMISS:
    case ZYDIS_MNEMONIC_VCOMISD:
    case ZYDIS_MNEMONIC_VCOMISS:
    case ZYDIS_MNEMONIC_VUCOMISD:
    case ZYDIS_MNEMONIC_VUCOMISS:
    case ZYDIS_MNEMONIC_PTEST:
    case ZYDIS_MNEMONIC_VPTEST:
    case ZYDIS_MNEMONIC_VTESTPS:
    case ZYDIS_MNEMONIC_VTESTPD:
    case ZYDIS_MNEMONIC_KORTESTB:
    case ZYDIS_MNEMONIC_KORTESTW:
    case ZYDIS_MNEMONIC_KORTESTD:
    case ZYDIS_MNEMONIC_KORTESTQ:
    case ZYDIS_MNEMONIC_POPCNT:
    case ZYDIS_MNEMONIC_CMPXCHG:
    case ZYDIS_MNEMONIC_XADD:
      return {false, false};
    case ZYDIS_MNEMONIC_ADC:
    case ZYDIS_MNEMONIC_SBB:
      return {true, false};
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
      return {live.carry, false};
    default:
      break;
  }
  const ZydisAccessedFlags* flags = step.instruction.info.cpu_flags;
  const ZydisAccessedFlagsMask tested = flags != nullptr ? flags->tested : 0;
  return {live.carry || (tested & ZYDIS_CPUFLAG_CF) != 0,
          live.others || (tested & ~(ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_DF)) != 0};
}

void form_blocks() {
  const auto add = [](std::span<const Step> part, bool loops) {
    const bool follows_branch =
        !last_plan.blocks.empty() && last_plan.blocks.back().steps.back().flow == Flow::branch;
    if (loops && follows_branch) last_plan.blocks.push_back({.live = part.front().live});
    last_plan.blocks.push_back({part, loops, part.front().live});
  };
  auto first = planned_steps.begin();
  for (auto step = first; step != planned_steps.end(); ++step) {
    if (step->flow == Flow::next && step + 1 != planned_steps.end()) continue;
    const auto head = is_plain_branch(*step) && !last_plan.code->may_change
                          ? std::ranges::find(first, step + 1, step->target(), &Step::address)
                          : step + 1;
    if (head != first) add({first, head}, false);
    if (head != step + 1) add({head, step + 1}, true);
    first = step + 1;
  }
  if (planned_steps.back().flow == Flow::branch && last_plan.code->module != 0)
    last_plan.blocks.emplace_back();
}

}  // namespace

bool is_plain_branch(const Step& step) {
  return step.flow == Flow::branch && (step.instruction.info.opcode & 0xf0) != 0xe0 &&
         step.instruction.mnemonic() != ZYDIS_MNEMONIC_XBEGIN;
}

bool has_dead_flags(const Block& block) {
  return std::ranges::any_of(block.steps, [](const Step& step) { return !step.live.others; });
}

Plan& plan_trace(std::uint64_t address, std::uint64_t translated) {
  translated_at = translated;
  planned_steps.clear();
  planned_steps.reserve(most_steps);
  last_plan.blocks.clear();
  last_plan.obstacle = Plan::Obstacle::unfetchable;
  last_plan.code = code_map::code_at(address);
  last_plan.end = address + ZYDIS_MAX_INSTRUCTION_LENGTH;
  if (errands::is_wanted(errands::go_native)) {
    last_plan.obstacle = Plan::Obstacle::refused;
    last_plan.code.reset();
  }
  if (last_plan.code) decode_steps(address);
  if (planned_steps.empty()) return last_plan;
  cut_before_inner_loop();
  LiveFlags live;
  for (auto step = planned_steps.rbegin(); step != planned_steps.rend(); ++step)
    live = step->live = live_before(*step, live);
  form_blocks();
  last_plan.end = planned_steps.back().next();
  return last_plan;
}

}  // namespace rafter::runtime
