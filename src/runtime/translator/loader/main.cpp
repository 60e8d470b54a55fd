// Rafter's loader: it maps a program beside itself, makes the stack that the kernel built the
// program's own, and starts it in the translator.
#include <cpuid.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <cstdio>
#include <cstdlib>

#include "runtime/translator/cache/code_cache.h"
#include "runtime/translator/cache/code_map.h"
#include "runtime/translator/cache/lookup.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/kernel/call.h"
#include "runtime/translator/loader/image.h"
#include "runtime/translator/objects/allocations.h"
#include "runtime/translator/signals/signals.h"
#include "wire/loader_call.h"
#include "wire/ranks.h"

namespace rafter::runtime {
namespace {

// Below the loader, with room for the heap, and where sanitizers expect a program.
constexpr std::uint64_t program_address = 0x5500'0000'0000;

struct Request {
  int arena = -1;
  std::string name;  // as given to `exec`
  std::string elf_file;
  Elf64_auxv_t* auxiliary = nullptr;
};

// Takes the request off the end of the environment, and closes the gap before the auxiliary vector.
Request take_request(char** environment) {
  char** end = environment;
  for (; *end != nullptr; ++end) wire::set_disguise(*end, false);
  if (end == environment || !std::string_view(end[-1]).starts_with(wire::load_prefix)) {
    std::fputs("rafter-loader: only 'rafter record' can start this\n", stderr);
    _exit(125);
  }
  char* text = end[-1] + wire::load_prefix.size();
  Request request{.arena = static_cast<int>(std::strtol(text, &text, 10))};
  const std::size_t name_length = std::strtoul(text, &text, 10);
  request.name.assign(text + 1, name_length);
  request.elf_file = text + 1 + name_length;
  std::memset(end[-1], 0, std::strlen(end[-1]));

  auto* last = reinterpret_cast<Elf64_auxv_t*>(end + 1);
  while (last->a_type != AT_NULL) ++last;
  std::memmove(static_cast<void*>(end - 1), static_cast<void*>(end),
               address_of(last + 1) - address_of(end));
  request.auxiliary = reinterpret_cast<Elf64_auxv_t*>(end);
  return request;
}

// Returns the address of the first instruction.
std::uint64_t load(const Request& request, std::uint64_t stack) {
  const Image program = load_image(request.elf_file, program_address);
  const Image interpreter =
      program.interpreter.empty() ? Image() : load_image(program.interpreter, 0);
  Elf64_auxv_t* entry = request.auxiliary;
  for (; entry->a_type != AT_NULL; ++entry) {
    std::uint64_t& value = entry->a_un.a_val;
    if (entry->a_type == AT_PHDR) value = program.headers;
    if (entry->a_type == AT_PHNUM) value = program.header_count;
    if (entry->a_type == AT_ENTRY) value = program.entry;
    if (entry->a_type == AT_BASE) value = interpreter.bias;
    if (entry->a_type == AT_EXECFN) value = address_of(strdup(request.name.c_str()));
    if (entry->a_type == AT_SYSINFO_EHDR) note_vdso(value);
  }
  set_identity(program.path, std::as_bytes(std::span(request.auxiliary, entry + 1)));
  set_heap_start(program.end + page_bytes);
  prctl(PR_SET_NAME, request.name.c_str() + request.name.rfind('/') + 1);
  if (program.executable_stack) {
    constexpr int protection = PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN;
    mprotect(pointer_to<void>(page_floor(stack)), page_bytes, protection);
    code_map::protect(page_floor(stack), page_floor(stack) + page_bytes, protection);
  }
  return program.interpreter.empty() ? program.entry : interpreter.entry;
}

bool has_xsave() {
  std::array<unsigned, 4> words{};
  __cpuid(1, words[0], words[1], words[2], words[3]);
  return (words[2] & bit_OSXSAVE) != 0;
}

[[noreturn]] void start(char** arguments, char** environment) {
  RuntimeLock::set_up();
  std::uint64_t entry = 0;
  {
    RuntimeLock lock;
    const Request request = take_request(environment);
    arena::open(request.arena);
    arena::process().role =
        wire::role_of(std::string_view(request.name).substr(request.name.rfind('/') + 1),
                      std::span(environment, reinterpret_cast<char**>(request.auxiliary) - 1));
    if (!has_xsave()) arena::refuse(wire::Refusal::old_processor);
    const std::uint64_t stack = address_of(arguments - 1);
    const std::uint64_t first = load(request, stack);
    lookup::set_up();
    code_map::forget_described();
    Thread& thread = new_thread(nullptr);
    thread.registers[rsp] = stack;
    reinterpret_cast<_libc_fpstate*>(thread.vectors)->mxcsr = __builtin_ia32_stmxcsr();
    entry = code_cache::trace_at(first).entry;
    if (arena::settings().objects) note_first_stack(stack);
    set_gs(thread.bank);
    set_up_signals(thread);
    adopt(thread);
    lock.program_fs = 0;
  }
  rafter_resume(entry);
}

}  // namespace
}  // namespace rafter::runtime

int main(int /*count*/, char** arguments, char** environment) {
  rafter::runtime::start(arguments, environment);
}
