// What a sweep, or a table with parameters, shows across its runs.
#pragma once

#include "analysis/scaling/resources.h"
#include "analysis/scaling/saturation.h"
#include "model/grid.h"
#include "report/report.h"
#include "report/values.h"

namespace rafter::report {

// Empty if no kernel has runs enough. Each is as long as `options` allow.
std::string sizes_text(const Profile& profile, const analysis::Findings& findings,
                       const TextOptions& options);
std::string scaling_text(const Profile& profile, const analysis::Findings& findings,
                         const TextOptions& options);

// Of a recorded sweep: each point's time and rates.
std::string points_text(const analysis::Findings& findings, const TextOptions& options);

// Adds "saturation" and "scaling".
void add_sweep(const Profile& profile, const analysis::Findings& findings,
               const analysis::ResourceGroups& groups, Json& root);

// A row for each size of each curve, and for each resource of each scaling.
Grid sizes_grid(const Profile& profile, const analysis::Findings& findings);
Grid resources_grid(const Profile& profile, const analysis::Findings& findings,
                    const analysis::ResourceGroups& groups);

// Each figure of the fit, by name, with its interval.
std::vector<std::pair<std::string, std::string>> fit_figures(const analysis::Saturation& curve);
std::string step_size(const analysis::Estimate& capacity);  // "1.2 MB", or "below 25 kB"

// For which the fit predicts strong scaling.
std::vector<double> device_counts(const analysis::Saturation& curve);

// The kernel without its parameters, and then those that are fixed.
std::string curve_label(const Kernel& kernel, const analysis::Parameters& fixed);

}  // namespace rafter::report
