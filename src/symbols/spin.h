// Recognises busy-waiting from the machine code alone, so that it works in stripped libraries.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "isa/instruction.h"

namespace rafter::symbols {

class SpinWaits {
 public:
  // `calls_yield` tells whether the call at an offset gives up the processor.
  SpinWaits(std::span<const std::uint8_t> code, std::function<bool(std::uint64_t)> calls_yield)
      : code_(code), calls_yield_(std::move(calls_yield)) {}

  // Whether the instruction at `offset` lies on a short cycle that stores nothing, does no
  // arithmetic, and either pauses or goes round until another thread writes to memory.
  bool has(std::uint64_t offset);

 private:
  // Where control goes from an instruction that a wait may hold. Any other leads nowhere.
  struct Node {
    std::uint64_t target = 0;
    std::uint8_t length = 0;
    bool jumps = false;
    bool goes_on = false;
    bool pauses = false;
    std::optional<bool> waits;
    isa::RegisterUse use;

    bool leads_nowhere() const { return !jumps && !goes_on; }
  };

  struct Step {
    std::uint64_t offset = 0;
    const Node* node = nullptr;
  };

  Node& node_at(std::uint64_t offset);
  bool makes_progress() const;
  bool is_waiting() const;
  bool closes_from(std::uint64_t offset);

  std::span<const std::uint8_t> code_;
  std::function<bool(std::uint64_t)> calls_yield_;
  std::unordered_map<std::uint64_t, Node> nodes_;
  // Of the search under way.
  std::vector<Step> path_;
  int steps_ = 0;
};

}  // namespace rafter::symbols
