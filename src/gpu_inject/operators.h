// The operator or library call that a thread is in. Only one that launches something is written.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace rafter::gpu_inject {

class OpenOperator {
 public:
  OpenOperator();
  OpenOperator(const OpenOperator&) = delete;
  OpenOperator& operator=(const OpenOperator&) = delete;

  // Tells whether it called the driver itself, and not only through an operator inside it.
  bool close();
  // After `close`, with a text as wire/gpu.h describes it.
  void write(const std::string& description) const;

  static bool is_any_open();
  static void note_call();

 private:
  std::uint64_t start_;
  std::uint64_t end_ = 0;
  bool outer_has_called_;
};

// A tensor's part of such a text.
std::string tensor_text(const char* type, std::span<const std::int64_t> extents,
                        std::span<const std::int64_t> strides = {});

// Each begins to watch one source of operators.
void intercept_cublas();
void intercept_cufft();
void intercept_nccl();
// It does nothing until PyTorch is loaded, and nothing more after that.
void observe_pytorch();

}  // namespace rafter::gpu_inject
