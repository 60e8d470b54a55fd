// Receives the samples that the preloaded sampler or the translator takes inside the program.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <span>
#include <thread>
#include <unordered_map>

#include "collect/paths/modelling.h"
#include "collect/places/registry.h"
#include "collect/sampling/large_blocks.h"
#include "collect/sampling/sampler.h"
#include "collect/timeline/window_ledger.h"
#include "wire/samples.h"

namespace rafter::collect {

class MailboxSampler : public Sampler {
 public:
  // Enough slots for every CPU's samples over a tenth of a second, and for a crowd of threads that
  // end together.
  static std::size_t wanted_bytes();

  // `memory` is zeroed and shared with the program.
  MailboxSampler(std::span<std::byte> memory, Registry& registry, TimeLedger& ledger);

  void collect(bool last) override;
  const AddressSpace* space_of(int process) override;
  std::uint64_t dropped() const override { return mailbox_.dropped; }

  // Forgets where samples have fallen.
  void restart() {
    pace_.clear();
    uncounted_.clear();
  }
  // The ledger then gets nothing.
  void leave_time_out() { books_time_ = false; }
  const wire::RegionTable& regions() const { return mailbox_.regions; }
  void feed(WindowLedger& windows) { windows_ = &windows; }
  void feed(Modelling& modelling) { modelling_ = &modelling; }
  // Where each object was allocated, from the allocator outwards.
  std::map<wire::ObjectId, std::vector<symbols::CodeAddress>>& allocations() {
    return allocations_;
  }
  const LargeBlocks& large_blocks() const { return large_blocks_; }
  const PaceFacts& pace() const { return pace_; }
  // Where samples fell in processes that had gone on natively.
  const std::set<symbols::CodeAddress>& uncounted() const { return uncounted_; }

 private:
  struct Message {
    wire::MessageHeader header;
    std::string data;
  };
  struct Image {
    int process = 0;
    AddressSpace space;
    std::string unread_maps;  // most short processes are never sampled
    double refreshed = 0;
  };

  void drain();
  void receive(const Message& message);
  void receive_mappings(const Message& message);
  AddressSpace& space_of(Image& image);
  CallPath path_of(const Message& message);
  PlacedPath place(const Message& message);
  Sample progress_of(const wire::MessageHeader& header);
  void receive_tick(const Message& message);

  wire::Mailbox& mailbox_;
  std::span<wire::Slot> slots_;
  Registry& registry_;
  symbols::Catalog& catalog_;
  CallPaths& paths_;
  TimeLedger& ledger_;
  std::map<std::uint32_t, Image> images_;
  std::unordered_map<int, std::uint32_t> current_images_;
  std::unordered_map<int, wire::MessageHeader> last_readings_;
  bool books_time_ = true;
  PaceFacts pace_;
  std::set<symbols::CodeAddress> uncounted_;
  WindowLedger* windows_ = nullptr;
  Modelling* modelling_ = nullptr;
  std::map<wire::ObjectId, std::vector<symbols::CodeAddress>> allocations_;
  LargeBlocks large_blocks_{catalog_, mailbox_.parts};
  std::mutex mutex_;
  std::vector<Message> pending_;
  std::jthread drainer_;  // keeps slots free while the host is busy with symbols
};

}  // namespace rafter::collect
