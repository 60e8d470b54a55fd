// The roof kernels for CUDA: those that it shares with OpenCL, and the tensor cores'.
#include <cuda_fp16.h>

using uint = unsigned;
#define KERNEL(name) extern "C" __global__ void name(const uint4* __restrict__ in, uint4* __restrict__ out, uint count, uint repeats)
#define GLOBAL
#define SHARED __shared__
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define THREADS (gridDim.x * blockDim.x)
#define LANE threadIdx.x
#define LANES blockDim.x
#define BARRIER() __syncthreads()
#define PAST_L1(address) __ldcg(address)
#define TO_HALF2(value) __float2half2_rn(value)
#define FROM_HALF2(value) (0.5f * (__low2float(value) + __high2float(value)))

#include "roofs.cl"

// Both factors are made of the input's first eight rows, again and again. A lane holds the word of
// its own number, which is where the instruction expects that part of a row. Each thread writes the
// sum of its results.
#define WARP_PRODUCT(name, Word, word_code, Result, result_code, instruction, operands)           \
  KERNEL(name) {                                                                                  \
    const Word word = reinterpret_cast<const Word*>(in)[threadIdx.x % 32];                        \
    Result d[8][4] = {};                                                                          \
    for (uint repeat = 0; repeat < repeats; ++repeat) {                                           \
      _Pragma("unroll") for (auto& part : d) {                                                    \
        asm volatile("mma.sync.aligned." instruction " " operands ";"                             \
                     : result_code(part[0]), result_code(part[1]), result_code(part[2]), result_code(part[3]) \
                     : word_code(word));                                                          \
      }                                                                                           \
    }                                                                                             \
    float sum = 0;                                                                                \
    for (auto& part : d) sum += static_cast<float>(part[0] + part[1] + part[2] + part[3]);        \
    reinterpret_cast<float*>(out)[THREAD] = sum;                                                  \
  }
#define SIXTEEN_ROWS "{%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3}"

// Data-centre chips from Hopper on reach their peak only with other instructions.
#if __CUDA_ARCH__ >= 800 && (__CUDA_ARCH__ < 900 || __CUDA_ARCH__ >= 1200)
WARP_PRODUCT(fp16_warp, uint, "r", float, "+f", "m16n8k16.row.col.f32.f16.f16.f32", SIXTEEN_ROWS)
WARP_PRODUCT(bf16_warp, uint, "r", float, "+f", "m16n8k16.row.col.f32.bf16.bf16.f32", SIXTEEN_ROWS)
WARP_PRODUCT(tf32_warp, uint, "r", float, "+f", "m16n8k8.row.col.f32.tf32.tf32.f32", SIXTEEN_ROWS)
WARP_PRODUCT(int8_warp, uint, "r", int, "+r", "m16n8k32.row.col.s32.s8.s8.s32", SIXTEEN_ROWS)
#endif
#if __CUDA_ARCH__ == 890 || __CUDA_ARCH__ >= 1200
WARP_PRODUCT(fp8_warp, uint, "r", float, "+f", "m16n8k32.row.col.f32.e4m3.e4m3.f32", SIXTEEN_ROWS)
#endif
#if __CUDA_ARCH__ == 800
WARP_PRODUCT(fp64_narrow, double, "d", double, "+d", "m8n8k4.row.col.f64.f64.f64.f64", "{%0,%1}, {%4}, {%4}, {%0,%1}")
#elif __CUDA_ARCH__ >= 900
WARP_PRODUCT(fp64_warp, double, "d", double, "+d", "m16n8k8.row.col.f64.f64.f64.f64", SIXTEEN_ROWS)
#endif

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define RESULTS_4(code, at) code(d[at]), code(d[at + 1]), code(d[at + 2]), code(d[at + 3])
#define RESULTS_16(code, at) RESULTS_4(code, at), RESULTS_4(code, at + 4), RESULTS_4(code, at + 8), RESULTS_4(code, at + 12)
#define RESULTS_64(code, at) RESULTS_16(code, at), RESULTS_16(code, at + 16), RESULTS_16(code, at + 32), RESULTS_16(code, at + 48)
#define TEN(tens) ",%" #tens "0,%" #tens "1,%" #tens "2,%" #tens "3,%" #tens "4,%" #tens "5,%" #tens "6,%" #tens "7,%" #tens "8,%" #tens "9"
#define ALL_RESULTS "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9" TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11) ",%120,%121,%122,%123,%124,%125,%126,%127}"

// Four warps multiply 64 rows by 256 columns. With strides of zero, every block of eight rows of
// both factors is the same 128 bytes of shared memory.
#define GROUP_PRODUCT(name, Result, result_code, instruction, scales)                             \
  KERNEL(name) {                                                                                  \
    __shared__ __align__(128) uint rows[32];                                                      \
    if (threadIdx.x < 32) rows[threadIdx.x] = reinterpret_cast<const uint*>(in)[threadIdx.x];     \
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");                                  \
    __syncthreads();                                                                              \
    const unsigned long long matrix = (__cvta_generic_to_shared(rows) & 0x3ffff) >> 4;            \
    Result d[128] = {};                                                                           \
    for (uint repeat = 0; repeat < repeats; ++repeat) {                                           \
      asm volatile("{\nwgmma.fence.sync.aligned;\n" FOUR_TIMES(                                   \
                       "wgmma.mma_async.sync.aligned." instruction " " ALL_RESULTS ", %128, %128, 1" scales ";\n" \
                       "wgmma.mma_async.sync.aligned." instruction " " ALL_RESULTS ", %128, %128, 1" scales ";\n") \
                   "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;\n}"        \
                   : RESULTS_64(result_code, 0), RESULTS_64(result_code, 64)                      \
                   : "l"(matrix)                                                                  \
                   : "memory");                                                                   \
    }                                                                                             \
    float sum = 0;                                                                                \
    _Pragma("unroll") for (const Result part : d) sum += static_cast<float>(part);                \
    reinterpret_cast<float*>(out)[THREAD] = sum;                                                  \
  }

GROUP_PRODUCT(fp16_group, float, "+f", "m64n256k16.f32.f16.f16", ", 1, 1, 0, 0")
GROUP_PRODUCT(bf16_group, float, "+f", "m64n256k16.f32.bf16.bf16", ", 1, 1, 0, 0")
GROUP_PRODUCT(tf32_group, float, "+f", "m64n256k8.f32.tf32.tf32", ", 1, 1")
GROUP_PRODUCT(fp8_group, float, "+f", "m64n256k32.f32.e4m3.e4m3", ", 1, 1")
GROUP_PRODUCT(int8_group, int, "+r", "m64n256k32.s32.s8.s8", "")
#endif
