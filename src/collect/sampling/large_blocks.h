// Divides a large block, or a mapped file, by the variables that point into it while the program
// runs. A pointer that is seen to move is a cursor, and divides nothing.
#pragma once

#include <map>
#include <set>

#include "collect/counting/object_tally.h"
#include "collect/places/address_space.h"
#include "symbols/pointers.h"
#include "wire/samples.h"

namespace rafter::collect {

class LargeBlocks {
 public:
  LargeBlocks(symbols::Catalog& catalog, wire::Parts& parts) : catalog_(catalog), parts_(parts) {}

  void add(const wire::MessageHeader& header, std::string_view data);
  // Now and then, looks for pointers from the frames of a sample, and asks for parts.
  void look(const wire::MessageHeader& header, std::string_view stack, const AddressSpace& space);
  // Gives mappings their files, and parts their blocks and pointers.
  void describe(ObjectFacts& facts) const;

 private:
  struct Cut {
    std::string pointer;
    wire::ObjectId part = 0;
  };
  struct Block {
    wire::LargeBlock place;
    std::map<std::uint64_t, Cut> cuts;
    std::map<std::pair<std::string, int>, std::uint64_t> values;  // as each pointer was first seen
    std::set<std::string> cursors;
  };
  struct Process {
    std::map<std::uint64_t, Block*> live;  // by their ends
    std::uint64_t next_look_ns = 0;
    std::uint64_t pause_ns = 0;
    std::uint64_t last_cost_ns = 0;

    Block* block_at(std::uint64_t address) const;
  };

  std::vector<symbols::NamedPointer> search(const wire::MessageHeader& header,
                                            std::string_view stack, const AddressSpace& space);
  void divide(int process, Block& block, const std::vector<symbols::NamedPointer>& pointers);

  symbols::Catalog& catalog_;
  wire::Parts& parts_;
  std::deque<Block> blocks_;
  std::map<int, Process> processes_;
  std::map<wire::ObjectId, std::string> files_;
};

}  // namespace rafter::collect
