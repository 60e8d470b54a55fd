// Stand-ins for cuBLAS, cuBLASLt, cuFFT and NCCL, with the signatures of their own headers. Each
// call launches one kernel on the mock.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cufft.h>
#include <nccl.h>

#include <cstring>

#include "driver.h"

namespace {

template <class Status>
Status launched(const char* kernel) {
  mock_launch(kernel, 1, nullptr);
  return Status();
}

int group_depth = 0;

ncclResult_t collective() {
  return group_depth > 0 ? ncclSuccess : launched<ncclResult_t>("ncclDevKernel_Generic");
}

// A layout's or a product's attributes are the words of its memory, by their numbers.
cublasStatus_t attribute(const void* words, int number, void* value, std::size_t size) {
  std::memcpy(value, static_cast<const long*>(words) + number, size);
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(*-identifier-naming,*-parameter-name): the names are NVIDIA's
cublasStatus_t cublasGetPointerMode(cublasHandle_t, cublasPointerMode_t* mode) {
  return *mode = CUBLAS_POINTER_MODE_HOST, CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasDgemm(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                           const double*, const double*, int, const double*, int, const double*,
                           double*, int) {
  return launched<cublasStatus_t>("dgemm");
}
// It fails unless its last arguments arrive.
cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int,
                                          int, int, const void*, const void*, cudaDataType, int,
                                          long long, const void*, cudaDataType, int, long long,
                                          const void*, void*, cudaDataType, int, long long, int,
                                          cublasComputeType_t computing,
                                          cublasGemmAlgo_t algorithm) {
  return computing == CUBLAS_COMPUTE_32F && algorithm == CUBLAS_GEMM_DEFAULT
             ? launched<cublasStatus_t>("hgemm")
             : CUBLAS_STATUS_INVALID_VALUE;
}
cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t, const void*, const void*,
                              cublasLtMatrixLayout_t, const void*, cublasLtMatrixLayout_t,
                              const void*, const void*, cublasLtMatrixLayout_t, void*,
                              cublasLtMatrixLayout_t, const cublasLtMatmulAlgo_t*, void*,
                              std::size_t, cudaStream_t) {
  return launched<cublasStatus_t>("sm90_xmma_gemm_f32f32_tf32f32");
}
cublasStatus_t cublasLtMatrixLayoutGetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t number, void* value,
                                                std::size_t size, std::size_t*) {
  return attribute(layout, number, value, size);
}
cublasStatus_t cublasLtMatmulDescGetAttribute(cublasLtMatmulDesc_t product,
                                              cublasLtMatmulDescAttributes_t number, void* value,
                                              std::size_t size, std::size_t*) {
  return attribute(product, number, value, size);
}

cufftResult cufftPlan2d(cufftHandle* plan, int, int, cufftType) { return *plan = 7, CUFFT_SUCCESS; }
cufftResult cufftExecR2C(cufftHandle, cufftReal*, cufftComplex*) {
  return launched<cufftResult>("fft");
}

ncclResult_t ncclCommInitRank(ncclComm_t* communicator, int ranks, ncclUniqueId id, int rank) {
  *communicator = reinterpret_cast<ncclComm_t>(ranks);
  return id.internal[127] == 9 && rank == 3 ? ncclSuccess : ncclInvalidArgument;
}
ncclResult_t ncclCommCount(ncclComm_t communicator, int* ranks) {
  return *ranks = static_cast<int>(reinterpret_cast<long>(communicator)), ncclSuccess;
}
ncclResult_t ncclAllReduce(const void*, void*, std::size_t, ncclDataType_t, ncclRedOp_t, ncclComm_t,
                           cudaStream_t) {
  return collective();
}
ncclResult_t ncclAllGather(const void*, void*, std::size_t, ncclDataType_t, ncclComm_t,
                           cudaStream_t) {
  return collective();
}
ncclResult_t ncclGroupStart() { return ++group_depth, ncclSuccess; }
ncclResult_t ncclGroupEnd() { return --group_depth, collective(); }
// NOLINTEND(*-identifier-naming,*-parameter-name)
