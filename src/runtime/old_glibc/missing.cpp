// What glibc 2.28 does not export. The assembler names keep the C library's declarations away.
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace rafter::runtime {

char single_threaded __asm__("__libc_single_threaded") = 0;
long status_of_path(const char* path, void* status) __asm__("stat");
long status_of_file(int file, void* status) __asm__("fstat");
std::uint32_t random_word() __asm__("arc4random");
int find_object() __asm__("_dl_find_object");

long status_of_path(const char* path, void* status) { return syscall(SYS_stat, path, status); }

long status_of_file(int file, void* status) { return syscall(SYS_fstat, file, status); }

std::uint32_t random_word() {
  std::uint32_t word = 0;
  syscall(SYS_getrandom, &word, sizeof word, 0);
  return word;
}

// Only the loader's unwinder asks, and the loader catches no exception.
int find_object() { return -1; }

}  // namespace rafter::runtime
