#include "isa/aarch64/describe.h"

#include <algorithm>
#include <cstring>

namespace rafter::isa {

Instruction aarch64::describe(std::span<const std::uint8_t> code) {
  std::uint32_t word = 0;
  if (code.size() < sizeof word) return {.role = Instruction::Role::unknown, .length = sizeof word};
  std::memcpy(&word, code.data(), sizeof word);
  const auto is = [&](std::uint32_t mask, std::uint32_t bits) { return (word & mask) == bits; };
  // A signed count of instructions, `width` bits from bit `low`.
  const auto target = [&](int low, int width) {
    const auto field = static_cast<std::int32_t>(word << (32 - low - width)) >> (32 - width);
    return 4 * (static_cast<std::int64_t>(field) - 1);
  };
  const auto leads = [](Flow flow, std::int64_t distance = 0) {
    return Instruction{.flow = flow, .length = sizeof word, .distance = distance};
  };
  if (is(0xfc000000, 0x14000000)) return leads(Flow::jump, target(0, 26));
  if (is(0xfc000000, 0x94000000)) return leads(Flow::call, target(0, 26));
  if (is(0xff000000, 0x54000000)) return leads(Flow::branch, target(5, 19));  // b.cond
  if (is(0x7e000000, 0x34000000)) return leads(Flow::branch, target(5, 19));  // cbz, cbnz
  if (is(0x7e000000, 0x36000000)) return leads(Flow::branch, target(5, 14));  // tbz, tbnz
  if (is(0xfee00000, 0xd6000000)) return leads(Flow::indirect_jump);
  if (is(0xfee00000, 0xd6200000)) return leads(Flow::indirect_call);
  if (is(0xffe00000, 0xd6400000)) return leads(Flow::ret);
  if (is(0xffe0001f, 0xd4000001)) return leads(Flow::system_call);
  if (is(0xffe0001f, 0xd4200000) || is(0xffff0000, 0)) return leads(Flow::stop);  // brk, udf
  return {.length = sizeof word,
          .works = is(0x0a000000, 0x08000000) || is(0x0e000000, 0x0e000000) ||
                   is(0x1e000000, 0x04000000)};
}

#ifdef __aarch64__

Instruction decode(std::span<const std::uint8_t> code, std::uint64_t offset) {
  return aarch64::describe(code.subspan(std::min<std::uint64_t>(offset, code.size())));
}

std::string disassemble(std::span<const std::uint8_t>, std::uint64_t) { return ""; }

#endif

}  // namespace rafter::isa
