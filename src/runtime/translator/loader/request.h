// What the loader was started for; see wire/loader_call.h.
#pragma once

#include <elf.h>

#include <string>
#include <string_view>

#include "wire/arena.h"

namespace rafter::runtime {

struct Request {
  char** arguments = nullptr;
  char** environment = nullptr;
  int arena = -1;
  std::string name;  // as given to `exec`
  std::string elf_file;
  Elf64_auxv_t* auxiliary = nullptr;
};

// Takes it off the end of the environment, and closes the gap before the auxiliary vector.
const Request& take_request(char** arguments, char** environment);

// Runs the program in the loader's place, where the translator cannot even start it.
[[noreturn]] void start_natively();
[[noreturn]] void start_natively(wire::Refusal reason, std::string_view where);

}  // namespace rafter::runtime
