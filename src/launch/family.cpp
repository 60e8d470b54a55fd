#include "launch/family.h"

#include <fmt/format.h>
#include <unistd.h>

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
enum Field {
  state = 0,
  parent = 1,
  flags = 6,
  first_time = 11,
  last_time = 14,
  threads = 17,
  started = 19
};

std::uint64_t number(std::string_view text) {
  std::uint64_t value = 0;
  std::from_chars(text.begin(), text.end(), value);
  return value;
}

// Empty if the thread is gone.
std::vector<std::string> fields_of(int thread) {
  const std::string text = read_process_file(thread, "stat");
  const auto words = words_of(std::string_view(text).substr(text.rfind(')') + 1));
  return words.size() > started ? std::vector<std::string>(words.begin(), words.end())
                                : std::vector<std::string>();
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

std::string status_field(int thread, std::string_view name) {
  const std::string text = read_process_file(thread, "status");
  for (const std::string_view line : words_of(text, "\n")) {
    if (line.substr(0, line.find(':')) == name)
      return std::string(trimmed(line.substr(name.size() + 1)));
  }
  return "";
}

long status_number(int thread, std::string_view name) {
  return static_cast<long>(number(status_field(thread, name)));
}

std::vector<pid_t> threads_of(pid_t process) {
  constexpr std::uint64_t is_io_worker = 0x10;
  std::vector<pid_t> found;
  std::error_code gone;
  for (std::filesystem::directory_iterator each(fmt::format("/proc/{}/task", process), gone), end;
       each != end; each.increment(gone)) {
    const auto id = static_cast<pid_t>(number(each->path().filename().native()));
    const std::vector<std::string> fields = fields_of(id);
    if (!fields.empty() && fields[state] != "Z" && fields[state] != "X" &&
        (number(fields[flags]) & is_io_worker) == 0)
      found.push_back(id);
  }
  return found;
}

double age_of(pid_t process) {
  const std::vector<std::string> fields = fields_of(process);
  double uptime = 0;
  std::ifstream("/proc/uptime") >> uptime;
  const auto ticks = static_cast<double>(fields.empty() ? 0 : number(fields[started]));
  return std::max(0.0, uptime - ticks / static_cast<double>(sysconf(_SC_CLK_TCK)));
}

}  // namespace rafter::launch
