// Code that writes the addresses of one block's accesses into the thread's buffer.
//
// Left out are accesses that stay in L1 whatever the program does (the top of the stack, globals
// and thread-local variables at fixed addresses). Streaming stores pass every cache, and are there
// only for their objects. Small heap blocks are recorded too, in their place among the accesses.
// Accesses through the same registers that lie within a line's length are recorded as one.
// In a loop, those that move by a constant each trip are recorded only before the first.
#pragma once

#include <vector>

#include "runtime/translator/traffic/access.h"
#include "runtime/translator/x86/output.h"

namespace rafter::runtime {

class Recorder {
 public:
  // In code that only counts, it records only the heap's events.
  explicit Recorder(Output& out);

  // For a block that loops: borrows two registers that are not `taken` for the whole loop. False,
  // with nothing emitted, if there are none.
  bool open_loop(isa::RegisterSet& taken);
  // At the top of the loop. `resume` is where `open_loop` was called.
  void begin_trip(std::uint64_t resume);

  void before(const Step& step);

  // Stores and gives back what is borrowed for a run or a loop.
  static void give_back(Assembler& code, const Borrowed& borrowed, wire::CounterId block);

 private:
  struct Item {
    const Step* step;
    const ZydisDecodedOperand* operand;
    Memory memory;
    Access access;
    bool open = true;  // later accesses may join it
    std::vector<const Step*> joined;

    std::size_t entries() const;
  };

  void collect(const Step& step, const ZydisDecodedOperand& operand);
  void collect_heap_event(const Step& step);
  void collect_flush(const Step& step);
  void open_run(const Step& step);
  void take_registers(isa::RegisterSet& taken);
  void take_streams();
  void write_header(std::size_t prologue, std::size_t period);
  void check_room(const Step& step, const Borrowed& borrowed, std::uint64_t resume);
  Access counted(const Item& item);
  void write(const Item& item);
  void write_lanes(const Item& item, Access access);
  void put(Register value, const Access& access = {});
  void describe_entry(Access access);
  void put_address(const Memory& memory, const Access& access = {});

  Output& out_;
  std::vector<Item> items_;
  std::size_t next_ = 0;
  std::size_t run_end_ = 0;  // the item after the open run
  std::uint64_t offset_ = 0;
  std::vector<Item> streams_;
  std::uint16_t prologue_ = 0;
  std::uint16_t period_ = 0;  // of a run whose first Access is still to come
  bool in_loop_ = false;
};

}  // namespace rafter::runtime
