#include "runtime/translator/loader/request.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/stubs.h"
#include "wire/loader_call.h"

namespace rafter::runtime {
namespace {

Request request;

}  // namespace

const Request& take_request(char** arguments, char** environment) {
  char** end = environment;
  for (; *end != nullptr; ++end) wire::set_disguise(*end, false);
  if (end == environment || !std::string_view(end[-1]).starts_with(wire::load_prefix)) {
    std::fputs("rafter-loader: only 'rafter record' can start this\n", stderr);
    _exit(125);
  }
  char* text = end[-1] + wire::load_prefix.size();
  request = {arguments, environment, static_cast<int>(std::strtol(text, &text, 10))};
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

void start_natively() {
  execve(request.elf_file.c_str(), request.arguments, request.environment);
  std::perror(request.name.c_str());
  _exit(errno == ENOENT ? 127 : 126);
}

void start_natively(wire::Refusal reason, std::string_view where) {
  arena::note_refusal(reason, where);
  start_natively();
}

}  // namespace rafter::runtime
