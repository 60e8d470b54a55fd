// Running programs from a test.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace rafter::test {

// A fresh folder that anyone may write to, removed at the end of its scope.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

struct Outcome {
  int status = 0;  // 128 + the signal, when one ended the program
  int signal = 0;
  std::string out;
  std::string err;
};

struct RunOptions {
  std::string input;
  std::vector<std::string> environment;  // NAME=VALUE, added to the test's own
  std::filesystem::path folder;
  std::function<void()> before_exec;  // runs in the child
};

// XDG_CACHE_HOME points into the build folder, so that the roofs are measured once for all tests.
Outcome run(const std::vector<std::string>& command, const RunOptions& options = {});
Outcome run_rafter(std::vector<std::string> arguments, const RunOptions& options = {});

// The path of a program made by rafter_program().
std::string program(const std::string& name);

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& bytes);

}  // namespace rafter::test
