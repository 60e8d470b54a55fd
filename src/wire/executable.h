// What the kernel would make of a file given to `execve`. The host and injected code must agree on
// it, and injected code may ask between `vfork` and `exec`, so nothing here allocates.
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <string_view>

namespace rafter::wire {

using Path = std::array<char, PATH_MAX>;

enum class ExecutableKind {
  glibc,       // x86-64, linked dynamically against glibc
  standalone,  // x86-64, static or with another C library
  privileged,  // setuid or setgid to someone else
  foreign,     // 32-bit, or for another processor
  unreadable,
  invalid,
};

// The first line of a script, split as the kernel splits it.
struct Shebang {
  std::array<char, 257> line{};
  char* interpreter = nullptr;
  char* argument = nullptr;  // null if there is none

  bool read(int file) {
    line = {};
    if (pread(file, line.data(), line.size() - 1, 0) < 3 || line[0] != '#' || line[1] != '!') {
      return false;
    }
    char* end = line.data() + std::strcspn(line.data(), "\n");
    while (end[-1] == ' ' || end[-1] == '\t') --end;
    *end = '\0';
    interpreter = line.data() + 2 + std::strspn(line.data() + 2, " \t");
    char* rest = interpreter + std::strcspn(interpreter, " \t");
    argument = *rest == '\0' ? nullptr : rest + std::strspn(rest, " \t");
    *rest = '\0';
    return *interpreter != '\0';
  }
};

inline constexpr int most_nested_scripts = 4;

inline ExecutableKind kind_of_elf(int file) {
  Elf64_Ehdr header{};
  struct stat status{};
  if (pread(file, &header, sizeof header, 0) != sizeof header || fstat(file, &status) != 0 ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      (header.e_type != ET_EXEC && header.e_type != ET_DYN)) {
    return ExecutableKind::invalid;
  }
#ifdef __x86_64__
  constexpr int machine = EM_X86_64;
#else
  constexpr int machine = EM_AARCH64;
#endif
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != machine) {
    return ExecutableKind::foreign;
  }
  if (((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
      ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid())) {
    return ExecutableKind::privileged;
  }
  for (std::size_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    const auto at = static_cast<off_t>(header.e_phoff + index * sizeof segment);
    if (pread(file, &segment, sizeof segment, at) < 0 || segment.p_type != PT_INTERP) continue;
    Path name{};
    if (pread(file, name.data(), name.size() - 1, static_cast<off_t>(segment.p_offset)) < 0 ||
        access(name.data(), X_OK) != 0) {
      return ExecutableKind::invalid;
    }
    if (std::strstr(name.data(), "ld-linux") != nullptr) return ExecutableKind::glibc;
  }
  return ExecutableKind::standalone;
}

// A script is of its interpreter's kind.
inline ExecutableKind kind_of_executable(const char* path) {
  Shebang shebang;
  for (int depth = 0; depth <= most_nested_scripts; ++depth) {
    struct stat status{};
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, X_OK) != 0) break;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return ExecutableKind::unreadable;
    const bool is_script = shebang.read(file);
    const ExecutableKind kind = is_script ? ExecutableKind::invalid : kind_of_elf(file);
    close(file);
    if (!is_script) return kind;
    path = shebang.interpreter;
  }
  return ExecutableKind::invalid;
}

// The file that `execvp` would run. If there is none, one that it would be refused, or "".
inline Path find_executable(std::string_view name, const char* search_path) {
  Path found{};
  if (name.empty() || name.size() >= found.size()) return found;
  if (name.find('/') != std::string_view::npos) {
    std::ranges::copy(name, found.begin());
    return found;
  }
  std::string_view folders = search_path != nullptr ? search_path : "/bin:/usr/bin";
  for (bool last = false; !last;) {
    const std::string_view folder(folders.begin(), std::min(folders.find(':'), folders.size()));
    last = folder.size() == folders.size();
    if (!last) folders.remove_prefix(folder.size() + 1);
    Path path{};
    if (folder.size() + name.size() + 2 > path.size()) continue;
    char* end = std::ranges::copy(folder, path.data()).out;
    if (!folder.empty()) *end++ = '/';
    std::ranges::copy(name, end);
    struct stat status{};
    if (stat(path.data(), &status) != 0) continue;
    if (S_ISREG(status.st_mode) && access(path.data(), X_OK) == 0) return path;
    found = path;
  }
  return found;
}

}  // namespace rafter::wire
