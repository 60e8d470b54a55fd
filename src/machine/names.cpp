#include "machine/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "model/names.h"

namespace rafter::machine {

std::string roof_name(const InstructionClass& kind) {
  std::string operation = name_of(kind.operation);
  if (kind.operation == Operation::load || kind.operation == Operation::store) {
    return fmt::format("L1 {} {}-bit", operation, kind.bits);
  }
  if (kind.operation == Operation::fma) operation = "FMA";
  if (kind.operation == Operation::fma_and_add) operation = "FMA+add";
  std::ranges::replace(operation, '_', ' ');
  std::string precision = name_of(kind.precision);
  if (kind.precision != Precision::x87) {
    for (char& letter : precision) letter = static_cast<char>(std::toupper(letter));
  }
  if (kind.operation == Operation::tile) return fmt::format("{} tile", precision);
  return fmt::format("{} {} {}", precision, operation,
                     kind.bits == 0 ? "scalar" : fmt::format("{}-bit", kind.bits));
}

}  // namespace rafter::machine
