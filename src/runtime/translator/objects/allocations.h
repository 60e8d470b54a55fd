// Gives each piece of the program's memory its object, and tells the host what that is.
//
// Translated code records a small heap block by itself, in the access buffer. For a larger one it
// comes to the runtime twice: at the allocator's entry, where the call path is on the stack, and
// after its return.
#pragma once

#include <cstdint>

#include "runtime/translator/code/hooks.h"
#include "wire/objects.h"

namespace rafter::runtime {

struct Call;
struct Thread;

// These three take the RuntimeLock.
void on_allocation_hook(Thread& thread, Hook hook, std::uint64_t address);
void note_mapping(const Call& call, std::uint64_t start);  // after any call that may have made one
void divide_blocks();  // into the parts that the host has asked for

// These two need it. Without a name, the global is a segment at that offset of its file.
void note_global(const char* name, std::uint32_t module, std::uint64_t address, std::uint64_t size,
                 std::uint64_t offset = 0);
void begin_following_objects(std::uint64_t pointer);  // into the first stack

}  // namespace rafter::runtime
