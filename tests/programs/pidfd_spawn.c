// Stands in for glibc 2.39's function, which no hook on `execve` sees. It gives no descriptor.
#include <sys/syscall.h>
#include <unistd.h>

int pidfd_spawn(int* child, const char* path, const void* actions, const void* attributes,
                char* const* arguments, char* const* environment) {
  (void)actions;
  (void)attributes;
  *child = -1;
  if (fork() == 0) _exit((int)syscall(SYS_execve, path, arguments, environment));
  return 0;
}
