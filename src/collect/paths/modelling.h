// Hands the paths of a pass to the model of the core, and its findings to the pass's counts.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "collect/facts/facts.h"
#include "collect/paths/page_sizes.h"
#include "collect/places/address_space.h"
#include "coresim/simulator.h"
#include "model/profile.h"
#include "wire/samples.h"

namespace rafter::collect {

class Modelling {
 public:
  // Null if the machine has not been measured, or has no tables. Each thread shares its caches and
  // memory with those of `ranks` ranks.
  static std::unique_ptr<Modelling> of(const Device& host, symbols::Catalog& catalog, int ranks);
  Modelling(const Device& host, std::unique_ptr<coresim::Tables> tables, symbols::Catalog& catalog,
            int ranks);

  // `words` is the message's data, as in wire/paths.h.
  void add_path(const wire::MessageHeader& header, std::string_view words,
                const AddressSpace& space);

  void restart() { simulator_.forget_paths(); }

  // Models the paths with the traffic of the whole pass.
  void finish(const CountFacts& counts, double footprint_bytes);
  // The counts then point into this.
  void annotate(CountFacts& counts) const;

  std::optional<Warning> warning() const;

 private:
  // Empty if its code cannot be had.
  const std::vector<std::uint32_t>& operations_of(std::uint64_t word, std::uint32_t image,
                                                  const AddressSpace& space);

  symbols::Catalog& catalog_;
  const double cpus_;
  const double ranks_;
  coresim::Simulator simulator_;
  PageSizes pages_;
  std::map<symbols::CodeAddress, std::uint32_t> numbers_;
  std::vector<symbols::CodeAddress> addresses_;  // by number
  std::map<std::uint32_t, std::unordered_map<std::uint64_t, std::vector<std::uint32_t>>>
      blocks_;                           // by image and word
  std::vector<coresim::Executed> path_;  // kept for its memory
  std::vector<coresim::Finding> findings_;
};

}  // namespace rafter::collect
