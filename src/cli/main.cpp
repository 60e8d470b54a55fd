#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <system_error>

#include "base/error.h"
#include "base/limits.h"
#include "cli/verbs.h"

namespace {

int fail(const rafter::Error& error) {
  std::string line = fmt::format("rafter: {}; {}", error.what(), error.hint());
  std::ranges::replace(line, '\n', ' ');
  std::fprintf(stderr, "%s\n", line.c_str());
  return static_cast<int>(error.status());
}

}  // namespace

int main(int argc, char** argv) {
  using namespace rafter;
  try {
    const std::vector verbs{cli::record_verb(), cli::snapshot_verb(), cli::report_verb(),
                            cli::view_verb(),   cli::machine_verb(),  cli::import_verb(),
                            cli::sweep_verb(),  cli::compare_verb(),  cli::merge_verb(),
                            cli::query_verb(),  cli::doctor_verb()};
    return cli::run_verb(verbs, {argv + 1, argv + argc});
  } catch (const Error& error) {
    return fail(error);
  } catch (const std::bad_alloc&) {
    return fail({ExitStatus::own_failure,
                 "out of memory under " + limits_in_force({RLIMIT_AS, RLIMIT_DATA}),
                 "allow Rafter more"});
  } catch (const std::exception& error) {
    const auto* call = dynamic_cast<const std::system_error*>(&error);
    if (call != nullptr && call->code() == std::errc::resource_unavailable_try_again) {
      return fail(
          {ExitStatus::own_failure,
           "cannot start a thread under " + limits_in_force({RLIMIT_AS, RLIMIT_DATA, RLIMIT_NPROC}),
           "allow Rafter more"});
    }
    return fail({ExitStatus::own_failure, error.what(), "please report this as a bug"});
  }
}
