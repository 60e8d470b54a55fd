// The columns that every text table of work has.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/findings.h"

namespace rafter::report {

inline constexpr std::size_t rows_on_a_screen = 12;
inline constexpr std::array all_levels{Level::l1, Level::l2, Level::l3, Level::hbm, Level::dram};

// A recording has a whole for each device, which its rows add up to.
class TimeShares {
 public:
  TimeShares(const Profile& profile, const analysis::Findings& findings);
  std::optional<double> operator()(const analysis::Judged& row) const;

 private:
  double whole_;
  std::map<int, double> of_gpus_;
};

class WorkTable {
 public:
  static constexpr std::size_t name_width = 34;

  WorkTable(const Work& whole, bool colour) : whole_(whole), colour_(colour) {}

  std::string heading(const std::string& subject, std::size_t width = name_width) const;
  std::string row(const std::string& name, const analysis::Judged& judged,
                  std::size_t width = name_width) const;
  std::string share(const Work& work) const;

 private:
  std::vector<Level> levels() const;

  const Work& whole_;
  bool colour_;
};

std::string bold(const std::string& text, bool colour);

std::string padded(const std::string& text, std::size_t width);

// In lines of at most 100 characters. Those after the first begin with `indent` spaces.
std::string wrapped(std::string start, const std::string& text, std::size_t indent);

// A stray addition among a thousand instructions does not make a floating-point kernel.
bool does_arithmetic(const Work& work);

// "2.1 Ginstr/s, L1 30 GB/s": what stands in for FLOP/s where there are none.
std::string work_without_flops(const analysis::Judged& judged);

// "time ±14%, DRAM unknown", or nothing if all of its errors are small.
std::string doubts_about(const Work& work);

// How the figures were got: "Times sampled", "FLOPs and L1 counted".
std::vector<std::string> method_notes(const Profile& profile);

std::string warning_lines(const std::vector<Warning>& warnings);

}  // namespace rafter::report
