#include "machine/kernels/kernels.h"

#ifdef __x86_64__
#include <asm/prctl.h>
#include <asmjit/core.h>
#include <sys/syscall.h>
#include <unistd.h>
#else
#include <sys/auxv.h>
#include <sys/prctl.h>
#endif

namespace rafter::machine {

#ifdef __x86_64__

Features host_features() {
  constexpr int tile_data_component = 18;  // of the XSAVE area
  const auto& cpu = asmjit::CpuInfo::host().features().x86();
  const bool avx512 = cpu.hasAVX512_F() && cpu.hasAVX512_VL();
  const bool tiles =
      cpu.hasAMX_TILE() && syscall(SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, tile_data_component) == 0;
  return {.architecture = Architecture::x86_64,
          .vector_bits = avx512 ? 512 : (cpu.hasAVX() ? 256 : 128),
          .fma = cpu.hasAVX() && cpu.hasFMA(),
          .fp16 = avx512 && cpu.hasAVX512_FP16(),
          .bf16_dot = avx512 && cpu.hasAVX512_BF16(),
          .int8_dot = avx512 ? cpu.hasAVX512_VNNI() : cpu.hasAVX() && cpu.hasAVX_VNNI(),
          .bf16_tile = tiles && cpu.hasAMX_BF16(),
          .int8_tile = tiles && cpu.hasAMX_INT8(),
          .integer_bits = avx512 && cpu.hasAVX512_BW() ? 512 : (cpu.hasAVX2() ? 256 : 128)};
}

#else

Features host_features() {
  // SVE at 128 bits does no more than NEON, and no processor has it wider than 512.
  const int sve_bits =
      (getauxval(AT_HWCAP) & HWCAP_SVE) != 0 ? 8 * (prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK) : 0;
  return {.architecture = Architecture::aarch64,
          .vector_bits = sve_bits == 256 || sve_bits == 512 ? sve_bits : 128,
          .fma = true,
          .fp16 = (getauxval(AT_HWCAP) & HWCAP_ASIMDHP) != 0,
          .bf16_dot = (getauxval(AT_HWCAP2) & HWCAP2_BF16) != 0,
          .int8_dot = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0};
}

#endif

}  // namespace rafter::machine
