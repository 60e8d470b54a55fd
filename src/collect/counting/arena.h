// The host's end of the arena: it lays it out, and reads the processes that have finished with it.
#pragma once

#include <functional>
#include <map>
#include <span>

#include "collect/counting/jit_blocks.h"
#include "collect/counting/tally.h"
#include "collect/counting/used_pages.h"
#include "launch/shared_memory.h"
#include "symbols/catalog.h"

namespace rafter::collect {

class Arena {
 public:
  Arena(const wire::Settings& settings, std::size_t mailbox_bytes, symbols::Catalog& catalog);
  Arena(const Arena&) = delete;
  ~Arena();

  wire::ArenaHead& head() const { return at<wire::ArenaHead>(0); }
  int descriptor() const { return memory_.descriptor(); }
  std::span<std::byte> mailbox() const;
  UsedPages used_pages(const wire::Bank& bank) const;

  struct Reader {
    // Before its entries, which are passed over if it returns false.
    std::function<bool(const wire::ProcessRecord&, std::span<const wire::Bank* const>)> process;
    std::function<void(const LoggedBlock&)> entry;
    std::function<void()> process_end;
  };
  // Reads each process that is gone, once, and frees its memory.
  void read_finished(const Reader& reader);
  // Reads the others as they stand.
  void read_rest(const Reader& reader);

  // Tells all processes to go on natively, and waits a little for them to do so.
  void let_go();

  // Of a moment at which no counts are on their way. See launch::SharedMemory.
  Descriptor copy() const;
  void become(Descriptor copy) { memory_.become(std::move(copy)); }

 private:
  struct Tracked {
    bool is_read = false;
    int children = 0;  // that still need its log
  };

  template <class Chunk>
  Chunk& at(wire::Offset offset) const {
    return *reinterpret_cast<Chunk*>(memory_.data() + offset);
  }
  void take_new_processes();
  void read(const wire::ProcessRecord& process, const Reader& reader);
  std::optional<symbols::Catalog::Copy> kept_copy(const std::string& path,
                                                  std::optional<std::uint64_t> modified_ns) const;
  void free_log(wire::Offset process);

  launch::SharedMemory memory_;
  symbols::Catalog& catalog_;
  JitBlocks jit_blocks_{catalog_.jit()};
  std::map<wire::Offset, Tracked> processes_;
};

}  // namespace rafter::collect
