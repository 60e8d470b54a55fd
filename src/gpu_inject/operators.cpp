#include "gpu_inject/operators.h"

#include <utility>

#include "gpu_inject/journal.h"

namespace rafter::gpu_inject {
namespace {

thread_local int open_operators = 0;
thread_local bool has_called = false;

}  // namespace

OpenOperator::OpenOperator()
    : start_(now_ns()), outer_has_called_(std::exchange(has_called, false)) {
  ++open_operators;
}

bool OpenOperator::close() {
  --open_operators;
  if (has_called) end_ = now_ns();
  return std::exchange(has_called, outer_has_called_);
}

void OpenOperator::write(const std::string& description) const {
  gpu_inject::write({.kind = wire::GpuRecordKind::operation,
                     .id = name_id(description.c_str()),
                     .thread = this_thread(),
                     .start = start_,
                     .end = end_});
}

bool OpenOperator::is_any_open() { return open_operators > 0; }

void OpenOperator::note_call() { has_called = true; }

std::string tensor_text(const char* type, std::span<const std::int64_t> extents,
                        std::span<const std::int64_t> strides) {
  std::string text = type;
  for (const auto numbers : {extents, strides}) {
    text += '|';
    for (const std::int64_t number : numbers) text.append(std::to_string(number)) += ',';
  }
  return text;
}

}  // namespace rafter::gpu_inject
