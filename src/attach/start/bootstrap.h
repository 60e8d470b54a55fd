// The code by which a stopped thread starts the warden.
#pragma once

#include <cstddef>
#include <string>

#include "attach/start/image.h"
#include "wire/attach.h"

namespace rafter::attach {

extern const char* const dynamic_linker;

std::size_t bootstrap_bytes();

// It runs at any address. Its first system call makes the warden, which maps `image` from
// `image_path`. If the host does not take the thread back after that call, it goes on by itself as
// `borrowed` says.
std::string bootstrap(const wire::StoppedThread& borrowed, const Image& image,
                      const std::string& image_path);

}  // namespace rafter::attach
