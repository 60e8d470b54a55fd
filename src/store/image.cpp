#include "store/image.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/descriptor.h"
#include "store/schema.h"
#include "store/store.h"

namespace rafter::store {
namespace {

// From "The Database Header" in SQLite's description of its file format.
constexpr std::string_view magic{"SQLite format 3\0", 16};
constexpr std::size_t header_size = 100;
constexpr std::size_t page_size_at = 16;
constexpr std::size_t page_count_at = 28;
constexpr std::size_t user_version_at = 60;
constexpr std::size_t application_id_at = 68;

constexpr std::uint64_t largest_profile_bytes = 1'000'000'000;
constexpr const char* record_one = "make one with 'rafter record -- PROGRAM'";
constexpr const char* get_again = "copy or record it again";

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

Error refusal(const std::string& path, const std::string& cause, const char* hint) {
  return {ExitStatus::bad_input, fmt::format("'{}' {}", path, cause), hint};
}

Error unreadable(const std::string& path, int error) {
  return {ExitStatus::bad_input, fmt::format("cannot read '{}': {}", path, std::strerror(error)),
          error == EACCES ? "ask its owner for permission to read it"
                          : fmt::format("name a profile, or {}", record_one)};
}

// Extends `bytes` to `size`, or to the end of the file.
void read_up_to(const Descriptor& file, const std::string& path, std::uint64_t size,
                std::string& bytes) {
  std::array<char, 1 << 16> block;
  while (bytes.size() < size) {
    const ssize_t count =
        read(file.get(), block.data(), std::min<std::uint64_t>(block.size(), size - bytes.size()));
    if (count == 0) return;
    if (count > 0) bytes.append(block.data(), count);
    if (count < 0 && errno != EINTR) throw unreadable(path, errno);
  }
}

}  // namespace

bool is_profile(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string header(header_size, '\0');
  return pread(file.get(), header.data(), header.size(), 0) > 0 && header.starts_with(magic) &&
         big_endian(header.substr(application_id_at, 4)) == application_id;
}

Image read_image(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw unreadable(path, errno);
  std::string bytes;
  read_up_to(file, path, header_size, bytes);
  const auto field = [&](std::size_t at, std::size_t size) {
    return big_endian(bytes.substr(at, size));
  };

  if (bytes.empty()) throw refusal(path, "is empty, not a profile", record_one);
  if (!magic.starts_with(bytes.substr(0, magic.size()))) {
    throw refusal(path, "is not a Rafter profile", record_one);
  }
  if (bytes.size() < header_size) throw refusal(path, "is truncated", get_again);
  if (field(application_id_at, 4) != application_id) {
    throw refusal(path, "is another program's database, not a Rafter profile", record_one);
  }
  const std::uint64_t version = field(user_version_at, 4);
  if (version == 0) throw damaged_profile(path, "it has no version");
  if (std::cmp_greater(version, current_version())) {
    throw refusal(path,
                  fmt::format("is a newer profile, of version {}, and this Rafter reads up to "
                              "version {}",
                              version, current_version()),
                  "upgrade Rafter");
  }

  const std::uint64_t page_size = field(page_size_at, 2) == 1 ? 65536 : field(page_size_at, 2);
  const std::uint64_t size = page_size * field(page_count_at, 4);
  if (size > largest_profile_bytes) throw damaged_profile(path, "it claims to hold over 1 GB");
  read_up_to(file, path, size, bytes);
  if (bytes.size() < size) {
    throw refusal(path, fmt::format("is truncated to {} of its {} bytes", bytes.size(), size),
                  get_again);
  }
  return {std::move(bytes), static_cast<int>(version)};
}

Error damaged_profile(const std::string& path, const std::string& detail) {
  return refusal(path, "is a damaged profile: " + detail, get_again);
}

}  // namespace rafter::store
