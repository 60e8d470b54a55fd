#include "collect/paths/modelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "wire/paths.h"

namespace rafter::collect {

std::unique_ptr<Modelling> Modelling::of(const Device& host, symbols::Catalog& catalog, int ranks) {
  auto tables = host.core && host.clock_hz ? coresim::Tables::of("") : nullptr;
  return tables ? std::make_unique<Modelling>(host, std::move(tables), catalog, ranks) : nullptr;
}

Modelling::Modelling(const Device& host, std::unique_ptr<coresim::Tables> tables,
                     symbols::Catalog& catalog, int ranks)
    : catalog_(catalog),
      cpus_(std::max(host.allowed_cpus, 1)),
      ranks_(ranks),
      simulator_(host, std::move(tables)) {}

const std::vector<std::uint32_t>& Modelling::operations_of(std::uint64_t word, std::uint32_t image,
                                                           const AddressSpace& space) {
  constexpr std::size_t most_images = 64;
  if (!blocks_.contains(image) && blocks_.size() == most_images) blocks_.erase(blocks_.begin());
  std::vector<std::uint32_t>& operations = blocks_[image][word];
  if (!operations.empty()) return operations;
  const wire::PathBlock block = wire::PathBlock::of(word);
  const symbols::CodeAddress start = space.locate(block.address).value_or(symbols::generated_code);
  const auto code = catalog_[start.module].bytes();
  if (catalog_[start.module].file() == nullptr || start.offset + block.size > code.size())
    return operations;
  for (symbols::CodeAddress at = start; at.offset < start.offset + block.size;) {
    const auto [entry, added] = numbers_.try_emplace(at, addresses_.size());
    if (added) {
      simulator_.add_operation(code.subspan(at.offset),
                               static_cast<std::uint64_t>(at.module) << 40 | at.offset);
      addresses_.push_back(at);
    }
    at.offset += simulator_.operation(operations.emplace_back(entry->second)).length;
  }
  return operations;
}

// It is cut where its words no longer fit the code: a signal has come, or the code is generated.
void Modelling::add_path(const wire::MessageHeader& header, std::string_view words,
                         const AddressSpace& space) {
  std::vector<std::uint64_t> all(words.size() / sizeof(std::uint64_t));
  std::memcpy(all.data(), words.data(), all.size() * sizeof(std::uint64_t));
  const auto is_block = [](std::uint64_t word) { return (word & wire::PathBlock::mark) != 0; };
  constexpr std::size_t longest_path = 12'000;
  std::vector<coresim::Executed>& path = path_;
  path.clear();
  for (auto word = std::ranges::find_if(all, is_block);
       word != all.end() && path.size() < longest_path;) {
    const std::vector<std::uint32_t>& operations = operations_of(*word, header.image, space);
    const auto next = std::find_if(++word, all.end(), is_block);
    std::ptrdiff_t accesses = 0;
    for (const std::uint32_t number : operations)
      accesses += std::ssize(simulator_.operation(number).accesses);
    if (operations.empty() || accesses != next - word) break;
    for (const std::uint32_t number : operations) {
      coresim::Executed& executed = path.emplace_back(coresim::Executed{number});
      const auto count = std::ssize(simulator_.operation(number).accesses);
      std::copy_n(word, std::min(count, std::ssize(executed.addresses)),
                  executed.addresses.begin());
      word += count;
    }
  }
  simulator_.add_path(path, static_cast<double>(header.work));
  pages_.look_at(header.thread);
}

void Modelling::finish(const CountFacts& counts, double footprint_bytes) {
  const auto totals_of = [&](std::uint32_t number, std::uint64_t address) -> coresim::Totals {
    const auto found = counts.by_address.find(addresses_[number]);
    if (found == counts.by_address.end() || found->second.is_sum) return {};
    const InstructionCounts& counted = found->second;
    const auto executions = static_cast<double>(counted.executions);
    const double team =
        counted.busiest_executions == 0
            ? 1
            : std::round(executions / static_cast<double>(counted.busiest_executions));
    return {.executions = executions,
            .threads = std::clamp(team * ranks_, 1.0, cpus_),
            .asked_bytes = static_cast<double>(counted.loaded_bytes + counted.stored_bytes),
            .moved_bytes = counted.moved_bytes,
            .streams = counted.streams,
            .has_huge_pages = pages_.is_huge(address),
            .is_untraced = counted.moved_bytes[0] == 0 && counted.moved_error[0] > 0};
  };
  findings_ = simulator_.findings(totals_of, footprint_bytes);
}

void Modelling::annotate(CountFacts& counts) const {
  counts.core_width = simulator_.width();
  for (auto& [address, counted] : counts.by_address) {
    const auto number = counted.is_sum ? numbers_.end() : numbers_.find(address);
    if (number != numbers_.end() && findings_[number->second].modelled.instructions > 0)
      counted.finding = &findings_[number->second];
  }
}

std::optional<Warning> Modelling::warning() const {
  if (!simulator_.tables().is_of_relative) return std::nullopt;
  return Warning{
      "core-of-relative",
      fmt::format(
          "The causes are modelled with LLVM's table for {}, as it has none for this processor.",
          simulator_.tables().name)};
}

}  // namespace rafter::collect
