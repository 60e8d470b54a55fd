// Rafter's loader: it maps a program beside itself, makes the stack that the kernel built the
// program's own, and starts it in the translator.
#include <cpuid.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <cstring>

#include "runtime/translator/attach/unloading.h"
#include "runtime/translator/attach/warden.h"
#include "runtime/translator/cache/changes.h"
#include "runtime/translator/cache/code_cache.h"
#include "runtime/translator/clock/lifetime.h"
#include "runtime/translator/code/code_map.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/kernel/families.h"
#include "runtime/translator/loader/image.h"
#include "runtime/translator/loader/request.h"
#include "runtime/translator/native/diversions.h"
#include "runtime/translator/objects/allocations.h"
#include "runtime/translator/signals/signals.h"
#include "runtime/translator/x86/flags.h"
#include "runtime/translator/x86/lookup.h"
#include "wire/ranks.h"

namespace rafter::runtime {

[[gnu::visibility("default")]] extern void* current_break __asm__("__curbrk");

namespace {

// Below the loader, with room for the heap, and where sanitizers expect a program.
constexpr std::uint64_t program_address = 0x5500'0000'0000;

// The kernel's break is to be the program's, so that it needs no help if it goes on natively. The
// loader's C library then finds no room above its own, and maps memory instead.
void leave_heap_alone() { current_break = pointer_to<void>(-page_bytes); }

// A running process has a heap already, which not even a constructor of the loader's may touch.
void before_constructors(int /*count*/, char** /*arguments*/, char** environment) {
  if (!is_to_attach(environment)) return;
  leave_heap_alone();
  confine_heap();
}
[[gnu::used, gnu::section(".preinit_array")]] const auto early_start = before_constructors;

// Where the kernel refuses, the heap lies after the loader, and /proc shows the loader's layout.
void describe_to_kernel(const Request& request, const Image& program,
                        std::span<Elf64_auxv_t> auxiliary) {
  const auto end_of = [](char** words, std::uint64_t start) {
    for (; *words != nullptr; ++words) start = address_of(*words) + std::strlen(*words) + 1;
    return start;
  };
  prctl_mm_map layout{.start_code = program.start,
                      .end_code = program.end,
                      .start_data = program.end,
                      .end_data = program.end,
                      .start_brk = program.end + page_bytes,
                      .brk = program.end + page_bytes,
                      .start_stack = address_of(request.arguments - 1),
                      .arg_start = address_of(*request.arguments),
                      .auxv = reinterpret_cast<__u64*>(auxiliary.data()),
                      .auxv_size = static_cast<std::uint32_t>(auxiliary.size_bytes()),
                      .exe_fd = UINT32_MAX};
  layout.env_start = layout.arg_end = end_of(request.arguments, layout.arg_start);
  layout.env_end = end_of(request.environment, layout.env_start);
  prctl(PR_SET_MM, PR_SET_MM_MAP, &layout, sizeof layout, 0);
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
  describe_to_kernel(request, program, {request.auxiliary, entry + 1});
  if (program.interpreter.empty()) note_static_program(program.entry);
  prctl(PR_SET_NAME, request.name.c_str() + request.name.rfind('/') + 1);
  if (program.executable_stack) {
    constexpr int protection = PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN;
    mprotect(pointer_to<void>(page_floor(stack)), page_bytes, protection);
    changes::protect(page_floor(stack), page_floor(stack) + page_bytes, protection);
  }
  return program.interpreter.empty() ? program.entry : interpreter.entry;
}

bool has_xsave() {
  std::array<unsigned, 4> words{};
  __cpuid(1, words[0], words[1], words[2], words[3]);
  return (words[2] & bit_OSXSAVE) != 0;
}

[[noreturn]] void start(char** arguments, char** environment) {
  const std::uint64_t started_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  leave_heap_alone();
  RuntimeLock::set_up();
  if (is_to_attach(environment)) has_xsave() ? hand_over_to_warden(environment) : _exit(0);
  std::uint64_t entry = 0;
  {
    RuntimeLock lock;
    const Request& request = take_request(arguments, environment);
    if (!arena::open(request.arena) || arena::head().lets_go) start_natively();
    pages::set_up(start_natively);
    arena::process().role =
        wire::role_of(std::string_view(request.name).substr(request.name.rfind('/') + 1),
                      std::span(environment, reinterpret_cast<char**>(request.auxiliary) - 1));
    if (!has_xsave()) start_natively(wire::Refusal::old_processor, "");
    const std::uint64_t stack = address_of(arguments - 1);
    const std::uint64_t first = load(request, stack);
    lookup::set_up();
    code_map::forget_described();
    Thread* thread = new_thread(nullptr);
    if (arena::settings().objects) begin_following_objects(stack);
    if (errands::is_wanted(errands::go_native)) start_natively();
    pages::set_up(pages::end_program);
    thread->registers.stack_pointer() = stack;
    thread->overhead_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - started_ns;
    reinterpret_cast<_libc_fpstate*>(thread->vectors)->mxcsr = vector_control();
    set_bank_pointer(thread->bank);
    take_over_actions(*thread);
    set_mask(take_over_mask(*thread, set_mask(all_signals)));
    adopt(*thread);
    entry = code_cache::entry_for(*thread, first);
    lock.program_pointer = 0;
  }
  rafter_resume(entry);
}

}  // namespace
}  // namespace rafter::runtime

int main(int /*count*/, char** arguments, char** environment) {
  rafter::runtime::start(arguments, environment);
}
