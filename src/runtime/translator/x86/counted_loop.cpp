#include "runtime/translator/x86/counted_loop.h"

#include <algorithm>
#include <bit>

#include "runtime/translator/x86/counters.h"
#include "runtime/translator/x86/induction.h"

namespace rafter::runtime {
namespace {

constexpr std::uint64_t longest_stride = 1 << 20;
constexpr std::uint64_t longest_padding = 16;  // that is run through, and not jumped over

Register named_by(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? register_of(operand.reg.value) : no_register;
}

auto writer_of(Register name) {
  return [name](const Step& step) { return (step.use.written >> name & 1) != 0; };
}

}  // namespace

std::optional<CountedLoop> CountedLoop::of(const Block& block) {
  const std::span<const Step> steps = block.steps;
  if (steps.size() < 3 || block.live.carry || block.live.others ||
      steps.back().instruction.mnemonic() != ZYDIS_MNEMONIC_JNZ)
    return {};
  const Step& comparing = steps.end()[-2];
  if (!comparing.known || comparing.instruction.mnemonic() != ZYDIS_MNEMONIC_CMP) return {};
  const ZydisDecodedOperand* operands = comparing.instruction.operand;
  const int bits = operands[0].size;
  const bool has_constant = operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
  Register index = named_by(operands[0]);
  Register bound = named_by(operands[1]);
  if (bits < 32 || index == no_register || (bound == no_register && !has_constant)) return {};
  if (!has_constant && std::ranges::any_of(steps, writer_of(bound))) std::swap(index, bound);
  if (std::ranges::count_if(steps, writer_of(index)) != 1 ||
      (!has_constant && std::ranges::any_of(steps, writer_of(bound))))
    return {};

  const Step& advancing = *std::ranges::find_if(steps, writer_of(index));
  const std::int64_t stride = constant_added(advancing).value_or(0);
  const auto size = static_cast<std::uint64_t>(std::abs(stride));
  if (!std::has_single_bit(size) || size > longest_stride ||
      advancing.instruction.operand[0].size < bits ||
      advancing.instruction.info.address_width < bits)
    return {};
  isa::RegisterSet taken = 0;
  for (const Step& step : steps) {
    if (step.cost.unit == isa::Unit::repetition) return {};  // it has a pace of its own
    taken |= step.touched();
  }

  CountedLoop loop;
  loop.steps_ = steps;
  loop.index_ = {.name = index, .is_wide = bits == 64, .stride = static_cast<std::int32_t>(stride)};
  loop.advancing_ = &advancing;
  loop.bound_ = bound;
  loop.constant_ = has_constant ? static_cast<std::int32_t>(operands[1].imm.value.s) : 0;
  loop.limit_ = borrow(taken);
  return loop.limit_ != no_register ? std::optional(loop) : std::nullopt;
}

void CountedLoop::load_bound(Assembler& code, std::int64_t added) const {
  if (bound_ == no_register) return code.load_constant(limit_, constant_ + added);
  code.lea(limit_, at(bound_, added));
}

// For a loop that is longer than its pace allows: the trips that it does allow, or else a new
// grant. The top is still to be put in the last four bytes.
std::uint64_t CountedLoop::emit_part(Output& out) const {
  Assembler& cold = out.region.cold;
  const std::uint64_t spent = cold.here();
  cold.load(limit_, slot(GS_COUNTER));
  leave_for_pace(out).code = entry_;

  const std::uint64_t start = cold.here();
  cold.load(limit_, counter(out.block->counter));
  cold.instruction({0x85}, limit_, limit_);  // test
  cold.fixed_branch(Assembler::not_sign, spent);
  cold.store_constant(counter(out.block->counter), 0);
  cold.instruction({0x69}, limit_, limit_);  // imul
  cold.value(-index_.stride);
  cold.instruction({0x03}, limit_, index_.name);  // add
  cold.jump(start);
  return start;
}

void CountedLoop::open(Output& out) {
  Assembler& code = out.code;
  entry_ = code.here();
  const std::uint64_t part = emit_part(out);
  const int shift = std::countr_zero(static_cast<std::uint32_t>(index_.stride));
  code.store(slot(GS_COUNTER), limit_);
  load_bound(code, -index_.stride);
  code.instruction({0x2b}, limit_, index_.name, index_.is_wide);               // sub
  if (index_.stride < 0) code.instruction({0xf7}, 3, limit_, index_.is_wide);  // neg
  if (shift != 0) {
    code.instruction({0xc1}, 5, limit_);  // shr
    code.bytes({shift});
  } else if (index_.is_wide) {
    code.fixed_branch(Assembler::sign, part);
  }
  // The register has the trips after the first, and the counter those that are allowed, negated.
  code.instruction({0x03}, limit_, counter(out.block->counter));  // add
  code.fixed_branch(Assembler::not_sign, part);
  code.instruction({0xff}, 0, limit_);  // inc
  code.store(counter(out.block->counter), limit_);
  load_bound(code, 0);

  // A tight loop's time depends on how it lies in the lines of code.
  const auto padding = [&] { return (steps_.front().address - code.here()) % 64; };
  std::uint8_t* over = padding() > longest_padding ? code.short_branch(0xeb) : nullptr;
  code.pad(padding());
  if (over != nullptr) code.land(over);
  top_ = out.copied_until = code.here();
  Assembler::redirect(out.region.cold.here() - 4, top_);

  LoopIndex& index = out.trace.indices.emplace_back(index_);
  index.block = out.block->counter;
  index.advanced_at = advancing_->address - out.trace.start;
  out.state.borrowed.limit = limit_;
  out.state.counted = out.state.is_paced = true;
}

void CountedLoop::close(Output& out) const {
  Assembler& code = out.code;
  const std::uint64_t comparing = steps_.end()[-2].address;
  out.add_site(comparing);
  code.instruction({0x3b}, limit_, index_.name, index_.is_wide);  // cmp
  // These flags may not be the program's, so it would have to compare again.
  out.copied_until = code.here();
  out.add_site(comparing, Site::Kind::faults_only);
  code.branch_back(Assembler::not_equal, top_);
  out.copied_until = code.here();
  if (bound_ != no_register) {
    code.instruction({0x3b}, limit_, bound_, index_.is_wide);
  } else {
    code.instruction({0x81}, 7, limit_, index_.is_wide);
    code.value(static_cast<std::int32_t>(constant_));
  }
  code.load(limit_, slot(GS_COUNTER));
  code.fixed_branch(Assembler::not_equal, entry_);
}

}  // namespace rafter::runtime
