// The arguments of cuBLAS and cuBLASLt, by their places among each function's parameters.
#include <algorithm>
#include <cstring>

#include "gpu_inject/library_calls.h"
#include "gpu_inject/operators.h"

namespace rafter::gpu_inject {
namespace {

struct Matrix {
  const char* type;
  std::int64_t rows;  // as it is stored, by columns
  std::int64_t columns;
  std::int64_t pitch;
  std::int64_t batch = 1;
  std::int64_t stride = 1;  // 0 if the whole batch shares it

  std::string text() const {
    return "\t" + tensor_text(type, std::array{batch, columns, rows},
                              std::array<std::int64_t, 3>{stride, pitch, 1});
  }
};

std::string product_text(const Matrix& a, const Matrix& b, const Matrix& c, std::int64_t k,
                         bool reads_c) {
  return a.text() + b.text() + c.text() + "\t=" + std::to_string(k) + (reads_c ? "\t=1" : "\t=0");
}

// One on the device cannot be read, and counts as 0: the bytes are then a lower bound.
bool is_nonzero(const void* scalar, std::string_view type, bool is_on_host) {
  const std::size_t bytes = type == "c128"                   ? 16
                            : type == "f64" || type == "c64" ? 8
                            : type == "f16"                  ? 2
                                                             : 4;
  const auto* first = static_cast<const char*>(scalar);
  return is_on_host && first != nullptr &&
         std::any_of(first, first + bytes, [](char byte) { return byte != 0; });
}

bool has_host_scalars(const Intercepted& call) {
  static auto* const get =
      reinterpret_cast<int (*)(void*, int*)>(call.sibling("cublasGetPointerMode_v2"));
  int mode = 1;
  return get != nullptr && get(call.pointer(0), &mode) == 0 && mode == 0;
}

enum class Batch { none, of_pointers, strided };

// After the handle come two transpositions, m, n, k and alpha. Each matrix then has its pointer,
// its type unless the function's name tells it, its pitch, and any stride; beta comes before C.
std::string gemm_text(const Intercepted& call, const char* type, Batch batch) {
  const std::size_t words = 2 + (type == nullptr) + (batch == Batch::strided);
  const std::size_t beta = 7 + 2 * words;
  const int count = batch == Batch::none ? 1 : call.integer(beta + 1 + words);
  const auto matrix = [&](std::size_t at, int rows, int columns, bool is_transposed) {
    if (is_transposed) std::swap(rows, columns);
    return Matrix{type != nullptr ? type : cuda_type(call.integer(at + 1)),
                  rows,
                  columns,
                  call.integer(at + 1 + (type == nullptr)),
                  count,
                  batch == Batch::strided ? call.wide(at + words - 1) : 1};
  };
  const auto [m, n, k] = std::array{call.integer(3), call.integer(4), call.integer(5)};
  const Matrix c = matrix(beta + 1, m, n, false);
  // With 16-bit matrices, only the two types of computing in FP16 have scalars as narrow.
  const int computing = call.integer(beta + 1 + words + (batch != Batch::none));
  const bool is_widened = type == nullptr && std::strcmp(c.type, "f16") == 0 && computing != 64 &&
                          computing != 65 && computing != 2;
  return product_text(
      matrix(7, m, k, call.integer(1) != 0), matrix(7 + words, k, n, call.integer(2) != 0), c, k,
      is_nonzero(call.pointer(beta), is_widened ? "f32" : c.type, has_host_scalars(call)));
}

std::string gemv_text(const Intercepted& call, const char* type) {
  const auto [m, n] = std::array{call.integer(2), call.integer(3)};
  const auto [in, out] = call.integer(1) != 0 ? std::pair(m, n) : std::pair(n, m);
  return product_text({type, m, n, call.integer(6)}, {type, in, 1, 0}, {type, out, 1, 0}, in,
                      is_nonzero(call.pointer(9), type, has_host_scalars(call)));
}

std::string lt_text(const Intercepted& call) {
  using Get = int (*)(void*, int, void*, std::size_t, std::size_t*);
  static const auto of_layout =
      reinterpret_cast<Get>(call.sibling("cublasLtMatrixLayoutGetAttribute"));
  static const auto of_product =
      reinterpret_cast<Get>(call.sibling("cublasLtMatmulDescGetAttribute"));
  if (of_layout == nullptr || of_product == nullptr) return "";
  const auto attribute = [&](Get get, std::size_t word, int number, auto value) {
    std::size_t written = 0;
    return get(call.pointer(word), number, &value, sizeof value, &written) == 0 ? value : -1;
  };
  const auto matrix = [&](std::size_t word) {
    return Matrix{cuda_type(attribute(of_layout, word, 0, 0)),
                  attribute(of_layout, word, 2, 0L),
                  attribute(of_layout, word, 3, 0L),
                  attribute(of_layout, word, 4, 0L),
                  attribute(of_layout, word, 5, 0),
                  attribute(of_layout, word, 6, 0L)};
  };
  const Matrix a = matrix(4);
  return product_text(a, matrix(6), matrix(11),
                      attribute(of_product, 1, 3, 0) != 0 ? a.rows : a.columns,
                      is_nonzero(call.pointer(7), cuda_type(attribute(of_product, 1, 1, 0)),
                                 attribute(of_product, 1, 2, 0) == 0));
}

}  // namespace

void intercept_cublas() {
  for (const auto& [ending, batch] : {std::pair("", Batch::none),
                                      {"Batched", Batch::of_pointers},
                                      {"StridedBatched", Batch::strided}}) {
    for (const auto& [letter, type] :
         {std::pair('S', "f32"), {'D', "f64"}, {'H', "f16"}, {'C', "c64"}, {'Z', "c128"}}) {
      intercept_operator(
          std::string("cublas") + letter + "gemm" +
              (batch == Batch::none && letter != 'H' ? "_v2" : ending),
          [type, batch](const Intercepted& call) { return gemm_text(call, type, batch); });
    }
    intercept_operator(std::string("cublasGemm") + ending + "Ex", [batch](const Intercepted& call) {
      return gemm_text(call, nullptr, batch);
    });
  }
  for (const auto& [start, type] : {std::pair(std::string("cublasS"), "f32"), {"cublasD", "f64"}}) {
    intercept_operator(start + "gemv_v2",
                       [type](const Intercepted& call) { return gemv_text(call, type); });
    for (const char* name : {"axpy_v2", "dot_v2"}) {
      intercept_operator(start + name, [type](const Intercepted& call) {
        const std::string vector =
            "\t" + tensor_text(type, std::array<std::int64_t, 1>{call.integer(1)});
        return vector + vector;
      });
    }
  }
  intercept_operator("cublasLtMatmul", lt_text);
}

}  // namespace rafter::gpu_inject
