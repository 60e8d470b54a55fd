#include "runtime/translator/objects/allocations.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <unordered_map>

#include "runtime/translator/cache/changes.h"
#include "runtime/translator/cache/recovery.h"
#include "runtime/translator/code/code_map.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/python/tracking.h"
#include "runtime/translator/thread/call.h"

namespace rafter::runtime {
namespace {

// From this size on, a block is worth a longer look at its callers, and Python's.
constexpr std::uint64_t smallest_array = 16 << 10;
constexpr std::size_t most_paths = 20'000;

std::unordered_map<std::uint64_t, wire::ObjectId> by_caller;
std::unordered_map<std::uint64_t, wire::ObjectId> by_path;

wire::ObjectId new_object() { return wire::first_object + arena::head().objects++; }

std::uint64_t mixed(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

// Only the host can unwind. But the return addresses are among the words of the stack that point
// into code, so two paths differ in those. Stale ones give one path several keys, which it joins.
std::uint64_t key_of_stack(std::uint64_t pointer, bool is_array) {
  std::array<std::uint64_t, 384> copy;
  std::size_t count = is_array ? copy.size() : 64;
  const std::uint64_t* words = pointer_to<std::uint64_t>(pointer);
  if (page_floor(pointer) != page_floor(pointer + 8 * count) &&
      owners::of(pointer + 8 * count) != wire::stack_object) {
    count = read_memory(pointer, reinterpret_cast<char*>(copy.data()), 8 * count) / 8;
    words = copy.data();
  }
  std::uint64_t key = is_array ? 1 : 0;
  int left = is_array ? 16 : 4;
  for (std::size_t index = 0; index < count && left > 0; ++index) {
    if (words[index] < page_bytes || words[index] >> 47 != 0 ||
        owners::of(words[index]) != wire::code_object)
      continue;
    key = mixed(key, words[index] + index);
    --left;
  }
  return key;
}

// Unknown for one allocator's call of another, whose blocks the outer one will claim.
wire::ObjectId small_blocks_from(std::uint64_t caller) {
  const RuntimeLock lock;
  const auto [entry, added] = by_caller.try_emplace(caller, wire::unknown_object);
  const auto code =
      added && !hooks::lies_in_allocator(caller) ? code_map::code_at(caller) : std::nullopt;
  if (code) {
    entry->second = new_object();
    arena::log({.kind = wire::EntryKind::small_blocks,
                .module = code->module,
                .counter = entry->second,
                .offset = code->offset},
               {}, {});
  }
  return entry->second;
}

wire::ObjectId object_for(Thread& thread, std::uint64_t address, std::uint64_t size,
                          std::uint64_t inode = 0) {
  const bool is_array = size >= smallest_array;
  const std::uint64_t pointer = thread.registers.stack_pointer();
  std::uint64_t key = mixed(key_of_stack(pointer, is_array), inode);
  SampleSender& sender = arena::sender();
  const auto sample = [&] {
    return sender.begin_sample(wire::MessageKind::allocation, context_of(thread, address),
                               is_array ? wire::most_stack_bytes : 2048);
  };
  // One native path serves every line of a script.
  if (is_array) key = mixed(key, python::key_of_frames(thread));
  wire::ObjectId object = wire::unknown_object;
  bool is_new = false;
  {
    const RuntimeLock lock;
    if (const auto known = by_path.find(key); known != by_path.end()) {
      object = known->second;
    } else if (by_path.size() < most_paths) {
      object = by_path[key] = new_object();
      is_new = true;
      code_map::describe_to_host();
    }
  }
  if (wire::Slot* slot = is_new ? sample() : nullptr) {
    slot->header.work = object;
    SampleSender::finish(*slot);
  } else if (is_new) {
    const RuntimeLock lock;
    by_path.erase(key);
    object = wire::unknown_object;
  }
  return object != wire::unknown_object ? object
                                        : small_blocks_from(thread.registers.return_address());
}

ObjectLedger& drained_ledger(Thread& thread) {
  drain(thread);
  return thread.simulator.objects(*thread.bank);
}

// Tells the host where an object's first few large blocks lie, and of which file a mapping is.
void announce_block(const wire::LargeBlock& block, int descriptor = -1) {
  constexpr int most_announced = 4;
  if (descriptor < 0 && block.size < wire::smallest_divided_block) return;
  const RuntimeLock lock;
  static std::unordered_map<wire::ObjectId, int> announced;
  if (announced[block.object] == most_announced) return;
  ++announced[block.object];
  wire::Slot* slot = arena::sender().begin(wire::MessageKind::large_block);
  if (slot == nullptr) return;
  std::memcpy(slot->data.data(), &block, slot->header.size = sizeof block);
  std::array<char, 40> link{};
  std::snprintf(link.data(), link.size(), "/proc/thread-self/fd/%d", descriptor);
  if (descriptor >= 0)
    slot->header.size += std::max(readlink(link.data(), &slot->data[sizeof block], PATH_MAX), 0L);
  SampleSender::finish(*slot);
}

void enter_allocator(Thread& thread, Hook hook, std::uint64_t address) {
  const auto& registers = thread.registers;
  thread.slot(GS_BLOCK_SIZE) = 0;
  // One allocator may call another. One that was left by an exception is over at the next.
  if (registers.stack_pointer() < thread.allocation.frame &&
      thread.allocation.frame - registers.stack_pointer() < 512)
    return;
  const std::uint64_t caller = registers.return_address();
  if (registers.stack_pointer() == thread.allocation.frame &&
      caller == thread.allocation.return_address)
    return;
  const std::uint64_t size = hook == Hook::malloc   ? registers.argument(0)
                             : hook == Hook::calloc ? registers.argument(0) * registers.argument(1)
                             : hook == Hook::posix_memalign ? registers.argument(2)
                                                            : registers.argument(1);
  if (hook == Hook::realloc) drained_ledger(thread).note_release(registers.argument(0));
  thread.allocation = {registers.stack_pointer(), caller, size,
                       hook == Hook::posix_memalign ? registers.argument(0) : 0,
                       object_for(thread, address, size)};
  thread.slot(GS_ALLOCATING) = 1;
  const RuntimeLock lock;
  changes::add_hook(caller, Hook::allocator_return);
}

void leave_allocator(Thread& thread, std::uint64_t address) {
  if (thread.registers.callee_stack_pointer() < thread.allocation.frame) return;
  const Allocation done = std::exchange(thread.allocation, {});
  thread.slot(GS_ALLOCATING) = 0;
  if (address != done.return_address || thread.registers.callee_stack_pointer() != done.frame)
    return;
  std::uint64_t block = thread.registers.result();
  if (done.result_at != 0)
    block = static_cast<int>(block) == 0 ? *pointer_to<std::uint64_t>(done.result_at) : 0;
  if (block == 0) return;
  drained_ledger(thread).note_block(block, done.size, done.object);
  announce_block({done.object, block, done.size});
}

}  // namespace

void on_allocation_hook(Thread& thread, Hook hook, std::uint64_t address) {
  hook == Hook::allocator_return ? leave_allocator(thread, address)
                                 : enter_allocator(thread, hook, address);
}

void note_mapping(const Call& call, std::uint64_t start) {
  Thread& thread = *call.thread;
  const auto [old_start, size, protection, flags, descriptor, offset] = call.arguments;
  if (call.number == SYS_mremap) {
    drain(thread);
    return owners::paint(start, call.arguments[2], owners::of(old_start));
  }
  // A library's segments are fixed mappings into a first one, and have their owners from its file.
  if (call.number != SYS_mmap || (flags & (MAP_FIXED | MAP_DENYWRITE)) != 0 ||
      (protection & PROT_EXEC) != 0)
    return;
  if ((flags & (MAP_STACK | MAP_GROWSDOWN)) != 0)
    return owners::paint(start, size, wire::stack_object);
  // The C library reserves its threads' heaps so, and their blocks have owners of their own.
  if (thread.registers.stack_pointer() < thread.allocation.frame ||
      (protection == PROT_NONE && (flags & MAP_NORESERVE) != 0))
    return;
  struct stat file{};
  const bool has_file = (flags & MAP_ANONYMOUS) == 0 &&
                        !failed(system_call(SYS_fstat, descriptor, &file)) && S_ISREG(file.st_mode);
  const wire::ObjectId object = object_for(thread, thread.working_for, size, file.st_ino);
  drained_ledger(thread).note_block(start, size, object);
  announce_block({object, start, size}, has_file ? static_cast<int>(descriptor) : -1);
}

void divide_blocks() {
  static std::atomic<std::uint32_t> divided;
  const wire::Parts& wanted = arena::sender().parts();
  if (divided == wanted.used) return;
  const RuntimeLock lock;
  for (; divided < wanted.used; ++divided) {
    const wire::Parts::Part& part = wanted.parts[divided];
    // The block may have been freed since.
    const wire::ObjectId owner = owners::of(part.begin);
    if (part.process == arena::process().id &&
        (owner == part.block || owner >= wire::Parts::first_object))
      owners::paint(part.begin, part.size, wire::Parts::first_object + divided);
  }
}

void note_global(const char* name, std::uint32_t module, std::uint64_t address, std::uint64_t size,
                 std::uint64_t offset) {
  std::array<char, 24> place{};
  if (name == nullptr) std::snprintf(place.data(), place.size(), "+%#lx", offset);
  const std::string_view text =
      std::string_view(name != nullptr ? name : place.data()).substr(0, 1024);
  const wire::ObjectId object = new_object();
  arena::log({.kind = wire::EntryKind::global, .module = module, .counter = object, .offset = size},
             {}, {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
  owners::paint(address, size, object);
}

void begin_following_objects(std::uint64_t pointer) {
  ObjectLedger::object_of_caller = small_blocks_from;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  const std::uint64_t size = std::min<std::uint64_t>(limit.rlim_cur, std::uint64_t{1} << 34);
  owners::paint(pointer - size, size, wire::stack_object);
}

}  // namespace rafter::runtime
