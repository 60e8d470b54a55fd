#include "attribute/code/pieces.h"

#include <algorithm>
#include <set>
#include <utility>

#include "attribute/code/users_code.h"

namespace rafter::attribute {

void add_pieces(symbols::Catalog& catalog, const Attribution& attribution,
                const std::optional<collect::TimeFacts>& times, const collect::PaceFacts& pace,
                Profile& profile) {
  std::vector<std::pair<symbols::CodeAddress, int>> owners;
  for (int id = 0; const auto& addresses : attribution.addresses) {
    ++id;
    for (const symbols::CodeAddress address : addresses) owners.emplace_back(address, id);
  }
  std::ranges::sort(owners);
  std::set<int> parents;
  for (const Kernel& kernel : profile.kernels) parents.insert(kernel.parent.value_or(0));
  for (int previous = 0; const auto& [address, id] : owners) {
    symbols::Module& module = catalog[address.module];
    if (module.file() != nullptr && !profile.builds.contains(module.name()))
      profile.builds[module.name()] = module.file()->build_id();
    Kernel& kernel = profile.kernels[id - 1];
    if (const auto paced = pace.find(address); paced != pace.end()) {
      kernel.evidence.counters[traffic_seconds] += paced->second.running + paced->second.simulating;
      kernel.evidence.counters[simulating_seconds] += paced->second.simulating;
    }
    const bool goes_on = std::exchange(previous, id) == id;
    // Generated code lies elsewhere in each run, so its rows are joined by name.
    if (kernel.role() == Role::cold_functions || address.module == symbols::jit_module) continue;
    if (times || !goes_on) profile.pieces.push_back({id, address.offset});
    Piece& piece = profile.pieces.back();
    piece.last = address.offset;
    if (!times) {
      // The address of a sum is only that of its first instruction.
      if (!kernel.parent && !parents.contains(id) && module.file() != nullptr)
        piece.last = module.function_at(address.offset).range_at(address.offset).end - 1;
      continue;
    }
    collect::add_to(piece.time.emplace(), times->by_address.at(address));
    if (!kernel.file) continue;
    const symbols::Frame frame = own_frame(MarkedFrames()(module, address.offset));
    if (frame.line > 0) std::tie(piece.file, piece.line) = std::pair(frame.file, frame.line);
  }
}

}  // namespace rafter::attribute
