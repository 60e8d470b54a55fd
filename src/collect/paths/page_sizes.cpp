#include "collect/paths/page_sizes.h"

#include <charconv>

#include "base/text.h"
#include "launch/family.h"
#include "launch/process.h"

namespace rafter::collect {

void PageSizes::look_at(int process) {
  // The kernel walks all of the process's page tables, and its `mmap`s wait meanwhile.
  constexpr double pause_per_look = 100;
  const double start = launch::monotonic_seconds();
  if (start < next_look_) return;
  read(launch::read_process_file(process, "smaps"));
  next_look_ = start + pause_per_look * (launch::monotonic_seconds() - start);
}

void PageSizes::read(std::string_view smaps) {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t resident = 0;
  for (const std::string_view line : words_of(smaps, "\n")) {
    const std::size_t colon = line.find(':');
    const std::string_view name = line.substr(0, colon);
    if (const std::size_t dash = name.find('-'); dash != name.npos) {
      std::from_chars(line.begin(), line.end(), begin, 16);
      std::from_chars(line.begin() + dash + 1, line.end(), end, 16);
      for (auto old = huge_.upper_bound(begin); old != huge_.end() && old->second < end;)
        old = huge_.erase(old);
      continue;
    }
    const bool is_huge =
        name == "AnonHugePages" || name.ends_with("PmdMapped") || name.ends_with("_Hugetlb");
    if (!is_huge && name != "Rss") continue;
    const std::string_view figure = trimmed(line.substr(colon + 1));
    std::uint64_t kibibytes = 0;
    std::from_chars(figure.begin(), figure.end(), kibibytes);
    if (!is_huge) resident = kibibytes;
    if (is_huge && 2 * kibibytes > resident) huge_[end] = begin;
  }
}

bool PageSizes::is_huge(std::uint64_t address) const {
  const auto mapping = huge_.upper_bound(address);
  return mapping != huge_.end() && mapping->second <= address;
}

}  // namespace rafter::collect
