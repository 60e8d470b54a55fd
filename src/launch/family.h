// The processes under one process, as /proc shows them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace rafter::launch {

struct Relative {
  pid_t id = 0;
  std::string name;
  bool is_asleep = false;
  std::uint64_t cpu_ticks = 0;  // with those of the children that it has waited for
  bool operator==(const Relative&) const = default;
};

// Parents come before their children. Zombies are left out.
std::vector<Relative> descendants_of(pid_t ancestor);

// Kills them all, and any that they start meanwhile.
void end_descendants_of(pid_t ancestor);

// The text of /proc/THREAD/NAME, or "" if the thread is gone.
std::string read_process_file(int thread, const char* name);

// The value of one line of /proc/THREAD/status, or "" if there is none; and as a number, or 0.
std::string status_field(int thread, std::string_view name);
long status_number(int thread, std::string_view name);

// Those that run its code, the oldest first: no zombie, and no worker of the kernel's.
std::vector<pid_t> threads_of(pid_t process);

// Since it was started.
double age_of(pid_t process);

}  // namespace rafter::launch
