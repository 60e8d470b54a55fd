// usage: kernels known|findings|crash|steady|baselines|libraries|shapes   The programs of `./dev gpu-check`.
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cufft.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

constexpr int count = 1 << 26;
constexpr int side = 4096;

template <class Value>
__global__ void scatter_noise(Value* values, long n) {
  const long i = blockIdx.x * 256L + threadIdx.x;
  if (i < n) values[i] = static_cast<Value>(static_cast<float>(i * 2654435761L % 2001 - 1000) / 1000);
}

__global__ void triad(double* a, const double* b, const double* c) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  a[i] = b[i] + 3 * c[i];
}

__global__ void horner(float* x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = x[i];
  for (int step = 0; step < 100; ++step) sum = sum * 0.5F + 0.25F;
  x[i] = sum;
}

__global__ void scan(int* ranks, const float* table, const float* keys) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float key = keys[i];
  int rank = 0;
  for (int k = 0; k < side; ++k) rank += table[k] < key;
  ranks[i] = rank;
}

__constant__ float fixed_table[side];

__global__ void scan_mended(int* ranks, const float* keys) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float key = keys[i];
  int rank = 0;
#pragma unroll 64
  for (int k = 0; k < side; ++k) rank += fixed_table[k] < key;
  ranks[i] = rank;
}

__global__ void accumulate(float* y, const float* matrix) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = 0; k < 256; ++k) y[i] += matrix[k * (count / 256) + i];
}

__global__ void accumulate_mended(float* y, const float* matrix) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = y[i];
  for (int k = 0; k < 256; ++k) sum += matrix[k * (count / 256) + i];
  y[i] = sum;
}

__global__ void columns(float* grid) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  grid[i % side * side + i / side] *= 2;
}

__global__ void columns_mended(float* grid) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  grid[i] *= 2;
}

template <class Value>
Value* noise(long n) {
  Value* values = nullptr;
  cudaMalloc(&values, n * sizeof(Value));
  scatter_noise<<<(n + 255) / 256, 256>>>(values, n);
  return values;
}

template <class Action>
double seconds_each(int times, const Action& action) {
  action();
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int time = 0; time < times; ++time) action();
  cudaDeviceSynchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / times;
}

template <class Value, class Scalar>
void product(cublasHandle_t blas, const char* name, cudaDataType type, cublasComputeType_t compute) {
  constexpr int n = 8192;
  Value* all = noise<Value>(3L * n * n);
  const Scalar one = 1;
  const Scalar zero = 0;
  const double seconds = seconds_each(3, [&] {
    cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, all, type, n, all + n * n, type, n, &zero, all + 2 * n * n, type, n, compute, CUBLAS_GEMM_DEFAULT);
  });
  std::printf("%s %g\n", name, 2.0 * n * n * n / seconds);
  cudaFree(all);
}

void baselines(double* a, const double* b) {
  std::printf("copy %g\n", 16.0 * count / seconds_each(50, [&] { cudaMemcpy(a, b, 8L * count, cudaMemcpyDeviceToDevice); }));
  cublasHandle_t blas = nullptr;
  cublasCreate(&blas);
  product<double, double>(blas, "fp64", CUDA_R_64F, CUBLAS_COMPUTE_64F);
  product<float, float>(blas, "fp32", CUDA_R_32F, CUBLAS_COMPUTE_32F);
  product<float, float>(blas, "tf32", CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
  product<__half, float>(blas, "fp16", CUDA_R_16F, CUBLAS_COMPUTE_32F);
  product<__nv_bfloat16, float>(blas, "bf16", CUDA_R_16BF, CUBLAS_COMPUTE_32F);
}

// A product, a transform, and a graph that is replayed ten times.
void libraries(double* a, const double* b, const double* c) {
  cublasHandle_t blas = nullptr;
  cublasCreate(&blas);
  product<__nv_bfloat16, float>(blas, "bf16", CUDA_R_16BF, CUBLAS_COMPUTE_32F);
  cufftHandle plan = 0;
  cufftPlan1d(&plan, 4096, CUFFT_Z2Z, 1024);
  cufftExecZ2Z(plan, reinterpret_cast<cufftDoubleComplex*>(a), reinterpret_cast<cufftDoubleComplex*>(a), CUFFT_FORWARD);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  triad<<<count / 256, 256, 0, stream>>>(a, b, c);  // captured
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&replay, graph, 0);
  for (int round = 0; round < 10; ++round) cudaGraphLaunch(replay, stream);
}

int main(int words, char** word) {
  const std::string what = words > 1 ? word[1] : "";
  double* first = noise<double>(count);
  double* second = noise<double>(count);
  double* third = noise<double>(count);
  float* numbers = noise<float>(count);
  float* results = noise<float>(count);
  cudaMemcpyToSymbol(fixed_table, numbers, sizeof fixed_table, 0, cudaMemcpyDeviceToDevice);
  if (what == "baselines") baselines(first, second);
  if (what == "steady") std::printf("%g\n", seconds_each(20000, [&] { triad<<<count / 256 / 6, 256>>>(first, second, third); }));
  if (what == "libraries") libraries(first, second, third);
  for (int round = 0; round < 30 && what == "shapes"; ++round) triad<<<count / 256 / (round < 29 ? 64 : 1), 256>>>(first, second, third);
  nvtxRangePush("rounds");
  for (int round = 0; round < 20 && (what == "known" || what == "crash"); ++round) {
    triad<<<count / 256, 256>>>(first, second, third);
    horner<<<count / 256, 256>>>(numbers);
  }
  nvtxRangePop();
  for (int round = 0; round < 5 && what == "findings"; ++round) {
    scan<<<4096, 256>>>(reinterpret_cast<int*>(results), numbers, numbers + side);
    scan_mended<<<4096, 256>>>(reinterpret_cast<int*>(results), numbers + side);
    accumulate<<<count / 256 / 256, 256>>>(results, numbers);
    accumulate_mended<<<count / 256 / 256, 256>>>(results, numbers);
    columns<<<side * side / 256, 256>>>(results);
    columns_mended<<<side * side / 256, 256>>>(results);
  }
  const cudaError_t status = cudaDeviceSynchronize();
  if (what == "crash" && std::system("sleep 0.5") == 0) std::abort();
  return status == cudaSuccess ? 0 : 1;
}
