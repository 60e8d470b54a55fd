// usage: sequences SEED [DIGEST]
// Runs random sequences of instructions, and prints a digest of the registers, flags and memory
// that they leave. With DIGEST, it fails if its own is another.
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "isa/x86/cost.h"
#include "isa/x86/registers.h"

namespace {

using Bytes = std::vector<std::uint8_t>;
namespace isa = rafter::isa;

// Data lies just below the code, at the same address in every run.
constexpr std::uint64_t base = 0x1000'0000'0000;
constexpr std::size_t data_bytes = 1 << 16;
constexpr std::size_t code_bytes = 1 << 14;
// rbx points into the data, rsi too and moves, r12 points nowhere, and r13 counts trips.
constexpr isa::RegisterSet reserved = 1 << 3 | 1 << 4 | 1 << 6 | 1 << 12 | 1 << 13;

std::mt19937_64 random_bits;  // NOLINT(bugprone-random-generator-seed)
std::uint64_t digest = 0;
sigjmp_buf after_fault;

int below(int limit) { return static_cast<int>(random_bits() % limit); }
void mix(std::uint64_t word) { digest = (digest ^ word) * 0x100000001b3 + (digest >> 29); }

void append(Bytes& code, std::initializer_list<int> bytes) {
  code.insert(code.end(), bytes.begin(), bytes.end());
}

void append_word(Bytes& code, std::uint64_t word, int size) {
  for (int index = 0; index < size; ++index) code.push_back(word >> 8 * index);
}

bool is_repeatable(const isa::x86::Decoded& instruction) {
  constexpr std::array kinds{
      ZYDIS_CATEGORY_BINARY, ZYDIS_CATEGORY_LOGICAL, ZYDIS_CATEGORY_DATAXFER,
      ZYDIS_CATEGORY_SHIFT,  ZYDIS_CATEGORY_ROTATE,  ZYDIS_CATEGORY_CMOV,
      ZYDIS_CATEGORY_SETCC,  ZYDIS_CATEGORY_CONVERT, ZYDIS_CATEGORY_SSE,
      ZYDIS_CATEGORY_AVX,    ZYDIS_CATEGORY_AVX2,    ZYDIS_CATEGORY_VFMA,
      ZYDIS_CATEGORY_BMI1,   ZYDIS_CATEGORY_BMI2,    ZYDIS_CATEGORY_SEMAPHORE};
  if (std::ranges::count(kinds, instruction.info.meta.category) == 0 ||
      instruction.flow() != isa::Flow::next ||
      instruction.info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ||
      instruction.mnemonic() == ZYDIS_MNEMONIC_LDMXCSR ||
      instruction.mnemonic() == ZYDIS_MNEMONIC_VLDMXCSR ||
      instruction.info.meta.isa_ext == ZYDIS_ISA_EXT_SSE4A ||
      (isa::x86::register_use(instruction).written & reserved) != 0) {
    return false;
  }
  return std::ranges::all_of(instruction.operands(), [](const ZydisDecodedOperand& operand) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const ZydisRegisterClass kind = ZydisRegisterGetClass(operand.reg.value);
      return kind == ZYDIS_REGCLASS_FLAGS ||
             (isa::x86::set_of(operand.reg.value) & ~isa::RegisterSet{1 << 4}) != 0;
    }
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return true;
    const ZydisRegister at = operand.mem.base;
    return operand.mem.index == ZYDIS_REGISTER_NONE && operand.mem.segment == ZYDIS_REGISTER_DS &&
           (at == ZYDIS_REGISTER_RIP || (std::abs(operand.mem.disp.value) < 128 &&
                                         (at == ZYDIS_REGISTER_RBX || at == ZYDIS_REGISTER_RSI ||
                                          (at == ZYDIS_REGISTER_R12 && below(4) == 0))));
  });
}

Bytes random_instruction() {
  for (isa::x86::Decoded instruction;;) {
    Bytes code;
    const int form = below(8);
    if (form == 0) append(code, {0xc4, below(8) << 5 | (1 + below(3))});
    if (form == 1) append(code, {below(2) == 0 ? 0x66 : 0xf2});
    if (form != 0 && below(3) != 0) append(code, {0x40 + below(16)});
    if (form == 1 || form == 2) append(code, {0x0f});
    append_word(code, random_bits(), 8);
    append_word(code, random_bits(), 8);
    if (!isa::x86::decode(code, instruction) || !is_repeatable(instruction)) continue;
    code.resize(instruction.info.length);
    if (instruction.info.raw.disp.size == 32) {
      const std::int32_t into_data = -static_cast<int>(code_bytes) - 64 * below(100);
      std::memcpy(&code[instruction.info.raw.disp.offset], &into_data, sizeof into_data);
    }
    return code;
  }
}

void append_body(Bytes& code) {
  for (int count = 1 + below(12); count > 0; --count) {
    const Bytes instruction = random_instruction();
    const int size = static_cast<int>(instruction.size());
    const int form = below(24);
    if (form < 3) append(code, {0x70 + below(16), size});                     // a branch over it
    if (form == 3) append(code, {0xe3, size});                                // jrcxz
    if (form == 4) append(code, {0xe8, 2, 0, 0, 0, 0xeb, size + 1});          // a call of it
    if (form == 5) append(code, {0x48, 0x8d, 0x05, 2, 0, 0, 0, 0xff, 0xe0});  // lea rax; jmp rax
    if (form == 6) append(code, {0x48, 0x8d, 0x76, 8 * below(8)});            // lea rsi
    code.insert(code.end(), instruction.begin(), instruction.end());
    if (form == 4) append(code, {0xc3});
  }
}

Bytes random_sequence() {
  Bytes code{0x53, 0x55, 0x41, 0x54, 0x41, 0x55, 0x41, 0x56, 0x41, 0x57};  // pushes
  for (int name = 0; name < 16; ++name) {
    append(code,
           {0x66, 0x40 | name / 8 << 2, 0x0f, 0x6f, 0x87 | name % 8 << 3});  // movdqa from [rdi]
    append_word(code, 16UL * name, 4);
  }
  for (int name = 0; name < 16; ++name) {
    if (name == 4) continue;
    append(code, {0x48 + name / 8, 0xb8 + name % 8});
    const std::uint64_t trips = below(10) == 0 ? 700 : 1 + below(5);
    append_word(code,
                name == 3 || name == 6 ? base + 4096
                : name == 12           ? 256
                : name == 13           ? trips
                                       : random_bits() >> below(64),
                8);
  }
  append(code, {0x48, 0x39, 0xc8});  // cmp rax, rcx
  append_body(code);
  const std::size_t top = code.size();
  append_body(code);
  append(code, {0x49, 0xff, 0xcd, 0x0f, 0x85});  // dec r13; jnz
  append_word(code, top - (code.size() + 4), 4);
  append_body(code);
  append(code, {0x9c, 0x8f, 0x03});  // pushf; pop [rbx]
  for (int name = 0; name < 16; ++name) {
    if (name != 4) append(code, {0x48 | name / 8 << 2, 0x89, 0x43 | name % 8 << 3, -8 - 8 * name});
    append(code,
           {0xf3, 0x40 | name / 8 << 2, 0x0f, 0x7f, 0x83 | name % 8 << 3});  // movdqu to [rbx]
    append_word(code, 256 + 16UL * name, 4);
  }
  append(code, {0x41, 0x5f, 0x41, 0x5e, 0x41, 0x5d, 0x41, 0x5c, 0x5d, 0x5b, 0xc3});
  return code;
}

void on_fault(int signal, siginfo_t* /*info*/, void* context) {
  const greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  for (int name = REG_R8; name <= REG_RIP; ++name) mix(name == REG_RSP ? signal : registers[name]);
  siglongjmp(after_fault, 1);
}

}  // namespace

int main(int count, char** words) {
  random_bits.seed(std::stoul(words[1]));
  auto* data = static_cast<std::uint64_t*>(mmap(reinterpret_cast<void*>(base),
                                                data_bytes + code_bytes, PROT_READ | PROT_WRITE,
                                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
  void* code = data + data_bytes / 8;
  std::generate_n(data, data_bytes / 8, std::ref(random_bits));
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO;
  for (const int signal : {SIGSEGV, SIGILL, SIGFPE, SIGBUS}) sigaction(signal, &action, nullptr);
  static int finished = 0;
  for (static int round = 0; round < 1500; ++round) {
    const Bytes sequence = random_sequence();
    mprotect(code, code_bytes, PROT_READ | PROT_WRITE);
    std::memcpy(code, sequence.data(), sequence.size());
    mprotect(code, code_bytes, PROT_READ | PROT_EXEC | (round % 5 == 0 ? PROT_WRITE : 0));
    if (sigsetjmp(after_fault, 1) == 0) {
      if (__builtin_cpu_supports("avx")) asm volatile("vzeroupper");
      reinterpret_cast<void (*)(void*)>(code)(data);
      ++finished;
    }
    std::for_each_n(data, data_bytes / 8, mix);
  }
  std::printf("%lx %d\n", digest, finished);
  return count > 2 && std::stoul(words[2], nullptr, 16) != digest ? 1 : 0;
}
