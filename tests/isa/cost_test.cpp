#include "isa/x86/cost.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <regex>
#include <set>

#include "support/command.h"

namespace rafter::isa::x86 {
namespace {

// The assembler gives the bytes, so that the cases do not rest on Zydis's encoder.
std::vector<std::uint8_t> assemble(const std::string& line) {
  const test::TemporaryFolder folder;
  const auto assembled =
      test::run({"as", "-o", folder / "a.o"}, {.input = ".intel_syntax noprefix\n" + line + "\n"});
  EXPECT_EQ(assembled.status, 0) << assembled.err;
  test::run({"objcopy", "-Obinary", "-j.text", folder / "a.o", folder / "a.bin"});
  const std::string bytes = test::read_file(folder / "a.bin");
  return {bytes.begin(), bytes.end()};
}

struct Case {
  const char* line;
  std::uint64_t flops, loaded, stored;  // of one execution with three units
  Precision precision = Precision::fp64;
  int lanes = 0;
};

using enum Precision;
const Case cases[] = {
    {"addsd xmm0, [rax]", 1, 8, 0},
    {"mulps xmm0, xmm1", 4, 0, 0, fp32},
    {"haddpd xmm0, xmm1", 2, 0, 0},
    {"vmaxps ymm0, ymm1, [rax]", 8, 32, 0, fp32},
    {"vrsqrt14pd zmm0, zmm1", 8, 0, 0},
    {"vfmadd231pd zmm0, zmm1, [rax]{1to8}", 16, 8, 0},
    {"vfnmsub132ss xmm0, xmm1, xmm2", 2, 0, 0, fp32},
    {"vfmadd231pd zmm0{k1}, zmm1, [rax]", 6, 24, 0, fp64, 8},
    {"vaddps ymm0{k1}{z}, ymm1, [rax]{1to8}", 3, 4, 0, fp32, 8},
    {"vaddsd xmm0{k1}, xmm1, xmm2", 3, 0, 0, fp64, 1},
    {"vdivph zmm0, zmm1, zmm2", 32, 0, 0, fp16},
    {"vfmaddcph zmm0, zmm1, zmm2", 128, 0, 0, fp16},
    {"dpps xmm0, xmm1, 0x71", 5, 0, 0, fp32},
    {"vdpbf16ps zmm0, zmm1, zmm2", 64, 0, 0, bf16},
    {"vpdpbusd zmm0, zmm1, zmm2", 128, 0, 0, int8},
    {"tdpbf16ps tmm0, tmm1, tmm2", 12, 0, 0, bf16},
    {"tileloadd tmm0, [rax+rbx]", 0, 3, 0},
    {"fmul qword ptr [rax]", 1, 8, 0, x87},
    {"fstp tbyte ptr [rax]", 0, 0, 10},
    {"vcmppd k1, zmm0, zmm1, 1", 0, 0, 0},
    {"cvtsi2sd xmm0, qword ptr [rax]", 0, 8, 0},
    {"pminsd xmm0, xmm1", 0, 0, 0},
    {"paddsw xmm0, xmm1", 0, 0, 0},
    {"vmovupd [rax]{k1}, zmm0", 0, 0, 24, fp64, 8},
    {"vmovdqu8 zmm0{k1}, [rax]", 0, 3, 0, fp64, 64},
    {"vcompressps [rax]{k1}, zmm0", 0, 0, 12, fp64, 16},
    {"vcvtps2pd zmm0{k1}, [rax]", 0, 12, 0, fp64, 8},
    {"vpermpd zmm0{k1}, zmm1, [rax]", 0, 64, 0},
    {"vbroadcastsd zmm0{k1}, [rax]", 0, 8, 0},
    {"vmaskmovpd ymm0, ymm1, [rax]", 0, 24, 0, fp64, 4},
    {"vpmaskmovd [rax], ymm1, ymm0", 0, 0, 12, fp64, 8},
    {"vgatherdpd ymm0, [rax+xmm1*8], ymm2", 0, 24, 0, fp64, 4},
    {"vgatherqps xmm0, [rax+ymm1*4], xmm2", 0, 12, 0, fp64, 4},
    {"vpgatherdd zmm0{k1}, [rax+zmm1*4]", 0, 12, 0, fp64, 16},
    {"vscatterdpd [rax+xmm1*8]{k1}, xmm0", 0, 0, 24, fp64, 2},
    {"rep movsq", 0, 24, 24},
    {"repe cmpsb", 0, 6, 0},
    {"stosd", 0, 0, 4},
    {"add [rax], ebx", 0, 4, 4},
    {"push qword ptr [rax]", 0, 8, 8},
    {"call rax", 0, 0, 8},
    {"ret", 0, 8, 0},
    {"leave", 0, 8, 0},
    {"lea rax, [rbx]", 0, 0, 0},
    {"nop dword ptr [rax]", 0, 0, 0},
    {"prefetcht0 [rax]", 0, 0, 0},
    {"syscall", 0, 0, 0},
    {"clzero", 0, 0, 64},
};

TEST(Cost, MatchesTheDefinitions) {
  for (const Case& expected : cases) {
    SCOPED_TRACE(expected.line);
    Decoded instruction;
    ASSERT_TRUE(decode(assemble(expected.line), instruction));
    const Cost cost = cost_of(instruction);
    EXPECT_EQ(cost.flops.total(1, 3), expected.flops);
    EXPECT_EQ(cost.loaded_bytes.total(1, 3), expected.loaded);
    EXPECT_EQ(cost.stored_bytes.total(1, 3), expected.stored);
    EXPECT_EQ(cost.precision, expected.precision);
    EXPECT_EQ(cost.lanes, expected.lanes);
  }
}

TEST(Cost, OfSavingTheStateIsItsSize) {
#ifdef __x86_64__
  const int size = 576 + (__builtin_cpu_supports("avx") ? 256 : 0) +
                   (__builtin_cpu_supports("avx512f") ? 1600 : 0);
  Decoded instruction;
  ASSERT_TRUE(decode(assemble("xsavec [rsp+64]"), instruction));
  EXPECT_EQ(cost_of(instruction).stored_bytes.total(1, 0), size);
  ASSERT_TRUE(decode(assemble("xrstor [rsp+64]"), instruction));
  EXPECT_EQ(cost_of(instruction).loaded_bytes.total(1, 0), size);
#endif
}

TEST(Decoding, TakesNoApxInstructionForAnother) {
  // vaddpd ymm0, ymm1, [rax+r17*8]
  const std::vector<std::uint8_t> code{0x62, 0xf1, 0xf1, 0x28, 0x58, 0x04, 0xc8};
  Decoded instruction;
  EXPECT_FALSE(decode(code, instruction));
  EXPECT_EQ(outline_vector_instruction(code).value_or(Outline()).length, 7);
}

bool has_floating_operand(const Decoded& instruction) {
  return std::ranges::any_of(instruction.operands(), [](const ZydisDecodedOperand& operand) {
    return operand.element_type >= ZYDIS_ELEMENT_TYPE_FLOAT16 &&
           operand.element_type <= ZYDIS_ELEMENT_TYPE_FLOAT80;
  });
}

// Every opcode of every map, under each prefix, width and form of operand.
std::set<ZydisMnemonic> floating_mnemonics() {
  std::set<ZydisMnemonic> found;
  const auto try_opcodes = [&](const std::vector<int>& lead) {
    std::vector<std::uint8_t> code(lead.begin(), lead.end());
    code.resize(15, 0x10);
    for (int opcode = 0; opcode < 256; ++opcode) {
      const bool x87_escape = lead.empty() && (opcode & 0xf8) == 0xd8;
      for (int modrm = 4; modrm < 256; modrm += x87_escape ? 1 : 0xcd) {
        code[lead.size()] = opcode;
        code[lead.size() + 1] = modrm;
        Decoded instruction;
        if (decode(code, instruction) && has_floating_operand(instruction)) {
          found.insert(instruction.mnemonic());
        }
      }
    }
  };
  try_opcodes({});
  for (const int prefix : {0x40, 0x66, 0xf2, 0xf3}) {
    try_opcodes({prefix, 0x0f});
    try_opcodes({prefix, 0x0f, 0x38});
    try_opcodes({prefix, 0x0f, 0x3a});
  }
  for (const int map : {1, 2, 3, 5, 6}) {
    for (const int prefix : {0, 1, 2, 3, 0x80, 0x81, 0x82, 0x83}) {
      for (const int length : {0, 1}) {
        try_opcodes({0xc4, 0xe0 | map, 0x78 | prefix | length << 2});
        try_opcodes({0x62, 0xf0 | map, 0x7c | prefix, 0x09 | length << 6});
      }
    }
  }
  return found;
}

TEST(Cost, EveryFloatingPointInstructionIsCountedOrKnowinglyZero) {
  const std::regex knowingly_zero(
      "v?(lddqu|mov|maskmov|broadcast|insert|extract|perm|shuf|unpck|blend|align|compress|expand).*"
      "|"
      "v?(gather|scatter|p?cmp|u?comi|test|fpclass|and|or|xor|cvt|round|rndscale|reduce).*|"
      "v(getexp|getmant|scalef|fixupimm|exp2).*|"
      "f(b?ld|b?st|ild|ist|xch|cmov|u?com|icom|tst|xam|abs|chs|rndint|xtract|scale|free).*|"
      "f(sin|cos|sincos|ptan|patan|2xm1|yl2x|yl2xp1|prem1?)");
  const auto mnemonics = floating_mnemonics();
  EXPECT_GT(mnemonics.size(), 550);
  for (const ZydisMnemonic mnemonic : mnemonics) {
    const std::string name = ZydisMnemonicGetString(mnemonic);
    const bool counted = arithmetic_of(mnemonic).operation != Operation::none;
    EXPECT_NE(counted, std::regex_match(name, knowingly_zero)) << name;
  }
}

TEST(Outline, GivesTheLengthOfVectorInstructions) {
  for (const char* line : {"vaddpd ymm0, ymm1, ymm2", "vaddpd zmm0, zmm1, [rax+rbx*8+0x12345]",
                           "vpshufd xmm0, [rsp], 1", "vpdpbusd zmm0, zmm1, [rbp+64]",
                           "vblendpd ymm0, ymm1, [rbx*2], 3", "vaddph zmm0, zmm1, [rax]"}) {
    const auto code = assemble(line);
    const auto outline = outline_vector_instruction(code);
    ASSERT_TRUE(outline) << line;
    EXPECT_EQ(outline->length, code.size()) << line;
    EXPECT_EQ(outline->rip_displacement_at, 0) << line;
  }
  EXPECT_EQ(outline_vector_instruction(assemble("vaddpd zmm0, zmm1, [rip+4]"))->rip_displacement_at,
            6);
  EXPECT_FALSE(outline_vector_instruction(assemble("add eax, ebx")));
}

}  // namespace
}  // namespace rafter::isa::x86
