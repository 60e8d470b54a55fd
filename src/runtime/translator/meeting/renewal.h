#pragma once

namespace rafter::runtime {

// Hands what has been counted to the host, and frees all translations, so that a program that keeps
// making code does not fill the memory, or so that a stretch of the run has counts of its own. It
// needs the RuntimeLock, and all threads still and settled.
void renew_translations();

}  // namespace rafter::runtime
