// The profile file: one SQLite database.
#pragma once

#include <string>

#include "base/output_file.h"
#include "model/grid.h"
#include "model/profile.h"
#include "store/database.h"

namespace rafter::store {

inline constexpr const char* default_path = "profile.rafter";

// Make `output` with Earlier::keep_as_old. A figure that is not finite is stored as unknown.
void write_profile(const Profile& profile, const OutputFile& output,
                   const std::vector<Grid>& conclusions = {});

// What it would write. Each of `conclusions` fills the table of its title.
Database database_of(const Profile& profile, const std::vector<Grid>& conclusions);

// By its header alone.
bool is_profile(const std::string& path);

// Never changes the file. Throws Error unless it is a whole profile of this or an earlier version,
// whose ids and figures keep the promises of model/.
Profile read_profile(const std::string& path);

// Likewise, but only the command, the passes and the job.
Profile read_heading(const std::string& path);

}  // namespace rafter::store
