#include "record/recording.h"

#include "attribute/assembly.h"
#include "attribute/naming/rows.h"

namespace rafter::record {

Interim interim_for(PassKind kind, const launch::Options& options, const Profile& machine,
                    const Services& services) {
  const auto write = [&, kind](collect::Observations seen, Warning warning,
                               const std::string& file) {
    const Pass pass{kind, seen.ending.end - seen.ending.start};
    Profile profile =
        attribute::profile_of(std::move(seen), pass, options, machine, services.cached_gpu_roofs);
    if (options.twice) {
      profile.pieces.clear();
      attribute::name_rows(profile);
    }
    profile.run.complete = false;
    profile.warnings.insert(profile.warnings.begin(), std::move(warning));
    services.write(profile, file);
  };
  return {write, services.keep_checkpoint};
}

}  // namespace rafter::record
