#include "launch/command.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/descriptor.h"
#include "base/error.h"

namespace rafter::launch {

void refuse_command(std::string_view name, int error) {
  const std::string cause = fmt::format("cannot run '{}': {}", name, std::strerror(error));
  if (error == ENOENT || error == ENOTDIR) {
    const bool is_here =
        name.find('/') == std::string_view::npos && access(std::string(name).c_str(), F_OK) == 0;
    throw Error(ExitStatus::not_found, cause,
                is_here ? fmt::format("write './{}' for the file in this folder", name)
                        : "check the program's name and your PATH");
  }
  throw Error(ExitStatus::not_executable, cause,
              error == EACCES ? "make it executable with 'chmod +x'"
                              : "give a program for this machine, or a script that starts with #!");
}

Command find_command(const std::vector<std::string>& words) {
  const std::string& name = words.front();
  Command command{.path = wire::find_executable(name, std::getenv("PATH")).data(),
                  .arguments = words};
  if (access(command.path.c_str(), X_OK) != 0) refuse_command(name, errno);
  if (std::filesystem::is_directory(command.path)) refuse_command(name, EISDIR);
  if (!std::filesystem::is_regular_file(command.path)) refuse_command(name, ENOEXEC);
  command.kind = wire::kind_of_executable(command.path.c_str());
  if (command.kind == wire::ExecutableKind::invalid) {
    const Descriptor file(open(command.path.c_str(), O_RDONLY | O_CLOEXEC));
    wire::Shebang shebang;
    if (!shebang.read(file.get())) refuse_command(name, ENOEXEC);
    throw Error(
        access(shebang.interpreter, F_OK) == 0 ? ExitStatus::not_executable : ExitStatus::not_found,
        fmt::format("cannot run '{}', the interpreter of '{}'", shebang.interpreter, name),
        std::string_view(shebang.interpreter).ends_with('\r')
            ? "save the script with Unix line endings"
            : "correct the script's first line");
  }
  for (char** entry = environ; *entry != nullptr; ++entry) command.environment.emplace_back(*entry);
  return command;
}

}  // namespace rafter::launch
