// Offsets that assembly, generated code and C++ agree on.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): the assembler reads this file too

// From %gs, in the scratch area of the thread's current bank.
#define GS_THREAD 64
#define GS_ENTER 72   // the address of rafter_enter
#define GS_EXIT 80    // which exit was taken
#define GS_RESUME 88  // where translated code goes on
#define GS_RCX 96     // the program's rcx and r11 during a lookup
#define GS_R11 104
#define GS_RAX 112  // for a few instructions at a time
#define GS_RDX 120
#define GS_POINTER 128  // the program's values of the borrowed registers
#define GS_TEMPORARY 136
#define GS_COUNTER 144
#define GS_FAR 152
#define GS_BUFFER 160        // the next free entry of the access buffer
#define GS_ENTER_CALLED 168  // the address of rafter_enter_called
#define GS_CHANGES_SEEN 176  // minus lookup::region_changes, when the bank was last chosen
#define GS_BLOCK_SIZE 184    // of the small heap block being allocated, or 0
#define GS_VECTOR 192        // 64 bytes
#define GS_RETURNS 256       // 256 return pads, by the low byte of the program's return address
#define GS_ALLOCATING 2304   // not 0 while the runtime waits for an allocator to return
#define GS_STRAY 2312        // where a return without a pad searches, in the thread's mode
#define GS_SELECTED 2320     // not 0 if --region selects the bank, or is not given
#define GS_PATH 2328         // the next free word of the path
#define GS_HAS_PADS 2400     // not 0 if the bank was left after its return pads were last cleared
#define GS_PYTHON_SEEN 2408  // python_code::changes, when the place was last chosen
#define GS_COUNTERS 4096

// In a Thread, after the 16 registers.
#define THREAD_FLAGS 128
#define THREAD_STACK 136
#define THREAD_VECTORS 144
#define THREAD_DEFERRED 152  // a byte, and the next one says that the thread is summoned

// Exits that belong to no trace.
#define EXIT_JUMP_MISS 0
#define EXIT_CALL_MISS 1

#define TRAP_FLAG 0x100
#define DIRECTION_AND_ALIGNMENT_FLAGS 0x40400
#define SAVED_VECTOR_STATE 0xe6  // SSE, AVX and AVX-512: all that the runtime's own code may use
#define SAVED_VECTOR_BYTES 4096
#define SYSTEM_CALL_NOT_MADE (-513)

// NOLINTEND(modernize-macro-to-enum)
