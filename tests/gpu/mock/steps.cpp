// usage: mock-steps libraries|collectives|graph|waits|profiler|slice|hidden
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cufft.h>
#include <cupti.h>
#include <nccl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <string>

#include "driver.h"

namespace {

const double one = 1;
const double zero = 0;

[[gnu::noipa]] int multiply() {
  return 2 * cublasDgemm(nullptr, CUBLAS_OP_T, CUBLAS_OP_N, 10, 20, 30, &one, nullptr, 30, nullptr,
                         30, &zero, nullptr, 10);
}

int libraries() {
  const float single = 1;
  int status = multiply();
  status |=
      cublasGemmStridedBatchedEx(nullptr, CUBLAS_OP_N, CUBLAS_OP_N, 64, 32, 16, &single, nullptr,
                                 CUDA_R_16F, 64, 0, nullptr, CUDA_R_16F, 16, 512, &single, nullptr,
                                 CUDA_R_16F, 64, 2048, 5, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  cublasLtMatrixLayoutOpaque_t a{{CUDA_R_32F, 0, 8, 4, 8, 1, 0}};
  cublasLtMatrixLayoutOpaque_t b{{CUDA_R_32F, 0, 8, 16, 8, 1, 0}};
  cublasLtMatrixLayoutOpaque_t d{{CUDA_R_32F, 0, 4, 16, 4, 1, 0}};
  cublasLtMatmulDescOpaque_t product{{CUBLAS_COMPUTE_32F, CUDA_R_32F, 0, CUBLAS_OP_T}};
  status |= cublasLtMatmul(nullptr, &product, &single, nullptr, &a, nullptr, &b, &zero, nullptr, &d,
                           nullptr, &d, nullptr, nullptr, 0, nullptr);
  cufftHandle plan = 0;
  status |= cufftPlan2d(&plan, 16, 64, CUFFT_R2C);
  return status | cufftExecR2C(plan, nullptr, nullptr);
}

int collectives() {
  ncclComm_t all = nullptr;
  ncclUniqueId id{};
  id.internal[127] = 9;
  const int status = ncclCommInitRank(&all, 4, id, 3);
  ncclAllReduce(nullptr, nullptr, 1'000'000, ncclFloat, ncclSum, all, nullptr);
  for (const int calls : {1, 2}) {
    ncclGroupStart();
    for (int call = 0; call < calls; ++call)
      ncclAllGather(nullptr, nullptr, 1000, ncclBfloat16, all, nullptr);
    ncclGroupEnd();
  }
  mock_peer_copy(4096);
  return status;
}

int graph() {
  mock_capture(true);
  multiply();
  mock_capture(false);
  for (int replay = 0; replay < 7; ++replay) mock_replay();
  return 0;
}

int waits() {
  for (int step = 0; step < 6; ++step) {
    mock_range("step");
    usleep(5000);
    mock_launch("forward", 1, nullptr);
    mock_synchronise();
    mock_launch("update", 1, nullptr);
    mock_range(nullptr);
  }
  return 0;
}

int profiler() {
  static int calls = 0;
  mock_launch("before", 1, nullptr);
  CUpti_SubscriberHandle own = nullptr;
  const int status = cuptiSubscribe(
      &own, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) { ++calls; }, nullptr);
  mock_launch("after", 1, nullptr);
  std::printf("status %d, %d callbacks\n", status, calls);
  return 0;
}

}  // namespace

int main(int, char** word) {
  const std::string what = word[1];
  void* block = nullptr;
  mock_allocate(&block, 1);
  if (what == "slice" || what == "hidden") mock_add_device(what == "slice" ? 1 : 2);
  return what == "libraries"     ? libraries()
         : what == "collectives" ? collectives()
         : what == "graph"       ? graph()
         : what == "waits"       ? waits()
         : what == "profiler"    ? profiler()
                                 : multiply();
}
