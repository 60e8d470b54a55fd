#include "gpu_inject/journal.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <ctime>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "runtime/common/python_frames.h"

namespace rafter::gpu_inject {
namespace {

using Kind = wire::GpuRecordKind;

std::atomic<bool> watches = false;

struct Journal {
  std::mutex mutex;
  std::string pending;
  const pid_t process = getpid();
  const std::uint64_t began = now_ns();
  const std::string path = std::string(std::getenv(wire::gpu_folder_variable)) + "/" +
                           std::to_string(process) + "-" + std::to_string(began);
  std::unordered_map<std::string, std::uint32_t> names;
  std::unordered_map<std::string, std::uint32_t> paths;
  std::map<const void*, std::uint32_t> modules;
  std::map<std::pair<const void*, const void*>, std::uint32_t> last_paths;
  std::uint64_t unwinding_ns = 0;
};

// It is never destroyed: CUDA calls back after static destructors have run.
Journal& journal() {
  static auto* const only = [] {
    for (const char* name : runtime::python_symbols)
      runtime::note_python_symbol(name, reinterpret_cast<std::uint64_t>(dlsym(RTLD_DEFAULT, name)));
    return new Journal();
  }();
  return *only;
}

std::string_view bytes_of(const auto& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

wire::GpuFrame frame_at(void* address) {
  Dl_info place;
  link_map* module = nullptr;
  if (dladdr1(address, &place, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) return {};
  std::unique_lock lock(journal().mutex);
  const auto [entry, added] = journal().modules.try_emplace(module, journal().modules.size() + 1);
  const std::uint32_t id = entry->second;
  lock.unlock();
  if (added) {
    const std::unique_ptr<char, void (*)(void*)> path(
        realpath(*module->l_name != '\0' ? module->l_name : place.dli_fname, nullptr), std::free);
    const std::unique_ptr<char, void (*)(void*)> program(
        *module->l_name == '\0' ? realpath("/proc/self/exe", nullptr) : nullptr, std::free);
    write({Kind::module, 0, id}, program ? program.get() : path ? path.get() : "");
  }
  return {id, reinterpret_cast<std::uint64_t>(address) - module->l_addr};
}

std::uint32_t find_path() {
  std::array<void*, 192> addresses;
  const int depth = backtrace(addresses.data(), addresses.size());
  std::string_view python;
  thread_local const auto slot = std::make_unique<wire::Slot>();
  if (runtime::has_python()) {
    slot->header = {};
    runtime::append_python_frames(*slot);
    python = {slot->data.data(), slot->header.size};
  }
  std::string key(reinterpret_cast<const char*>(addresses.data()), depth * sizeof(void*));
  std::unique_lock lock(journal().mutex);
  const auto [entry, added] =
      journal().paths.try_emplace(key.append(python), journal().paths.size() + 1);
  const std::uint32_t id = entry->second;
  lock.unlock();
  if (!added) return id;
  std::string frames;
  for (int index = 0; index < depth; ++index) frames += bytes_of(frame_at(addresses[index]));
  write({.kind = Kind::path, .id = id, .amount = static_cast<std::uint64_t>(depth)},
        frames.append(python));
  return id;
}

}  // namespace

std::uint64_t now_ns() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000UL + time.tv_nsec;
}

std::uint32_t this_thread() {
  thread_local const auto id = static_cast<std::uint32_t>(syscall(SYS_gettid));
  return id;
}

bool is_watching() { return watches.load(std::memory_order_relaxed); }
void set_watching(bool watching) { watches = watching; }

void write(wire::GpuRecord record, std::string_view bytes) {
  record.size = bytes.size();
  const std::scoped_lock lock(journal().mutex);
  journal().pending.append(bytes_of(record)).append(bytes);
}

void flush() {
  if (getpid() != journal().process) return;
  const std::scoped_lock lock(journal().mutex);
  std::string& pending = journal().pending;
  const int file = pending.empty() ? -1
                                   : open(journal().path.c_str(),
                                          O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
  if (file < 0) return;
  pending.erase(0, std::max<ssize_t>(::write(file, pending.data(), pending.size()), 0));
  close(file);
}

bool has_reader() {
  const std::string& path = journal().path;
  return access(path.substr(0, path.rfind('/')).c_str(), F_OK) == 0;
}

std::uint32_t name_id(const char* name) {
  std::unique_lock lock(journal().mutex);
  const auto [entry, added] = journal().names.try_emplace(name, journal().names.size());
  const std::uint32_t id = entry->second;
  lock.unlock();
  if (added) write({Kind::name, 0, id}, name);
  return id;
}

std::uint32_t path_id(const void* key) {
  constexpr std::uint64_t free_ns = 20'000'000;
  Journal& all = journal();
  const std::uint64_t start = now_ns();
  std::unique_lock lock(all.mutex);
  std::uint32_t& last = all.last_paths[{key, __builtin_frame_address(0)}];
  if (last != 0 && key != nullptr && all.unwinding_ns > free_ns + (start - all.began) / 50)
    return last;
  lock.unlock();
  const std::uint32_t id = find_path();
  lock.lock();
  all.unwinding_ns += now_ns() - start;
  return last = id;
}

}  // namespace rafter::gpu_inject
