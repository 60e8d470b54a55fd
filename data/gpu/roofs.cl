// The kernels that measure a GPU's roofs. OpenCL compiles this text at run time, and CUDA includes
// it. Every kernel takes an input, an output, a number whose meaning is its own, and its repeats.

#ifndef __CUDACC__
#define KERNEL(name) __kernel void name(__global const uint4* in, __global uint4* out, uint count, uint repeats)
#define GLOBAL __global
#define SHARED __local
#define THREAD ((uint)get_global_id(0))
#define THREADS ((uint)get_global_size(0))
#define LANE ((uint)get_local_id(0))
#define LANES ((uint)get_local_size(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define PAST_L1(address) (*(address))
#define TO_HALF2(value) ((half2)((half)(value)))
#define FROM_HALF2(value) (0.5f * ((float)(value).x + (float)(value).y))
#pragma OPENCL FP_CONTRACT ON
#endif

#define SAME(value) (value)
#define EIGHT(step) step(0) step(1) step(2) step(3) step(4) step(5) step(6) step(7)
#define FOUR_TIMES(steps) steps steps steps steps

// Eight chains take 64 steps for each repeat. The input is 1024 floats between 0.5 and 1.
#define DECLARE(chain) Type x##chain = to(numbers[(THREAD + 2 + chain) & 1023]);
#define FUSE(chain) x##chain = x##chain * a + b;
#define ADD(chain) x##chain = x##chain + a;
#define SUBTRACT(chain) x##chain = x##chain - b;
#define GATHER(chain) sum += from(x##chain);
#define ARITHMETIC(name, type, first, second)                                  \
  KERNEL(name) {                                                               \
    typedef type Type;                                                         \
    GLOBAL const float* numbers = (GLOBAL const float*)in;                     \
    const Type a = to(numbers[THREAD & 1023]);                                 \
    const Type b = to(numbers[(THREAD + 1) & 1023]);                           \
    EIGHT(DECLARE)                                                             \
    for (uint repeat = 0; repeat < repeats; ++repeat) {                        \
      FOUR_TIMES(FOUR_TIMES(EIGHT(first) EIGHT(second)) FOUR_TIMES(EIGHT(first) EIGHT(second))) \
    }                                                                          \
    float sum = 0;                                                             \
    EIGHT(GATHER)                                                              \
    ((GLOBAL float*)out)[THREAD] = sum;                                        \
  }

#define to SAME
#define from (float)
ARITHMETIC(fp32_fma, float, FUSE, FUSE)
ARITHMETIC(fp32_add, float, ADD, SUBTRACT)
#if defined(__CUDACC__) || defined(cl_khr_fp64)
#ifndef __CUDACC__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
ARITHMETIC(fp64_fma, double, FUSE, FUSE)
ARITHMETIC(fp64_add, double, ADD, SUBTRACT)
#endif
#undef to
#undef from
#define to TO_HALF2
#define from FROM_HALF2
#if defined(__CUDACC__) || defined(cl_khr_fp16)
#ifndef __CUDACC__
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
ARITHMETIC(fp16_fma, half2, FUSE, FUSE)
ARITHMETIC(fp16_add, half2, ADD, SUBTRACT)
#endif
#undef to
#undef from

// Each repeat reads eight vectors of the first `count`, a power of two, and adds up their words.
#define READ(name, prepare, fetch)                           \
  KERNEL(name) {                                             \
    prepare uint sum = 0;                                    \
    uint at = THREAD;                                        \
    for (uint repeat = 0; repeat < repeats; ++repeat) {      \
      _Pragma("unroll") for (uint step = 0; step < 8; ++step) { \
        const uint4 vector = fetch;                          \
        sum += vector.x + vector.y + vector.z + vector.w;    \
        at += THREADS + 256;                                 \
      }                                                      \
    }                                                        \
    ((GLOBAL uint*)out)[THREAD] = sum;                       \
  }

READ(read_near, , in[at & (count - 1)])
READ(read_far, , PAST_L1(in + (at & (count - 1))))
READ(read_shared, SHARED uint4 copy[1024]; for (uint lane = LANE; lane < 1024; lane += LANES) copy[lane] = in[lane]; BARRIER();, copy[at & (count - 1)])

// One vector for each thread.
KERNEL(copy) {
  if (THREAD < count) out[THREAD] = in[THREAD];
}

// Likewise, with 64 FLOPs on it.
KERNEL(update) {
  if (THREAD >= count) return;
  float4 x = ((GLOBAL const float4*)in)[THREAD];
  for (uint step = 0; step < 8; ++step) {
    x.x = x.x * 0.5f + 1;
    x.y = x.y * 0.5f + 1;
    x.z = x.z * 0.5f + 1;
    x.w = x.w * 0.5f + 1;
  }
  ((GLOBAL float4*)out)[THREAD] = x;
}

// The first word of a vector is the index of the next. It goes on from where it last stopped.
KERNEL(chase) {
  uint at = out[0].x;
  for (uint repeat = 0; repeat < repeats; ++repeat) at = in[at].x;
  out[0].x = at;
}

KERNEL(nothing) {}
