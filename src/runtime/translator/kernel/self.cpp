// What a process can learn about itself, where the loader would otherwise show through.
#include <sys/mman.h>

#include <cerrno>
#include <charconv>

#include "runtime/translator/core/errands.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/kernel/families.h"

namespace rafter::runtime {
namespace {

constexpr int get_auxiliary_vector = 0x41555856;  // PR_GET_AUXV, of Linux 6.4

std::string own_executable;
std::vector<std::byte> own_auxiliary_vector;

bool names_own(const char* text, std::string_view file) {
  constexpr std::string_view root = "/proc/";
  std::string_view path = text != nullptr ? text : "";
  if (!path.starts_with(root) || !path.ends_with(file) || path.size() <= root.size() + file.size())
    return false;
  path.remove_prefix(root.size());
  path.remove_suffix(file.size());
  long process = 0;
  return path == "self" || path == "thread-self" ||
         (std::from_chars(path.begin(), path.end(), process).ptr == path.end() &&
          process == system_call(SYS_getpid));
}

Result read_link(Call& call, int at) {
  if (!names_own(checked_text(call.arguments[at]), "/exe")) return std::nullopt;
  const auto room = static_cast<int>(call.arguments[at + 2]);
  // The kernel checks the buffer by writing the first slash.
  call.arguments[at + 2] = std::min(room, 1);
  if (const long result = call.make(); result < 0) return result;
  return own_executable.copy(pointer_to<char>(call.arguments[at + 1]), room);
}

Result follow_path(Call& call, int at, bool opens) {
  const char* path = checked_text(call.arguments[at]);
  if (opens && names_own(path, "/auxv")) {
    const bool closes = (call.arguments[at + 1] & O_CLOEXEC) != 0;
    const long file = system_call(SYS_memfd_create, "auxv", closes ? MFD_CLOEXEC : 0);
    system_call(SYS_pwrite64, file, own_auxiliary_vector.data(), own_auxiliary_vector.size(), 0);
    return file;
  }
  if (!names_own(path, "/exe")) return std::nullopt;
  call.arguments[at] = address_of(own_executable.c_str());
  return call.make();
}

// The kernel's copy is still the loader's where it has refused PR_SET_MM.
Result read_auxiliary_vector(const Call& call) {
  if (static_cast<int>(call.arguments[0]) != get_auxiliary_vector) return std::nullopt;
  const long size = call.make();
  if (size < 0) return size;
  const auto bytes = std::min<std::size_t>(
      {static_cast<std::size_t>(size), call.arguments[2], own_auxiliary_vector.size()});
  return copy_out(call.arguments[1], own_auxiliary_vector.data(), bytes) || bytes == 0 ? size
                                                                                       : -EFAULT;
}

}  // namespace

void set_identity(const std::string& executable, std::span<const std::byte> auxiliary_vector) {
  own_executable = executable;
  own_auxiliary_vector.assign(auxiliary_vector.begin(), auxiliary_vector.end());
}

const std::string& program_path() { return own_executable; }

const char* resolve_own_executable(const char* path) {
  return names_own(path, "/exe") ? own_executable.c_str() : path;
}

Result self_call(Call& call) {
  if (errands::is_attached) return std::nullopt;
  switch (call.number) {
    case SYS_readlink:
      return read_link(call, 0);
    case SYS_readlinkat:
      return read_link(call, 1);
    case SYS_open:
    case SYS_stat:
      return follow_path(call, 0, call.number == SYS_open);
    case SYS_openat:
      return follow_path(call, 1, true);
    case SYS_newfstatat:
    case SYS_statx:
      if ((call.arguments[call.number == SYS_statx ? 2 : 3] &
           (AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) != 0)
        break;
      return follow_path(call, 1, false);
    case SYS_prctl:
      return read_auxiliary_vector(call);
    case SYS_rseq:
      // The kernel knows a restartable sequence by its address, which translation changes.
      return -ENOSYS;
    default:
      break;
  }
  return std::nullopt;
}

}  // namespace rafter::runtime
