#include "isa/aarch64.h"

#include <cstring>

namespace rafter::isa {

Aarch64Step decode_aarch64(std::span<const std::uint8_t> code, std::uint64_t address) {
  std::uint32_t word = 0;
  if (code.size() < sizeof word) return {Flow::stop};
  std::memcpy(&word, code.data(), sizeof word);
  const auto is = [&](std::uint32_t mask, std::uint32_t bits) { return (word & mask) == bits; };
  // A signed count of instructions, `width` bits from bit `low`.
  const auto target = [&](int low, int width) {
    const auto field = static_cast<std::int32_t>(word << (32 - low - width)) >> (32 - width);
    return address + 4 * static_cast<std::int64_t>(field);
  };
  if (is(0xfc000000, 0x14000000)) return {Flow::jump, target(0, 26)};
  if (is(0xfc000000, 0x94000000)) return {Flow::call, target(0, 26)};
  if (is(0xff000000, 0x54000000)) return {Flow::branch, target(5, 19)};  // b.cond
  if (is(0x7e000000, 0x34000000)) return {Flow::branch, target(5, 19)};  // cbz, cbnz
  if (is(0x7e000000, 0x36000000)) return {Flow::branch, target(5, 14)};  // tbz, tbnz
  if (is(0xfee00000, 0xd6000000)) return {Flow::indirect_jump};
  if (is(0xfee00000, 0xd6200000)) return {Flow::indirect_call};
  if (is(0xffe00000, 0xd6400000)) return {Flow::ret};
  if (is(0xffe0001f, 0xd4000001)) return {Flow::system_call};
  if (is(0xffe0001f, 0xd4200000) || is(0xffff0000, 0)) return {Flow::stop};  // brk, udf
  return {.works = is(0x0a000000, 0x08000000) || is(0x0e000000, 0x0e000000) ||
                   is(0x1e000000, 0x04000000)};
}

}  // namespace rafter::isa
