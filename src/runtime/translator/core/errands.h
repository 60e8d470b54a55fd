// What all the threads of the process must stop for. Any code may ask, with or without the lock.
#pragma once

#include <atomic>
#include <string_view>

#include "wire/arena.h"

namespace rafter::runtime::errands {

enum Errand : unsigned { renew = 1, go_native = 2 };

inline std::atomic<unsigned> wanted;

// Whether the process was running before the translator came. It then gets no sampler when it goes
// on natively, and its children are not followed.
inline bool is_attached = false;

inline bool is_wanted(Errand errand) { return (wanted & errand) != 0; }

// Turns the host's orders into errands.
void hear_host();

// The process is to go on natively, as soon as each thread has finished what it is doing.
void give_up(wire::Refusal reason, std::string_view where = "");

}  // namespace rafter::runtime::errands
