#include "collect/counting/shapes.h"

#include <array>
#include <cstring>
#include <deque>
#include <vector>

namespace rafter::collect {
namespace {

InstructionClass class_of(const isa::Cost& cost) {
  // In the order of isa's enumerations.
  constexpr std::array operations{Operation::add, Operation::add,    Operation::multiply,
                                  Operation::fma, Operation::divide, Operation::square_root,
                                  Operation::dot, Operation::tile};
  constexpr std::array precisions{Precision::fp64, Precision::fp32, Precision::fp16,
                                  Precision::bf16, Precision::x87,  Precision::int8};
  return {operations.at(static_cast<std::size_t>(cost.operation)),
          precisions.at(static_cast<std::size_t>(cost.precision)), cost.vector_bits};
}

InstructionCounts::Place place_of(const isa::Instruction& instruction) {
  using Place = InstructionCounts::Place;
  for (const isa::Operand& operand : instruction.operands) {
    if (!operand.moves_data) continue;
    if (operand.kind == isa::Operand::Kind::stack) return Place::stack;
    if (operand.kind >= isa::Operand::Kind::relative) return Place::fixed;
  }
  return Place::computed;
}

Shape describe(const isa::Instruction& instruction) {
  Shape shape{.length = instruction.length,
              .distance_bytes = instruction.distance_bytes,
              .reads_clock = instruction.role == isa::Instruction::Role::reads_clock,
              .integer_operations = instruction.integer_operations,
              .flow = instruction.flow,
              .cost = instruction.cost};
  shape.none = {.load_bits = shape.cost.load_bits,
                .store_bits = shape.cost.store_bits,
                .place = place_of(instruction),
                .streams = instruction.streams};
  if (shape.cost.operation != isa::Operation::none) shape.none.arithmetic = class_of(shape.cost);
  return shape;
}

// A tree of the deciding bytes, with a level for each half of a byte. No instruction's are the
// beginning of another's.
class Shapes {
 public:
  Shapes() {
    for (std::size_t length = 0; length < unknown_.size(); ++length)
      unknown_.at(length) = {.length = static_cast<std::uint8_t>(length),
                             .none = {.unknown = true}};
  }

  const Shape* find(std::span<const std::uint8_t> code) const {
    std::int32_t node = 0;
    for (const std::uint8_t byte : code) {
      node = nodes_[node][byte >> 4];
      if (node != 0) node = nodes_[node][byte & 15];
      if (node <= 0) break;
    }
    const Shape* shape = node < 0 ? &shapes_[~node] : nullptr;
    return shape != nullptr && shape->length <= code.size() ? shape : nullptr;
  }

  const Shape& add(std::span<const std::uint8_t> code) {
    const isa::Instruction instruction = isa::decode(code);
    if (instruction.role == isa::Instruction::Role::unknown) return unknown_.at(instruction.length);
    const Shape& shape = shapes_.emplace_back(describe(instruction));
    const auto key = code.first(instruction.deciding_bytes);
    std::int32_t node = 0;
    for (const std::uint8_t byte : key.first(key.size() - 1))
      node = child(child(node, byte >> 4), byte & 15);
    node = child(node, key.back() >> 4);
    nodes_[node][key.back() & 15] = ~static_cast<std::int32_t>(shapes_.size() - 1);
    return shape;
  }

 private:
  std::int32_t child(std::int32_t node, int half) {
    if (nodes_[node][half] <= 0) {
      nodes_[node][half] = static_cast<std::int32_t>(nodes_.size());
      nodes_.emplace_back();
    }
    return nodes_[node][half];
  }

  // A child is another node, 0 for none, or the complement of a shape's index.
  std::vector<std::array<std::int32_t, 16>> nodes_{1};
  std::deque<Shape> shapes_;
  std::array<Shape, 16> unknown_;  // by length
};

}  // namespace

std::uint64_t Shape::target(std::span<const std::uint8_t> code, std::uint64_t offset) const {
  std::int64_t distance = 0;
  std::memcpy(&distance, code.data() + length - distance_bytes, distance_bytes);
  const int unused_bits = 64 - 8 * distance_bytes;
  return offset + length + (distance << unused_bits >> unused_bits);
}

const Shape& shape_of(std::span<const std::uint8_t> code) {
  static Shapes shapes;
  const Shape* known = shapes.find(code);
  return known != nullptr ? *known : shapes.add(code);
}

}  // namespace rafter::collect
