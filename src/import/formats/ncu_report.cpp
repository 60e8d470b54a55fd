#include "import/formats/ncu_report.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <memory>

#include "base/scratch_file.h"
#include "base/text.h"
#include "base/tool.h"
#include "import/formats/formats.h"
#include "import/formats/ncu_source.h"

namespace rafter::import {
namespace {

using Words = std::vector<std::string>;

// Nothing if it fails and `is_needed` is not set.
std::unique_ptr<Input> page_of(const Input& report, const Words& options, bool is_needed) {
  const std::optional<std::string> ncu = find_ncu();
  auto text = std::make_unique<Input>(report.name(), scratch_file(), Mark::point);
  Words words{"LC_ALL=C", ncu.value_or("ncu"),
              "--import", fmt::format("/proc/{}/fd/{}", getpid(), report.descriptor()),
              "--csv",    "--print-units",
              "base"};
  words.insert(words.end(), options.begin(), options.end());
  const std::optional<int> status = ncu ? run_tool(words, text->descriptor()) : std::nullopt;
  if (status == 0) return text;
  if (!is_needed) return nullptr;
  if (!status) {
    report.fail("reading a report of Nsight Compute needs its 'ncu', which is not on PATH",
                "install it (it needs no GPU), or import the output of 'ncu --import REPORT --csv "
                "--page raw --print-units base'");
  }
  report.fail(
      fmt::format("ncu cannot read it: {}", text->next() ? in_quotes(text->line()) : "it crashed"),
      "check that the report is whole, and that ncu is as new as the one that wrote it");
}

// By mangled name. The report holds the kernels' images as they are.
std::map<std::string, std::shared_ptr<const sass::Explanation>> explanations_in(
    const Input& report) {
  const auto code = page_of(
      report, {"--page", "source", "--print-source", "sass", "--print-kernel-base", "mangled"},
      false);
  if (!code) return {};
  const std::map<std::string, sass::Listing> listings = read_listings(*code);
  Words names;
  for (const auto& [name, listing] : listings) names.push_back(name);
  const auto size = static_cast<std::size_t>(lseek(report.descriptor(), 0, SEEK_END));
  void* bytes = names.empty() ? MAP_FAILED
                              : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, report.descriptor(), 0);
  if (bytes == MAP_FAILED) return {};
  std::map<std::string, sass::KernelImage> images =
      sass::find_kernels({static_cast<const char*>(bytes), size}, names);
  munmap(bytes, size);
  const auto text = page_of(report, {"--page", "source", "--print-source", "cuda"}, false);
  const sass::Sources sources = text ? read_sources(*text) : sass::Sources();
  std::map<std::string, std::shared_ptr<const sass::Explanation>> explanations;
  for (const auto& [name, listing] : listings)
    explanations[name] =
        std::make_shared<sass::Explanation>(sass::explain(listing, images[name], sources));
  return explanations;
}

Reading read_mangled(const Input& report, bool by_shape) {
  const auto page = page_of(report, {"--page", "raw", "--print-kernel-base", "mangled"}, true);
  page->part_launches_by_shape = by_shape;
  Readings readings = ncu_format.read(*page);
  if (readings.empty()) return {};
  auto explanations = explanations_in(report);
  for (Entry& entry : readings[0].entries) entry.explanation = explanations[entry.name];
  return std::move(readings[0]);
}

// Both pages list the kernels in the order of their first launches.
Readings read_ncu_report(Input& input) {
  Readings readings = ncu_format.read(*page_of(input, {"--page", "raw"}, true));
  const Reading mangled = read_mangled(input, false);
  if (readings.size() != 1 || readings[0].entries.size() != mangled.entries.size()) return readings;
  for (std::size_t index = 0; index < mangled.entries.size(); ++index)
    readings[0].entries[index].explanation = mangled.entries[index].explanation;
  return readings;
}

}  // namespace

std::optional<std::string> find_ncu() {
  const auto variable = [](const char* name) {
    return std::string(std::getenv(name) != nullptr ? std::getenv(name) : "");
  };
  const std::string folders =
      fmt::format("{}:{}/bin:/usr/local/cuda/bin", variable("PATH"), variable("CUDA_HOME"));
  for (const std::string_view folder : words_of(folders, ":")) {
    std::string path = fmt::format("{}/ncu", folder);
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

sass::Measurement read_measured_launches(Input& report) {
  Reading reading = read_mangled(report, true);
  sass::Measurement measurement{.warnings = std::move(reading.warnings)};
  for (const auto& [machine, device] : reading.devices)
    measurement.peaks[machine.name] = device.roofs;
  for (const Entry& entry : reading.entries) {
    const Work work = counters::work_of(entry.figures, Method::counter);
    if (!(entry.calls > 0) || !work.seconds || entry.launches.empty()) continue;
    const Launches& shape = entry.launches[0];
    measurement.all.push_back(
        {entry.name,
         entry.machine.name,
         {shape.grid, shape.block, *entry.calls, work.seconds, std::nullopt, work},
         counters::evidence_of(entry.figures, entry.counts),
         entry.explanation});
  }
  return measurement;
}

const Format ncu_report_format{"ncu", nullptr, read_ncu_report, std::string_view("NVR\0", 4)};

}  // namespace rafter::import
