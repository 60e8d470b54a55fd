// Intel SDE's instruction mix, and its profile of AVX-512 masks.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "import/formats/formats.h"

namespace rafter::import {
namespace {

using counters::Counts;

struct Width {
  const char* precision;
  std::string_view elements;  // the start of its rows
  char suffix;                // of its mnemonics
  int bits;
};
constexpr std::array<Width, 3> widths{{{"fp64", "*elements_fp_double_", 'D', 64},
                                       {"fp32", "*elements_fp_single_", 'S', 32},
                                       {"fp16", "*elements_fp_half_", 'H', 16}}};

bool is_fma(std::string_view name) { return name.starts_with("VFM") || name.starts_with("VFNM"); }

// The rows of one block, as the sums that data/formulas/sde.toml uses.
class Mix {
 public:
  void add(std::string_view name, double count) {
    if (name == "*total") sums_["total"] += count;
    if (name.starts_with("*mem-read-"))
      sums_["read_bytes"] += count * read_numeral(name.substr(10)).value;
    if (name.starts_with("*mem-write-"))
      sums_["written_bytes"] += count * read_numeral(name.substr(11)).value;
    for (const Width& width : widths) {
      if (name.starts_with(width.elements))
        add_elements(width, name.substr(width.elements.size()), count);
    }
    if (name.starts_with('*')) return;
    const std::string_view mnemonic = name.substr(0, name.find('_'));
    if (has(mnemonic, "COMIS") || has(mnemonic, "CMPP") || mnemonic.ends_with("CMPSS") ||
        (mnemonic.ends_with("CMPSD") && has(name, "XMM"))) {
      sums_["compares"] += count;
    }
    for (const Width& width : widths) {
      if (is_fma(mnemonic) && mnemonic.back() == width.suffix)
        add_fma(width, name, mnemonic, count);
    }
  }

  double instructions() const { return sums_.contains("total") ? sums_.at("total") : 0; }

  Counts counts() const {
    Counts counts = sums_;
    for (const char* name : {"total", "read_bytes", "written_bytes"}) counts.try_emplace(name);
    for (const Width& width : widths) {
      const auto of = [&](const char* name) { return fmt::format("{}.{}", name, width.precision); };
      if (width.bits == 16 && !counts.contains(of("unmasked_lanes")) &&
          !counts.contains(of("masked_lanes")))
        continue;
      counts.try_emplace(of("unmasked_lanes"));
      counts.try_emplace(of("masked_lanes"));
      const double unsized = counts[of("unsized_fmas")];
      const double vectors = counts[of("vectors")];
      const double lanes = unsized == 0 ? 0 : unsized * counts[of("vector_lanes")] / vectors;
      if (unsized > 0 && widths_seen_.contains(width.bits) && widths_seen_.at(width.bits) < 0) {
        counts[of("estimated_fma_lanes")] = counts[of("vex_fma_lanes")] + lanes;
        counts.erase(of("vex_fma_lanes"));
      } else {
        counts[of("vex_fma_lanes")] += lanes;
        counts.try_emplace(of("evex_fma_lanes"));
      }
      for (const char* name : {"unsized_fmas", "vectors", "vector_lanes"}) counts.erase(of(name));
    }
    return counts;
  }

 private:
  double& sum(const char* name, const Width& width) {
    return sums_[fmt::format("{}.{}", name, width.precision)];
  }

  void add_elements(const Width& width, std::string_view rest, double count) {
    const double lanes = read_numeral(rest.substr(0, rest.find('_'))).value;
    sum(rest.ends_with("_masked") ? "masked_lanes" : "unmasked_lanes", width) += lanes * count;
    if (lanes <= 1 || count == 0) return;
    sum("vectors", width) += count;
    sum("vector_lanes", width) += lanes * count;
    double& seen = widths_seen_.try_emplace(width.bits, lanes).first->second;
    if (seen != lanes) seen = -1;
  }

  void add_fma(const Width& width, std::string_view name, std::string_view mnemonic, double count) {
    const char* encoding =
        has(name, "AVX512") || has(name, "MASK") ? "evex_fma_lanes" : "vex_fma_lanes";
    const int bits = mnemonic[mnemonic.size() - 2] == 'S' ? width.bits
                     : has(name, "_ZMM")                  ? 512
                     : has(name, "_YMM")                  ? 256
                     : has(name, "_XMM")                  ? 128
                                                          : 0;
    sum(bits == 0 ? "unsized_fmas" : encoding, width) +=
        bits == 0 ? count : count * bits / width.bits;
  }

  Counts sums_;
  std::map<int, double> widths_seen_;  // the lanes of its vectors, or -1 if they differ
};

using Functions = std::map<std::pair<std::string, std::string>, Mix>;  // by name and image

// Each thread's blocks come first, and then, in newer releases, those of all threads together.
Reading read_mix(Input& input) {
  constexpr std::string_view function_heading = "# $dynamic-counts-for-function: ";
  Functions functions;
  std::optional<Mix> whole;
  Mix global;
  Mix* open = nullptr;
  while (input.next()) {
    const std::string_view line = trimmed(input.line());
    if (line.starts_with("#GLOBAL FUNCTION TOTALS")) {
      functions.clear();
      open = nullptr;
    } else if (line.starts_with(function_heading)) {
      const std::string_view rest = line.substr(function_heading.size());
      const std::size_t image = std::min(rest.rfind(" IMG: "), rest.size());
      const std::string_view path = rest.substr(image).substr(0, rest.substr(image).rfind(" at ["));
      if (functions.size() == most_kernels)
        input.fail_here("the file has too many functions", "lower -top_blocks");
      open = &functions[{
          std::string(trimmed(rest.substr(0, image))),
          std::string(path.substr(std::min(path.find_last_of("/\\ ") + 1, path.size())))}];
    } else if (line.starts_with("# $global-dynamic-counts")) {
      open = &(global = {});
    } else if (open != nullptr && !line.empty() && !line.starts_with('#')) {
      const std::size_t gap = line.find_first_of(" \t");
      if (gap == line.npos) input.fail_truncated("a row has no count");
      const std::string_view name = line.substr(0, gap);
      open->add(name, input.number(line.substr(gap), name));
      if (name != "*total") continue;
      if (open == &global && !input.line_is_ended()) input.fail_truncated("it ends in its totals");
      if (open == &global && global.instructions() > 0) whole = global;
      open = nullptr;
    }
  }
  if (!whole || open != nullptr)
    input.fail_truncated("its global dynamic counts are missing or not whole");
  Reading reading{.adds_up = false};
  reading.add(input, {.machine = {DeviceKind::cpu}, .counts = whole->counts()}).derive("sde");
  for (const auto& [place, mix] : functions) {
    if (place.first.empty()) continue;
    reading
        .add(input, {.name = place.first,
                     .machine = {DeviceKind::cpu},
                     .module = place.second,
                     .counts = mix.counts()})
        .derive("sde");
  }
  return reading;
}

// A summary row is "masked mask 512b 8elem 64b fp | INSTRUCTIONS ACTIVE_LANES PERCENT".
Reading read_masks(Input& input) {
  Entry entry{.machine = {DeviceKind::cpu}};
  for (const Width& width : widths) {
    entry.counts[fmt::format("active_masked_lanes.{}", width.precision)] = 0;
    entry.counts[fmt::format("active_evex_fma_lanes.{}", width.precision)] = 0;
  }
  int open_threads = 0;
  char fma_suffix = 0;
  double lanes = 0;
  for (input.again(); input.next();) {
    const std::vector<std::string_view> words = words_of(input.line(), " \t<>");
    if (words.empty()) continue;
    open_threads += (words[0] == "thread") - (words[0] == "/thread");
    if (words[0] == "disassembly" && words.size() > 1 &&
        (words[1].starts_with("vfm") || words[1].starts_with("vfnm"))) {
      fma_suffix = static_cast<char>(words[1].back() & ~0x20);
    }
    if (words[0] == "computation-count" && words.size() > 1)
      lanes = input.number(words[1], words[0]);
    for (const Width& width : widths) {
      if (words[0] == "/instruction-details" && fma_suffix == width.suffix) {
        entry.counts[fmt::format("active_evex_fma_lanes.{}", width.precision)] += lanes;
      }
      if (words.size() >= 9 && words[0] == "masked" && words[1] == "mask" && words[5] == "fp" &&
          words[4] == fmt::format("{}b", width.bits)) {
        entry.counts[fmt::format("active_masked_lanes.{}", width.precision)] +=
            input.number(words[8], "comp_count");
      }
    }
    if (words[0] == "/instruction-details") {
      fma_suffix = 0;
      lanes = 0;
    }
  }
  if (open_threads != 0) input.fail_truncated("a <thread> is not closed");
  entry.derive("sde");
  return {.entries = {entry}, .adds_up = false};
}

Sign sign_of_sde(std::string_view line, std::string_view) {
  line = trimmed(line);
  return strong_if(line.starts_with("# Mix output version") ||
                   line.starts_with("# $global-dynamic-counts") ||
                   line.starts_with("<thread-number>") || line == "<summarytable>");
}

Readings read_sde(Input& input) {
  while (input.next()) {
    const std::string_view line = trimmed(input.line());
    if (line == "<thread>") return {read_masks(input)};
    if (line.starts_with("# Mix output") || line.starts_with("# $")) {
      input.again();
      return {read_mix(input)};
    }
  }
  return {};
}

}  // namespace

const Format sde_format{"sde", sign_of_sde, read_sde};

}  // namespace rafter::import
