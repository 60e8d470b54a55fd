// Tests that are shell scripts.
#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "support/command.h"

namespace rafter::test {

class InAShell : public testing::Test {
 protected:
  // The script finds `rafter` and the tests' programs by their names, and has `await FILE`.
  Outcome shell(const std::string& script) const {
    return run({"bash", "-c",
                "PATH=" RAFTER_BUILD_DIR "/bin:$PATH:" RAFTER_BUILD_DIR "/programs; "
                "await() { until [ -e $1 ]; do sleep 0.01; done; }; " +
                    script},
               {.folder = folder_.path()});
  }

  nlohmann::json report(const std::string& file = "profile.rafter") const {
    return nlohmann::json::parse(run_rafter({"report", folder_ / file, "--format", "json"}).out);
  }

  // The text of that warning in profile.rafter; empty if it has none.
  std::string warning(const std::string& id) const {
    for (const nlohmann::json all = report(); const nlohmann::json& each : all["warnings"]) {
      if (each["id"] == id) return each["text"];
    }
    return "";
  }

  std::string file(const std::string& name) const { return read_file(folder_ / name); }

  TemporaryFolder folder_;
};

}  // namespace rafter::test
