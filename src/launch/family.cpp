#include "launch/family.h"

#include <fmt/format.h>
#include <charconv>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "base/text.h"

namespace rafter::launch {
namespace {

// The fields of /proc/PID/stat, counted from the one after the name.
enum Field { state = 0, parent = 1, first_time = 11, last_time = 14, threads = 17 };

std::uint64_t number(std::string_view text) {
  std::uint64_t value = 0;
  std::from_chars(text.begin(), text.end(), value);
  return value;
}

std::multimap<pid_t, Relative> all_by_parent() {
  std::multimap<pid_t, Relative> all;
  std::error_code ignored;
  for (const std::filesystem::path& folder :
       std::filesystem::directory_iterator("/proc", ignored)) {
    if (!all_digits(folder.filename().native())) continue;
    std::string text;
    std::getline(std::ifstream(folder / "stat"), text, '\0');
    const std::size_t name = text.find('(') + 1;
    const std::size_t name_end = text.rfind(')');
    const auto fields = words_of(std::string_view(text).substr(name_end + 1));
    // A process whose first thread has ended shows as a zombie too.
    if (fields.size() <= threads || (fields[state] == "Z" && fields[threads] == "1")) continue;
    Relative relative{static_cast<pid_t>(number(text)), text.substr(name, name_end - name),
                      fields[state] != "R" && fields[state] != "D"};
    for (int field = first_time; field <= last_time; ++field)
      relative.cpu_ticks += number(fields[field]);
    all.emplace(static_cast<pid_t>(number(fields[parent])), std::move(relative));
  }
  return all;
}

}  // namespace

std::vector<Relative> descendants_of(pid_t ancestor) {
  std::multimap<pid_t, Relative> all = all_by_parent();
  std::vector<Relative> found;
  for (std::size_t next = 0;; ancestor = found[next++].id) {
    while (auto child = all.extract(ancestor)) found.push_back(std::move(child.mapped()));
    if (next == found.size()) return found;
  }
}

void end_descendants_of(pid_t ancestor) {
  std::set<pid_t> ended;
  for (bool found_more = true; found_more;) {
    found_more = false;
    for (const Relative& relative : descendants_of(ancestor)) {
      if (ended.insert(relative.id).second && kill(relative.id, SIGKILL) == 0) found_more = true;
    }
  }
}

std::string read_process_file(int thread, const char* name) {
  std::ostringstream text;
  text << std::ifstream(fmt::format("/proc/{}/{}", thread, name)).rdbuf();
  return text.str();
}

}  // namespace rafter::launch
