#include "gpu_inject/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace rafter::gpu_inject {
namespace {

using Word = std::uintptr_t;
using Words = std::make_index_sequence<std::tuple_size_v<decltype(Intercepted::words)>>;
template <std::size_t>
using EachWord = Word;

constexpr std::size_t most_hooks = 80;

struct Hook {
  std::function<int(const Intercepted&)> handler;
  void* function = nullptr;  // set before any importer is led here
};

// Never destroyed: the program may call until it has ended.
auto& hooks = *new std::array<Hook, most_hooks>();
auto& hooks_by_name = *new std::map<std::string, std::size_t, std::less<>>();

template <std::size_t hook, std::size_t... index>
int entry(EachWord<index>... words) {
  return hooks[hook].handler({{words...}, hooks[hook].function});
}

template <std::size_t hook, std::size_t... index>
void* entry_of(std::index_sequence<index...>) {
  return reinterpret_cast<void*>(&entry<hook, index...>);
}

template <std::size_t... hook>
std::array<void*, most_hooks> all_entries(std::index_sequence<hook...>) {
  return {entry_of<hook>(Words())...};
}

struct Module {
  std::string path;
  Word base = 0;
  std::span<const Elf64_Phdr> segments;
};

class Importer {
 public:
  Importer(const Module& module, void* handle) : module_(module), handle_(handle) {
    for (const Elf64_Phdr& segment : module.segments) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* tag = reinterpret_cast<const Elf64_Dyn*>(module.base + segment.p_vaddr);
           tag->d_tag != DT_NULL; ++tag)
        tags_[tag->d_tag] = tag->d_un.d_val;
    }
  }

  void redirect() {
    const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
    const auto* names = table<char>(DT_STRTAB);
    for (const auto& [start, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
      for (const Elf64_Rela& each :
           std::span(table<Elf64_Rela>(start), tags_[size] / sizeof(Elf64_Rela))) {
        const auto type = ELF64_R_TYPE(each.r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
        // One with a value is the module's own, or a stub that stands for the function everywhere.
        const Elf64_Sym& symbol = symbols[ELF64_R_SYM(each.r_info)];
        if (symbol.st_value != 0) continue;
        const auto hook = hooks_by_name.find(std::string_view(names + symbol.st_name));
        if (hook != hooks_by_name.end())
          redirect(module_.base + each.r_offset, hook->first, hook->second);
      }
    }
  }

 private:
  // The loader adds the base to these, unless they are read-only.
  template <class Entry>
  const Entry* table(Elf64_Sxword tag) {
    return reinterpret_cast<const Entry*>(tags_[tag] +
                                          (tags_[tag] < module_.base ? module_.base : 0));
  }

  // With `page`, as the loader rounds a segment that it makes read-only.
  bool is_in(Elf64_Word type, Word address, Word page = 1) const {
    return std::ranges::any_of(module_.segments, [&](const Elf64_Phdr& segment) {
      const Word start = module_.base + segment.p_vaddr;
      return segment.p_type == type && address >= start / page * page &&
             address < (start + segment.p_memsz) / page * page;
    });
  }

  // Where an entry that is not yet bound will lead; null if two libraries have the name.
  void* target_of(const std::string& name) const {
    void* global = dlsym(RTLD_DEFAULT, name.c_str());
    void* own = dlsym(handle_, name.c_str());
    return global == nullptr ? own : own == nullptr || own == global ? global : nullptr;
  }

  void redirect(Word address, const std::string& name, std::size_t number) const {
    static const auto entries = all_entries(std::make_index_sequence<most_hooks>());
    const std::atomic_ref slot(*reinterpret_cast<void**>(address));
    void* target =
        is_in(PT_LOAD, reinterpret_cast<Word>(slot.load())) ? target_of(name) : slot.load();
    Hook& hook = hooks[number];
    Dl_info library;
    if (target == nullptr || target == entries[number]) return;
    // The library must outlast its address here.
    if (hook.function == nullptr && dladdr(target, &library) != 0 &&
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD) != nullptr)
      hook.function = target;
    if (hook.function != target) return;
    const Word page = sysconf(_SC_PAGESIZE);
    auto* const start = reinterpret_cast<void*>(address / page * page);
    const bool is_protected = is_in(PT_GNU_RELRO, address, page);
    if (is_protected && mprotect(start, page, PROT_READ | PROT_WRITE) != 0) return;
    slot = entries[number];
    if (is_protected) mprotect(start, page, PROT_READ);
  }

  const Module& module_;
  void* handle_;
  std::map<Elf64_Sxword, Word> tags_;
};

struct Census {
  unsigned long long loads = 0;
  std::vector<Module> modules;  // none if nothing was loaded since `loads`
};

int count_module(dl_phdr_info* info, std::size_t, void* data) {
  Census& census = *static_cast<Census*>(data);
  if (census.modules.empty() && std::exchange(census.loads, info->dlpi_adds) == info->dlpi_adds)
    return 1;
  census.modules.push_back({info->dlpi_name, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}});
  return 0;
}

template <std::size_t... index>
int call_with(const Intercepted& call, std::index_sequence<index...>) {
  return reinterpret_cast<int (*)(EachWord<index>...)>(call.function)(call.words[index]...);
}

}  // namespace

int Intercepted::forward() const { return call_with(*this, Words()); }

void* Intercepted::sibling(const char* name) const {
  Dl_info library;
  void* handle = dladdr(function, &library) != 0
                     ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                     : nullptr;
  return handle != nullptr ? dlsym(handle, name) : nullptr;
}

void intercept(std::string name, std::function<int(const Intercepted&)> handler) {
  hooks.at(hooks_by_name.size()).handler = std::move(handler);
  hooks_by_name.emplace(std::move(name), hooks_by_name.size());
}

bool redirect_imports() {
  static std::mutex mutex;
  static unsigned long long loads = 0;
  static auto& done = *new std::map<Word, std::string>();
  const std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock) return false;
  Census census{loads};
  dl_iterate_phdr(count_module, &census);
  loads = census.loads;
  for (const Module& module : census.modules) {
    if (done.contains(module.base) && done[module.base] == module.path) continue;
    // This waits for a module that another thread is still binding, and holds it meanwhile.
    void* handle =
        dlopen(module.path.empty() ? nullptr : module.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    link_map* loaded = nullptr;
    if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0 &&
        loaded->l_addr == module.base)
      Importer(module, handle).redirect();
    done[module.base] = module.path;
    dlclose(handle);
  }
  if (!census.modules.empty()) dlerror();
  return !census.modules.empty();
}

}  // namespace rafter::gpu_inject
