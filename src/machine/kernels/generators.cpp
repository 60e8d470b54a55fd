#include "machine/kernels/generators.h"

#include <stdexcept>
#include <string>

namespace rafter::machine {

std::uint64_t operand_bits(Precision precision) {
  switch (precision) {
    case Precision::fp32:
      return 0x3f9e0651'3f9e0651;
    case Precision::fp16:
      return 0x3cef3cef'3cef3cef;
    case Precision::bf16:
      return 0x3f9d3f9d'3f9d3f9d;
    default:
      return 0x3ff3c0ca'428c59fb;
  }
}

CodeBuilder::CodeBuilder(asmjit::Arch architecture) {
  holder_.init(asmjit::Environment(architecture));
  holder_.setErrorHandler(this);
}

Code CodeBuilder::finish() const {
  const asmjit::CodeBuffer& buffer = holder_.textSection()->buffer();
  return {buffer.data(), buffer.data() + buffer.size()};
}

void CodeBuilder::handleError(asmjit::Error /*error*/, const char* message,
                              asmjit::BaseEmitter* /*origin*/) {
  throw std::logic_error(std::string("cannot assemble a roof benchmark: ") + message);
}

}  // namespace rafter::machine
