// A loop of one block that runs until its index equals a bound. Its trips are counted before it
// starts, so its body is the program's own, and takes the time that it takes natively.
//
// It compares the index with a borrowed register, which holds the bound, or less where the trips
// are more than its pace allows. It is then entered again for the rest.
#pragma once

#include <optional>

#include "runtime/translator/x86/output.h"

namespace rafter::runtime {

class CountedLoop {
 public:
  static std::optional<CountedLoop> of(const Block& block);

  // The steps that are to be emitted between the other two.
  std::span<const Step> body() const { return steps_.first(steps_.size() - 2); }
  void open(Output& out);
  void close(Output& out) const;

 private:
  void load_bound(Assembler& code, std::int64_t added) const;
  std::uint64_t emit_part(Output& out) const;

  std::span<const Step> steps_;
  LoopIndex index_;
  const Step* advancing_ = nullptr;
  Register bound_ = no_register;  // or else it is the constant
  std::int64_t constant_ = 0;
  Register limit_ = no_register;
  std::uint64_t entry_ = 0;
  std::uint64_t top_ = 0;
};

}  // namespace rafter::runtime
