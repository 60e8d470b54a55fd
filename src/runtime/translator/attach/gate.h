// Where the threads of a running process wait until the warden has all of them.
#pragma once

#include <cstdint>

#include "wire/attach.h"

namespace rafter::runtime::gate {

// Tells the host where to send them. It needs the RuntimeLock.
void set_up(wire::Attachment& attachment);

std::uint32_t arrivals();
const wire::StoppedThread& arrived(std::uint32_t index);

// Makes a Thread of each, and takes over the signals; or finds no room, and asks to go on natively.
// It needs the lock.
void admit_all();
// The threads go on in the translator if they were admitted, and else natively, as do any that come
// later.
void open();

// Whether any thread is yet to begin its way out.
bool has_threads_inside();

}  // namespace rafter::runtime::gate
