// What the bursts of a pass found, by instruction.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "collect/bursts/estimate.h"
#include "collect/counting/tally.h"

namespace rafter::collect {

class BurstFindings {
 public:
  // For each process: its banks, then for each entry of its log each bank.
  void begin_process() { evidence_.clear(); }
  void add_bank(const wire::Bank& bank);
  void add(const LoggedBlock& block, const wire::Bank& bank);

  // Null if no burst traced an access of that instruction.
  const Traced* traced_at(symbols::CodeAddress address) const;
  // Of an instruction that has units.
  std::optional<double> units_at(symbols::CodeAddress address) const;
  // After the last `add`, and before `traced_share`.
  void finish();
  // The share of the instruction's work that was done in bursts.
  double traced_share(symbols::CodeAddress address, double executions) const;

  // Generated code has no lasting addresses, so it is known only as a whole.
  struct Generated {
    std::array<Estimate, 3> lines{};
    double traced_share = 0;
    double unseen_share = 0;  // in blocks that no burst traced
  };
  Generated generated() const;

 private:
  struct Hash {
    std::size_t operator()(symbols::CodeAddress address) const {
      return address.offset ^ static_cast<std::uint64_t>(address.module) << 40;
    }
  };
  template <class Value>
  using ByAddress = std::unordered_map<symbols::CodeAddress, Value, Hash>;
  struct Units {
    double all = 0;
    double traced = 0;
  };
  struct GeneratedBlock {
    double size = 0;
    double executions = 0;
    Traced traced;
  };

  const wire::Evidence* evidence_of(const wire::Bank& bank, wire::CounterId access) const;
  void add_accesses(const LoggedBlock& block, const wire::Bank& bank);
  void add_generated(const LoggedBlock& block, const wire::Bank& bank);

  ByAddress<Traced> traced_;
  ByAddress<Units> units_;
  ByAddress<double> steps_;  // by how much the traced executions change there
  std::vector<std::pair<symbols::CodeAddress, double>> traced_executions_;  // from there on
  std::unordered_map<std::size_t, GeneratedBlock> generated_;  // by the hash of the text
  std::map<const wire::Bank*, std::unordered_map<wire::CounterId, const wire::Evidence*>> evidence_;
};

}  // namespace rafter::collect
