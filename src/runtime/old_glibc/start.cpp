// For the loader, which is linked with --wrap=__libc_start_main. Before glibc 2.34, a program ran
// its own constructors.
#include <cerrno>
#include <span>
#include <utility>

namespace rafter::runtime {

using Start = void (*)(int, char**, char**);

extern const Start first_constructor[] __asm__("__init_array_start");
extern const Start last_constructor[] __asm__("__init_array_end");
[[gnu::visibility("default")]] int old_start(void*, int, char**, Start, void*, void*,
                                             void*) __asm__("old_start");
__asm__(".symver old_start, __libc_start_main@GLIBC_2.2.5");
int start(void* main, int count, char** words, Start, void* end, void* loader_end,
          void* stack) __asm__("__wrap___libc_start_main");

int start(void* main, int count, char** words, Start /*none*/, void* end, void* loader_end,
          void* stack) {
  const Start construct = [](int given, char** arguments, char** environment) {
    for (const Start each : std::span(first_constructor, last_constructor))
      each(given, arguments, environment);
  };
  return old_start(main, count, words, construct, end, loader_end, stack);
}

// The static C++ library names these. The loader has one thread in it at a time, and no thread
// data.
int once(int* done, void (*action)()) __asm__("pthread_once");
int create_key() __asm__("__pthread_key_create");

int once(int* done, void (*action)()) {
  if (std::exchange(*done, 1) == 0) action();
  return 0;
}

int create_key() { return ENOSYS; }

}  // namespace rafter::runtime
