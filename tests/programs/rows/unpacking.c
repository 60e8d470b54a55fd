// Copies a library to a file of its own, which is gone before the library's code runs.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int count, char** words) {
  if (count != 3) return 2;
  const int in_memory = strcmp(words[2], "memory") == 0;
  char name[64] = "./unpacked-XXXXXX";
  const int copy = in_memory ? memfd_create("unpacked", 0) : mkstemp(name);
  if (in_memory) snprintf(name, sizeof name, "/proc/self/fd/%d", copy);
  sendfile(copy, open(words[1], O_RDONLY), NULL, 1 << 24);
  void* library = dlopen(name, RTLD_NOW);
  if (!in_memory) unlink(name);
  close(copy);
  ((void (*)(long))dlsym(library, "alpha"))(200000000);
  return 0;
}
